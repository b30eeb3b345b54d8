"""Fresh instances like a given one, with some of its properties turned up or down."""

import numpy as np

from whywins.binpacking.instance import Instance

_CHANCE = 0.25  # of each change, so that most relatives differ in one or two ways
_MOST_ITEMS = 20_000


def relatives(instance: Instance, count: int, rng: np.random.Generator) -> list[Instance]:
    """The first is a plain redraw from the instance's sizes. All share that draw, so they differ by design only."""
    sizes = instance.sizes[::-1] / instance.room
    drawn = np.sort(np.interp(rng.random(len(sizes)), np.linspace(0, 1, len(sizes)), sizes))
    plain = _instance(drawn, instance.room)
    return [plain, *(_changed(drawn, instance.room, rng) for _ in range(count - 1))]


def _changed(sizes: np.ndarray, room: int, rng: np.random.Generator) -> Instance:
    def factor(most: float) -> float:
        return float(most ** rng.uniform(-1, 1)) if rng.random() < _CHANCE else 1.0

    places = np.linspace(0, 1, len(sizes))
    count = int(np.clip(round(len(sizes) * factor(6)), 2, max(_MOST_ITEMS, len(sizes))))
    changed = np.interp(np.linspace(0, 1, count) ** factor(2.5), places, sizes)  # number and skew
    mean = changed.mean()
    changed = mean + (changed - mean) * factor(4)  # spread
    changed += mean * (factor(2.5) - 1)  # position
    changed *= factor(2.5) * factor(1.03)  # scale, and a nudge that moves little but the slack
    if rng.random() < _CHANCE:
        changed *= len(sizes) / count  # the same total weight in more or fewer items
    changed = np.maximum(changed, changed[0] * factor(1.01) + mean * (factor(2) - 1))  # the smallest items
    changed[0] *= min(factor(8), 1)
    changed = np.minimum(changed, changed[-1] * factor(1.5))  # the largest items
    changed[-1] *= max(factor(3), 1)
    return _instance(changed, int(np.clip(room * factor(10), min(room, 20), 10**12)))  # how fine the sizes are


def _instance(sizes: np.ndarray, room: int) -> Instance:
    return Instance(np.clip(np.rint(sizes * room), 1, room).astype(np.int64), room, family="experiment")

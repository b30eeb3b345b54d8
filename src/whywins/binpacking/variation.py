"""Fresh instances like a given one, with some of its properties turned up or down."""

import numpy as np

from whywins.binpacking.instance import MAX_CAPACITY, Instance

_CHANCE = 0.25  # of each change, so that most relatives differ in one or two ways
_MOST_ITEMS = 20_000  # keeps an experiment's runs short
_LEAST_CAPACITY = 20  # on a coarser grid, rounding would undo the other changes
# The most that each property is multiplied or divided by. Wide, so that relatives cross the cuts of rules.
_NUMBER = 6
_SKEW = 2.5
_SPREAD = 4
_POSITION = 2.5
_SCALE = 2.5
_SLACK_NUDGE = 1.03  # a change of scale that moves little but the slack
_FLOOR_NUDGE = 1.01
_FLOOR = 2
_SMALLEST = 8
_CEILING = 1.5
_LARGEST = 3
_FINENESS = 10


def relatives(instance: Instance, count: int, rng: np.random.Generator) -> list[Instance]:
    """The first is a plain redraw from the instance's sizes. All share that draw, so they differ by design only."""
    sizes = instance.sizes[::-1] / instance.reduced_capacity
    drawn = np.sort(np.interp(rng.random(len(sizes)), np.linspace(0, 1, len(sizes)), sizes))
    plain = _instance(drawn, instance.reduced_capacity)
    return [plain, *(_changed(drawn, instance.reduced_capacity, rng) for _ in range(count - 1))]


def _changed(sizes: np.ndarray, capacity: int, rng: np.random.Generator) -> Instance:
    def factor(most: float) -> float:
        return float(most ** rng.uniform(-1, 1)) if rng.random() < _CHANCE else 1.0

    places = np.linspace(0, 1, len(sizes))
    count = int(np.clip(round(len(sizes) * factor(_NUMBER)), 2, max(_MOST_ITEMS, len(sizes))))
    changed = np.interp(np.linspace(0, 1, count) ** factor(_SKEW), places, sizes)
    mean = changed.mean()
    changed = mean + (changed - mean) * factor(_SPREAD)
    changed += mean * (factor(_POSITION) - 1)
    changed *= factor(_SCALE) * factor(_SLACK_NUDGE)
    if rng.random() < _CHANCE:
        changed *= len(sizes) / count  # the same total weight in more or fewer items
    floor = changed[0] * factor(_FLOOR_NUDGE) + mean * (factor(_FLOOR) - 1)
    changed = np.maximum(changed, floor)
    changed[0] *= min(factor(_SMALLEST), 1)
    ceiling = changed[-1] * factor(_CEILING)
    changed = np.minimum(changed, ceiling)
    changed[-1] *= max(factor(_LARGEST), 1)
    new_capacity = np.clip(capacity * factor(_FINENESS), min(capacity, _LEAST_CAPACITY), MAX_CAPACITY)
    return _instance(changed, int(new_capacity))


def _instance(sizes: np.ndarray, capacity: int) -> Instance:
    return Instance(np.clip(np.rint(sizes * capacity), 1, capacity).astype(np.int64), capacity, family="experiment")

"""Problems with planted causes. Each kind exists twice: with its factors as knobs, and as edits."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import whywins

FACTORS = {"x": (0.0, 1.0), "y": (0.0, 1.0), "idle": (1.0, 100.0, "log"), "layout": ["plain", "ring", "star"]}
FURTHER = dict.fromkeys(("u", "v", "idle2", "idle3", "idle4", "idle5"), (0.0, 1.0))
CONDITIONAL = {"rings": whywins.Range(1, 5, when="layout == 'ring'")}
SEED_NOISE = 0.3  # of one run


@dataclass(frozen=True)
class Kind:
    """The first algorithm's expected lead is `effect` of the factors, plus a hidden part that nothing sets."""

    causes: tuple[str, ...]
    effect: Callable[[dict], float]
    hidden: float = 0.3  # its standard deviation
    further: dict | None = None  # factors besides the usual four
    scales_noise: bool = False  # whether x changes the seed noise
    in_time: bool = False  # whether quality is equal, and the lead is a log ratio of evaluations

    @property
    def factors(self) -> dict:
        return FACTORS | (self.further or {})


def _centred(value: float) -> float:
    """With mean 0 and variance 1, for a value that is uniform from 0 to 1."""
    return math.sqrt(12) * (value - 0.5)


KINDS = {
    "no difference": Kind((), lambda s: 0.0, hidden=0.0),
    "all hidden, with a marker": Kind((), lambda s: 0.0, hidden=1.0),
    "noise only": Kind((), lambda s: 0.3, hidden=0.0, scales_noise=True),
    "15% of the variance": Kind(("x",), lambda s: math.sqrt(0.15) * _centred(s["x"]), hidden=math.sqrt(0.85)),
    "size only": Kind(("x",), lambda s: 1 + 50 * s["x"], hidden=0.0),
    "size and sign": Kind(("x",), lambda s: 3 * (s["x"] - 0.3)),
    "exclusive or": Kind(("x", "y"), lambda s: 1.0 if (s["x"] > 0.5) != (s["y"] > 0.5) else -1.0),
    "product": Kind(("x", "y"), lambda s: _centred(s["x"]) * _centred(s["y"])),
    "corner": Kind(("x", "y"), lambda s: 3.0 * (s["x"] > 0.6 and s["y"] > 0.6) - 0.5),
    "band": Kind(("x",), lambda s: 1.0 if 0.35 < s["x"] < 0.65 else -1.0),
    "one word of three": Kind(("layout",), lambda s: 1.0 if s["layout"] == "ring" else -0.5),
    "conditional": Kind(("layout", "rings"), lambda s: (s.get("rings") or 0) - 1.0, further=CONDITIONAL),
    "four of ten": Kind(
        ("x", "y", "u", "v"),
        lambda s: 2 * s["x"] - 1.5 * s["y"] + (s["u"] > 0.5) + 0.7 * math.sin(6 * s["v"]),
        further=FURTHER,
    ),
    "time": Kind(("x",), lambda s: 3 * (s["x"] - 0.3), in_time=True),
    "ripples": Kind(("x", "y"), lambda s: _centred(s["y"]) + 0.6 * math.sin(30 * s["x"])),
    "curved interaction": Kind(("x", "y"), lambda s: _centred(s["y"]) + 0.6 * _centred(s["x"]) * math.cos(12 * s["y"])),
    "odd sizes": Kind(("y", "size"), lambda s: _centred(s["y"]) + 0.8 * (s["size"] % 2), further={"size": (1, 20)}),
}


class Planted(whywins.Problem):
    """The feature `marker` follows the hidden part closely, and nothing reads it."""

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def features(self, instance):
        return {"marker": instance["marker"]}

    def evaluate(self, instance, answer):
        return answer

    def instance(self, luck: float, settings: dict) -> dict:
        kind = KINDS[self.kind]
        return {
            "luck": luck,
            "marker": luck + 0.1 * math.sin(1000 * luck),
            "lead": kind.effect(settings) + kind.hidden * luck,
            "noise": SEED_NOISE * (math.exp(4 * settings["x"] - 2) if kind.scales_noise else 1.0),
            "in_time": kind.in_time,
            "salt": repr(sorted(settings.items())),  # so every factor changes single runs, cause or not
        }


class ByKnob(Planted):
    def __init__(self, kind: str) -> None:
        super().__init__(kind)
        self.knobs = KINDS[kind].factors

    def generate(self, rng, **knobs):
        return self.instance(rng.normal(), knobs)


class ByEdit(Planted):
    """Its instances stand for files: they have no knobs."""

    def __init__(self, kind: str) -> None:
        super().__init__(kind)
        self.edits = KINDS[kind].factors

    def generate(self, rng):
        return self.instance(rng.normal(), drawn(KINDS[self.kind], rng))

    def edit(self, instance, rng, **edits):
        return self.instance(instance["luck"], edits)


def drawn(kind: Kind, rng: np.random.Generator) -> dict:
    """Settings as the factors' declared ranges give them. The idle factor's value matters to nothing."""
    settings = {name: rng.random() for name in kind.factors} | {"layout": str(rng.choice(FACTORS["layout"]))}
    if "size" in settings:
        settings["size"] = int(rng.integers(1, 21))
    if "rings" in settings:
        settings["rings"] = int(rng.integers(1, 6)) if settings["layout"] == "ring" else None
    return settings


def true_explained(kind: Kind) -> float:
    rng = np.random.default_rng(0)
    variance = np.var([kind.effect(drawn(kind, rng)) for _ in range(20_000)])
    return variance / (variance + kind.hidden**2) if kind.causes else 0.0


def solve(instance, seed, report, specialised=False):
    """It reports the length of a log that nothing reads, which follows its result."""
    lead = specialised * instance["lead"]
    luck = random.Random(f"{seed} {specialised} {instance['salt']}").gauss(0, instance["noise"])
    report.indicators["log_length"] = 10 * (lead - luck)
    if instance["in_time"]:
        report.evaluations = round(10_000 * math.exp(luck - lead))
        return 100.0
    report.evaluations = 100
    return 100 - lead + luck

"""Problems with planted causes, and with decoys that only look like causes."""

import random
from dataclasses import dataclass

import whywins

STEPS = 80
EVALUATIONS_A_STEP = 10


@dataclass(frozen=True)
class Plot:
    """What decides the winner, and which decoys stand beside it."""

    drivers: tuple[str, ...]  # the parts of an instance that the first algorithm's advantage grows with
    mechanism: str | None = None  # true, one lever, idle lever or out of proportion
    noise: float = 0.3
    step_shaped: bool = False

    def true_causes(self) -> set[str]:
        """Each knob and feature on a causal path to the outcome, and each true mechanism, whoever's."""
        causes = set(self.drivers) | ({"size"} if "density" in self.drivers else set())
        return causes | ({"work"} if self.mechanism == "true" else set())


class Planted(whywins.Problem):
    """`density` follows the knob `size`, with noise of its own. `luck` follows no knob. The proxies are never read."""

    knobs = {"size": (0.0, 1.0), "tightness": (0.0, 1.0), "shift": (0.0, 1.0), "layout": ["plain", "ring"]}

    def __init__(self, plot: Plot) -> None:
        self.plot = plot

    def generate(self, rng, size, tightness, shift, layout):
        parts = {
            "size": size,
            "tightness": tightness,
            "layout": float(layout == "ring"),
            "density": size + rng.normal(0, 0.2),
            "luck": rng.random(),
        }
        drivers = [parts[name] for name in self.plot.drivers] or [0.5]
        advantages = [float(value > 0.5) - 0.5 if self.plot.step_shaped else 2 * value - 1 for value in drivers]
        return parts | {
            "advantage": sum(advantages),
            "proxy": drivers[0] + rng.normal(0, 0.1),
            "loose_proxy": drivers[-1] + rng.normal(0, 0.3),
            "unrelated": rng.random(),
            "ease": rng.normal(0, 0.5),
            "mechanism": self.plot.mechanism or "",
            "noise": self.plot.noise,
        }

    def features(self, instance):
        return {name: instance[name] for name in ("density", "luck", "proxy", "loose_proxy", "unrelated")}

    def evaluate(self, instance, answer):
        return answer


def solve(instance, seed, report, specialised=False, depth=0.5, breadth=0.5, placebo=0.5):
    """`work` is read only where it is the true mechanism. `echo` is computed from the result, and never read."""
    rng = random.Random(f"{seed} {specialised}")
    ease = specialised * instance["ease"]
    cost = 10 - specialised * instance["advantage"] + rng.gauss(0, instance["noise"])
    work = ease + rng.gauss(0, 0.2)
    match instance["mechanism"]:
        case "true":
            work += depth + breadth
            cost -= work
        case "one lever":
            work += depth
            cost -= depth + ease
        case "idle lever":
            work += depth + breadth + placebo
            cost -= depth + breadth + ease
        case "out of proportion":
            work += 0.3 * depth + 1.5 * breadth
            cost -= 1.5 * depth + 0.3 * breadth + ease
    report.indicators["work"] = work
    for step in range(STEPS):
        report.evaluations += EVALUATIONS_A_STEP
        if step % 8 == 0:
            report(cost + 5 * (STEPS - step) / STEPS)
    report.indicators["echo"] = cost + rng.gauss(0, 0.02)
    return cost


solve.parameters = {"depth": [0.0, 0.5, 1.0], "breadth": [0.0, 0.5, 1.0], "placebo": [0.0, 0.5, 1.0]}

PLOTS = [
    *(
        Plot(drivers, noise=noise, step_shaped=step_shaped)
        for drivers in (("size",), ("layout",), ("size", "tightness"), ("density",), ("luck",), ("luck", "tightness"))
        for noise, step_shaped in ((0.3, False), (0.5, True))
    ),
    *(
        Plot(drivers, mechanism)
        for mechanism in ("true", "one lever", "idle lever", "out of proportion")
        for drivers in ((), ("size",), ("luck",))
    ),
]

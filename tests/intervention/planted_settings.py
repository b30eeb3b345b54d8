"""A problem whose best setting is known, because we built it in."""

import random
import time

import whywins


class Dial(whywins.Problem):
    knobs = {"x": (0.0, 1.0), "decoy": (0.0, 1.0)}

    def generate(self, rng, x, decoy):
        return {"x": x, "decoy": decoy, "draw": rng.random()}

    def evaluate(self, instance, answer):
        return answer


class MaximisedDial(Dial):
    maximise = True

    def evaluate(self, instance, answer):
        return -(answer + 1) * 10 ** (6 * instance["draw"])


def best_turn(x, stepped):
    return (0.15 if x < 0.4 else 0.85) if stepped else 0.6


def turner(instance, seed, report, turn=0.3, work=10, stepped=True, fragile=False):
    """More work always helps. Without a step, a wrong turn costs more where x is large, but the best is the same."""
    if fragile and turn > 0.5:
        raise ValueError("turned too far")
    report.evaluations += work
    weight = 1 if stepped else 0.5 + 2 * instance["x"]
    noise = random.Random(f"{seed} {turn} {work}").gauss(0, 0.01)
    return weight * (turn - best_turn(instance["x"], stepped)) ** 2 + 0.5 / work + noise


turner.parameters = {"turn": (0.0, 1.0), "work": [5, 10, 40]}


def fixed(instance, seed):
    return 0.2 if instance["x"] < 0.5 else 0.6


def mirrored(instance, seed):
    return 0.8 - fixed(instance, seed)


def noise(instance, seed, *settings):
    return random.Random(repr((instance["draw"], seed, settings))).gauss(0, 0.5)


def lopsided(instance, seed, report, rate=0.3):
    """0.6 is best everywhere. On each half of the instances, a miss to one side is cheap."""
    report.evaluations = 1
    steepness = 100 if (instance["x"] < 0.5) == (rate < 0.6) else 15
    return 100 + steepness * (rate - 0.6) ** 2 + noise(instance, seed, rate)


def reckless(instance, seed, report, rate=0.3):
    report.evaluations = 1
    if rate > 0.6 and instance["draw"] < 0.3:
        raise RuntimeError("diverged")
    return 100 - 40 * rate + noise(instance, seed, rate)


def spinning(instance, seed, milliseconds=0.5):
    """It counts no evaluations, and more time always helps."""
    end = time.thread_time() + milliseconds / 1000
    while time.thread_time() < end:
        pass
    return 100 + 10 / milliseconds


lopsided.parameters = reckless.parameters = {"rate": (0.0, 1.0)}
spinning.parameters = {"milliseconds": [0.5, 6.0]}


class Layouts(whywins.Problem):
    knobs = {"layout": ["ring", "strip"], "idle": (0.0, 1.0)}

    def generate(self, rng, layout, idle):
        return {"layout": layout, "idle": idle}

    def evaluate(self, instance, answer):
        return answer


def fitter(instance, seed, suits="ring"):
    return 1.0 if instance["layout"] == suits else 2.0


fitter.parameters = {"suits": ["ring", "strip"]}
fitter.deterministic = True

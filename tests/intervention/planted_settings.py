"""A problem whose best setting is known, because we built it in."""

import random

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

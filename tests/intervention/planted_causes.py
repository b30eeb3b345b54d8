"""Problems whose causes and laws are known. Workers import this file, so it stays clear of heavy libraries."""

import random

import whywins


class Stated(whywins.Problem):
    """The answer is its own cost."""

    def evaluate(self, instance, answer):
        return answer


class Dials(Stated):
    knobs = {"tilt": (0.0, 1.0), "shape": ["chain", "ring"], "rings": whywins.Range(1, 4, when="shape == 'ring'")}

    def generate(self, rng, tilt, shape, rings):
        assert (rings is None) == (shape == "chain")
        return {"tilt": tilt, "shape": shape, "luck": rng.random()}


class Files(Stated):
    def features(self, instance):
        return {"luck": instance["luck"]}


class EditedFiles(Files):
    edits = {"tilt": (0.0, 1.0), "idle": (0.1, 10.0, "log")}

    def edit(self, instance, rng, tilt, idle):
        return instance | {"tilt": tilt}


def solve(instance, seed, steep=False, steady=False, likes_rings=False):
    """`steep` helps where the tilt is above 0.25, and `steady` helps by the same everywhere."""
    gain = steep * 4 * (instance["tilt"] - 0.25) + steady * 0.2 + likes_rings * (instance.get("shape") == "ring")
    return 20 - gain + instance["luck"] + random.Random(f"{seed} {steep}").gauss(0, 0.1)


class Families(Stated):
    knobs = {"tilt": (0.990, 0.999), "family": list("abcde"), "side": (1.0, 3.0)}

    def generate(self, rng, tilt, family, side):
        return {"tilt": tilt, "family": "abcde".index(family), "side": side, "luck": rng.uniform(1, 3)}


class Grown(whywins.Problem):
    edits = {"n": (10.0, 100.0, "log"), "idle": (0.0, 1.0)}

    def edit(self, instance, rng, n, idle):
        return instance | {"n": n}

    def evaluate(self, instance, answer):
        return answer


def simple(instance, seed, report):
    report.evaluations = round(instance["hardness"] * instance["n"] ** 2 * random.Random(seed).uniform(0.9, 1.1))
    return 1


def clever(instance, seed, report):
    report.evaluations = round(instance["hardness"] * instance["n"] * 300)
    return 1

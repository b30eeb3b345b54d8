"""Small problems of the kinds that users bring."""

import random

import numpy as np

import whywins


class Knapsack(whywins.Problem):
    """Maximised, with large whole values and a bound."""

    maximise = True
    objective = "profit"
    knobs = {"items": (6, 60), "prices": ["even", "skewed"]}

    def generate(self, rng, items, prices):
        return {"profits": rng.integers(1, 100, items) ** (2 if prices == "skewed" else 1) * 10**6, "room": items // 2}

    def read(self, path):
        profits = np.loadtxt(path, int)
        return {"profits": profits, "room": len(profits) // 2}

    def features(self, instance):
        return {"spread": instance["profits"].std() / instance["profits"].mean()}

    def evaluate(self, instance, chosen):
        if len(set(chosen)) > instance["room"]:
            raise whywins.Infeasible("too many items")
        return instance["profits"][list(set(chosen))].sum()

    def bound(self, instance):
        return np.sort(instance["profits"])[::-1][: instance["room"]].sum()


def fill(instance, seed, report, steps=200, stride=1):
    """It swaps `stride` items at a time, and stops at the optimum."""
    rng = random.Random(seed)
    profits = instance["profits"].tolist()
    room = instance["room"]
    order = rng.sample(range(len(profits)), len(profits))
    profit = sum(profits[item] for item in order[:room])
    best = sum(sorted(profits)[::-1][:room])
    report(profit)
    while report.evaluations < steps and profit < best:
        report.evaluations += 1
        tried = order[:]
        for _ in range(stride):
            i = int(rng.random() * room)
            j = room + int(rng.random() * (len(order) - room))
            tried[i], tried[j] = tried[j], tried[i]
        if (gain := sum(profits[item] for item in tried[:room])) > profit:
            order = tried
            profit = gain
            report(profit)
    return order[:room]


fill.parameters = {"steps": [20, 200], "stride": (1, 4)}


class Bowl(whywins.Problem):
    """Minimised, with tiny negative real values, no features and no bound."""

    knobs = {"dimension": (1, 30, "log"), "shift": (-1.0, 1.0)}

    def generate(self, rng, dimension, shift):
        return {"centre": [shift + value for value in rng.normal(size=dimension).tolist()]}

    def evaluate(self, instance, point):
        return -1e-9 / (1 + sum((x - c) ** 2 for x, c in zip(point, instance["centre"], strict=True)))


def descend(instance, seed, report, step=0.5, steps=100):
    rng = random.Random(seed)
    point = [centre + rng.gauss(0, 0.3) for centre in instance["centre"]]
    report(value := Bowl().evaluate(instance, point))
    for _ in range(steps):
        report.evaluations += 1
        tried = [x + rng.gauss(0, step) for x in point]
        if (found := Bowl().evaluate(instance, tried)) < value:
            point = tried
            value = found
            report(value)
    return point


descend.parameters = {"step": (0.01, 1.0, "log"), "steps": [50, 100]}


class Level(whywins.Problem):
    knobs = {"height": (1.0, 2.0)}

    def generate(self, rng, height):
        return {"height": height}

    def evaluate(self, instance, answer):
        return instance["height"] * answer


def silent_and_good(instance, seed, report):
    report.evaluations = int(1000 * instance["height"] ** 4)
    return 1.0


def silent_and_poor(instance, seed, report):
    report.evaluations = int(600 * instance["height"] ** 4)
    return 2.0


def reporting(instance, seed, report):
    for factor in (5.0, 4.0, 3.0):
        report.evaluations += 10_000
        report(instance["height"] * factor)
    return 3.0


class Number(whywins.Problem):
    """The answer is its own objective."""

    def evaluate(self, instance, answer):
        return answer


def alone(instance, seed, report, work=0):
    report.evaluations = work * (len(instance) - 1)
    return list(range(len(instance)))


def uncounted(instance, seed, report):
    return list(range(len(instance)))

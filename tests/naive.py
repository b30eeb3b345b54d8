"""Slow and obvious versions of the kernels, to test them against."""

import math
from fractions import Fraction
from itertools import combinations, pairwise

import numpy as np
from hypothesis import strategies as st

from whywins import Instance

MASK = 2**64 - 1


@st.composite
def instances(draw, most=14, least_weight=1):
    capacity = draw(st.sampled_from([6, 10, 37, 100, 8193, 10**12]))
    return Instance(draw(st.lists(st.integers(least_weight, capacity), min_size=1, max_size=most)), capacity)


def contents(solution):
    return sorted(sorted(solution.instance.weights[items].tolist()) for items in solution.packing)


def fit_decreasing(instance, best):
    bins = []
    for weight in sorted(instance.weights.tolist(), reverse=True):
        fitting = [content for content in bins if sum(content) + weight <= instance.capacity]
        if not fitting:
            bins.append([weight])
        else:
            (max(fitting, key=sum) if best else fitting[0]).append(weight)
    return bins


def djang_finch(instance, most, adaptive):
    left = sorted(instance.weights.tolist(), reverse=True)
    capacity = instance.capacity
    bins = []
    while left:
        content = []
        stop = 3 * Fraction(sum(left), len(left)) if adaptive else Fraction(2 * capacity, 3)
        for weight in list(left):
            if weight <= capacity - sum(content) > stop:
                content.append(weight)
                left.remove(weight)
        sets = [s for count in range(most + 1) for s in combinations(left, count) if sum(s) <= capacity - sum(content)]
        for weight in max(sets, key=lambda chosen: (sum(chosen), -len(chosen), chosen)):
            content.append(weight)
            left.remove(weight)
        bins.append(content)
    return bins


def martello_toth(instance):
    weights = instance.weights.tolist()
    capacity = instance.capacity
    best = 1
    for threshold in {0, *(w for w in weights if 2 * w <= capacity)}:
        shared = [w for w in weights if capacity - threshold >= w > capacity / 2]
        small = sum(w for w in weights if threshold <= w <= capacity / 2)
        beyond = math.ceil(Fraction(small - (len(shared) * capacity - sum(shared)), capacity))
        best = max(best, sum(2 * w > capacity for w in weights) + max(beyond, 0))
    return best


def optimum(instance):
    def fewest(left, loads):
        if not left:
            return len(loads)
        placed = {tuple(sorted((*loads[:k], load + left[0], *loads[k + 1 :]))) for k, load in enumerate(loads)}
        return min(fewest(left[1:], new) for new in {*placed, (*loads, left[0])} if max(new) <= instance.capacity)

    return fewest(sorted(instance.weights.tolist(), reverse=True), ())


def trajectory(points):
    x = np.array(points) - np.mean(points)
    ac = (x[1:] @ x[:-1]) / (x @ x) if np.ptp(points) else 0.0
    steps = [b - a for a, b in pairwise(points) if a != b]
    depths = []
    fall = 0.0
    for step in steps:
        if step > 0 and fall:
            depths.append(fall)
        fall = fall - step if step < 0 else 0.0
    return {
        "asn": len(points) - 1,
        "ac": ac,
        "pn": sum(a * b < 0 for a, b in pairwise(np.sign(steps))),
        "vn": len(depths),
        "vs": np.mean(depths) if depths else 0.0,
        "worsening": sum(step < 0 for step in steps) / max(len(points) - 1, 1),
    }


def scramble(state):
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 & MASK
    state = (state ^ state >> 27) * 0x94D049BB133111EB & MASK
    return state ^ state >> 31


class Walk:
    """A packing as lists of slots, whose fitness is computed from scratch and exactly for every neighbour."""

    def __init__(self, instance, home, seed, moves):
        self.room = instance.reduced_capacity
        self.sizes = instance.sizes.tolist()
        self.moves = moves
        self.bins = [np.flatnonzero(home == number).tolist() for number in range(home.max() + 1)]
        self.items = list(range(len(home)))
        self.state = scramble(seed)
        self.evaluations = 0

    def fitness(self, neighbour=None):
        bins, items = (neighbour or (self.bins, self.items))[:2]
        loads = [sum(self.sizes[items[slot]] for slot in slots) for slots in bins]
        return None if max(loads) > self.room else Fraction(sum(x * x for x in loads), self.room**2 * len(loads))

    def neighbour(self):
        """The bins, the item in each slot, and the items moved, of the first feasible move."""
        self.state = self.state + 0x9E3779B97F4A7C15 & MASK
        bits = scramble(self.state)
        i, j = (half * len(self.items) >> 32 for half in (bits >> 32, bits & 0xFFFFFFFF))
        for p, q in (map(int, move) for move in self.moves):
            self.evaluations += 1
            bins = [list(slots) for slots in self.bins]
            items = list(self.items)
            a, b = (next(slots for slots in bins if slot in slots) for slot in (i, j))
            if a is b or p > len(a) or q > len(b) or (p == q == 1 and self.sizes[items[i]] == self.sizes[items[j]]):
                continue
            going, coming = ((slots * 2)[slots.index(s) :][:count] for slots, s, count in ((a, i, p), (b, j, q)))
            moved = [items[slot] for slot in going + coming]
            for x, y in zip(going, coming, strict=False):
                items[x], items[y] = items[y], items[x]
            for slots, source, target, anchor in ((going[q:], a, b, j), (coming[p:], b, a, i)):
                for slot in slots:
                    source.remove(slot)
                    target.insert(target.index(anchor) + 1, slot)
            if self.fitness(found := ([slots for slots in bins if slots], items, moved)) is not None:
                return found
        return None

    def accept(self, neighbour):
        self.bins, self.items, _ = neighbour
        return self.fitness()


def threshold_accepting(walk, bound, temperature, cooling, neighbours, freezing):
    trace = [walk.fitness()]
    threshold = temperature / len(walk.bins)
    last = threshold * freezing
    while threshold >= last:
        start = len(trace) - 1
        for _ in range(neighbours):
            if len(walk.bins) == bound:
                return trace
            if (found := walk.neighbour()) and trace[-1] - walk.fitness(found) < threshold:
                trace.append(walk.accept(found))
        if len(set(trace[start:])) == 1:
            break
        threshold *= cooling
    return trace


def tabu_search(walk, bound, neighbours, tenure, patience, iterations):
    trace = [walk.fitness()]
    frozen = {}
    improved = 0
    for iteration in range(1, iterations + 1):
        if len(walk.bins) == bound or iteration > improved + patience:
            break
        sampled = filter(None, [walk.neighbour() for _ in range(neighbours)])
        allowed = [
            n for n in sampled if walk.fitness(n) > max(trace) or all(frozen.get(i, 0) < iteration for i in n[2])
        ]
        if allowed:
            chosen = max(allowed, key=walk.fitness)
            frozen |= dict.fromkeys(chosen[2], iteration + tenure)
            improved = iteration if walk.fitness(chosen) > max(trace) else improved
            trace.append(walk.accept(chosen))
    return trace

"""The steady-state EA of Sim, Hart and Paechter, section 4. A chromosome is an ascending tuple of cuts."""

import random
from collections.abc import Sequence

import numpy as np

from whywins.base.kernel import kernel
from whywins.binpacking.instance import Instance
from whywins.binpacking.selection.neighbours import two_nearest_vote

Chromosome = tuple[float, ...]
POPULATION = 40
ITERATIONS = 1000
CROSSOVER_RATE = 0.6
MUTATION_RATE = 0.02
EVALUATION_EVERY = 5
_ADDITION_RATE = 0.5  # of the mutations; the others remove a gene
_TOURNAMENT_SIZE = 2


class Fitness:
    """The accuracy on every fifth training instance of a classifier that knows the others."""

    def __init__(self, instances: Sequence[Instance], labels: np.ndarray) -> None:
        held = np.arange(len(instances)) % EVALUATION_EVERY == EVALUATION_EVERY - 1
        order = np.argsort(held, kind="stable")
        self.known = int((~held).sum())
        self.labels = labels[order].astype(np.int64)
        distinct = [np.unique(instances[k].sizes / instances[k].reduced_capacity, return_counts=True) for k in order]
        self.items = np.array([max(len(instances[k]), 1) for k in order], float)
        # Every distinct size of every instance, in ascending order, with running totals at intervals,
        # so that the items up to any cut are one stored row plus a few entries.
        sizes = np.concatenate([values for values, _ in distinct])
        owners = np.repeat(np.arange(len(order)), [len(values) for values, _ in distinct])
        by_size = np.argsort(sizes, kind="stable")
        self.sizes = sizes[by_size]
        self.owners = owners[by_size].astype(np.uint32)
        self.counts = np.concatenate([counts for _, counts in distinct])[by_size].astype(float)
        intervals = np.arange(len(sizes)) // len(order) + 1
        cells = (intervals.max(initial=0) + 1) * len(order)
        added = np.bincount(intervals * len(order) + self.owners, self.counts, cells)
        self.totals = added.reshape(-1, len(order)).cumsum(axis=0)
        self.classes = int(labels.max()) + 1

    def encode(self, chromosome: Chromosome) -> tuple[np.ndarray, np.ndarray]:
        ends = self.sizes.searchsorted((*chromosome, np.inf), side="right")
        return _shares(ends, self.totals, self.owners, self.counts, self.items, self.known)

    def __call__(self, chromosome: Chromosome) -> float:
        known, queries = self.encode(chromosome)
        votes = two_nearest_vote(known, self.labels[: self.known], queries, self.classes)
        return np.count_nonzero(votes == self.labels[self.known :]) / max(len(votes), 1)


@kernel
def _shares(
    ends: np.ndarray, totals: np.ndarray, owners: np.ndarray, counts: np.ndarray, items: np.ndarray, known: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each size range's share of each instance's items: for the known instances, and for the rest."""
    first = np.empty((len(ends), known))
    rest = np.empty((len(ends), len(items) - known))
    below = np.empty(len(items))
    up_to = np.zeros(len(items))
    for attribute, end in enumerate(ends):
        below, up_to = up_to, below
        stored = totals[end // len(items)]
        for instance in range(len(items)):
            up_to[instance] = stored[instance]
        for entry in range(end - end % len(items), end):
            up_to[owners[np.uint64(entry)]] += counts[np.uint64(entry)]
        for instance in range(len(items)):
            below[instance] = (up_to[instance] - below[instance]) / items[instance]
        for instance in range(known):
            first[attribute, instance] = below[instance]
        for instance, share in enumerate(below[known:]):
            rest[attribute, instance] = share
    return first, rest


def crossover(first: Chromosome, second: Chromosome, position: int) -> Chromosome:
    """The first parent up to and including `position`, then the second parent's greater genes."""
    head = first[: position + 1]
    return head + tuple(gene for gene in second if gene > head[-1])


def mutate(chromosome: Chromosome, rng: random.Random) -> Chromosome:
    """Add or remove one gene. The last gene stays, since one range would describe nothing."""
    if rng.random() < _ADDITION_RATE:
        return tuple(sorted((*chromosome, rng.random())))
    gone = rng.randrange(len(chromosome))
    return chromosome[:gone] + chromosome[gone + 1 :] or chromosome


def trim(chromosome: Chromosome, most: int) -> Chromosome:
    """Merge the two closest genes into their mean until it is short enough."""
    while len(chromosome) > most:
        at = int(np.diff(chromosome).argmin())
        chromosome = (*chromosome[:at], (chromosome[at] + chromosome[at + 1]) / 2, *chromosome[at + 2 :])
    return chromosome


def _random_chromosome(most: int, rng: random.Random) -> Chromosome:
    length = rng.randint(1, most)
    return tuple(sorted(rng.random() for _ in range(length)))


def evolve(fitness: Fitness, most: int, seed: int, iterations: int = ITERATIONS) -> Chromosome:
    """The fittest chromosome found, of `most` cuts or fewer."""
    rng = random.Random(seed)
    population = [_random_chromosome(most, rng) for _ in range(POPULATION)]
    scores = [fitness(chromosome) for chromosome in population]
    tried = set(population)

    def tournament() -> Chromosome:
        entrants = rng.sample(range(POPULATION), _TOURNAMENT_SIZE)
        return population[max(entrants, key=lambda member: scores[member])]

    for _ in range(iterations):
        child = tournament()
        if rng.random() < CROSSOVER_RATE:
            child = crossover(child, tournament(), rng.randrange(len(child)))
        if rng.random() < MUTATION_RATE:
            child = mutate(child, rng)
        child = trim(child, most)
        # One tried before is a member, or was no better than the worst, and the worst only improves.
        if child in tried:
            continue
        tried.add(child)
        worst = scores.index(min(scores))
        score = fitness(child)
        if score > scores[worst]:
            population[worst] = child
            scores[worst] = score
    return population[scores.index(max(scores))]

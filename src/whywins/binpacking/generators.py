"""Seeded instances after the recipes in Table 1 of Sim, Hart and Paechter."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from whywins.base.errors import InputError, unknown
from whywins.binpacking.instance import Instance

Draw = Callable[[np.random.Generator], np.ndarray]


@dataclass(frozen=True)
class Recipe:
    family: str
    name: str
    items: int
    capacity: int
    draw: Draw
    copies: int  # as many as the published set has


def _draw_uniform(items: int, low: int, high: int, rng: np.random.Generator) -> np.ndarray:
    return rng.integers(low, high + 1, items)


def _draw_triplets(items: int, rng: np.random.Generator) -> np.ndarray:
    """Falkenauer's construction: each three items fill a bin of 1000 exactly."""
    first = rng.integers(380, 491, items // 3)
    second = rng.integers(250, (1000 - first) // 2 + 1)
    return rng.permutation(np.concatenate([first, second, 1000 - first - second]))


def _uniform(family: str, items: int, capacity: int, low: int, high: int, copies: int) -> Recipe:
    name = f"n{items}-c{capacity}-w{low}to{high}"
    return Recipe(family, name, items, capacity, partial(_draw_uniform, items, low, high), copies)


def _recipes() -> Iterator[Recipe]:
    for items, capacity, low in product((50, 100, 200, 500), (100, 120, 150), (1, 20, 30)):
        yield _uniform("wide", items, capacity, low=low, high=100, copies=20)  # ds1
    for items, per_bin, spread in product((50, 100, 200, 500), (3, 5, 7, 9), (0.2, 0.5, 0.9)):
        mean = 1000 / per_bin
        low = round(mean * (1 - spread))
        high = round(mean * (1 + spread))
        yield _uniform("centred", items, capacity=1000, low=low, high=high, copies=10)  # ds2
    # ds3. The table prints 30,000 as the upper end; the published instances reach 35,000.
    yield _uniform("fine", items=200, capacity=100_000, low=20_000, high=35_000, copies=10)
    for items in (120, 250, 500, 1000):
        yield _uniform("uniform", items, capacity=150, low=20, high=100, copies=20)  # FalU
    for items in (60, 120, 249, 501):  # FalT
        yield Recipe("triplets", f"n{items}", items, capacity=1000, draw=partial(_draw_triplets, items), copies=20)


RECIPES = tuple(_recipes())
FAMILIES = tuple(dict.fromkeys(recipe.family for recipe in RECIPES))


def generate_instances(
    seed: int = 0, copies: int | None = None, families: Sequence[str] = (), max_items: int | None = None
) -> list[Instance]:
    """`copies` instances of each recipe. By default there are as many as the published sets have: 1,370."""
    for family in families:
        if family not in FAMILIES:
            raise unknown("family", family, FAMILIES)
    if seed < 0 or (copies is not None and copies < 1):
        raise InputError("The seed must be 0 or more, and the copies 1 or more.")
    instances = []
    for recipe in RECIPES:
        if (families and recipe.family not in families) or recipe.items > (max_items or recipe.items):
            continue
        for copy in range(copies or recipe.copies):
            name = f"gen-{recipe.family}-{recipe.name}-s{seed}-{copy:02d}"
            weights = recipe.draw(np.random.default_rng(zlib.crc32(name.encode())))
            instances.append(Instance(weights, recipe.capacity, name, f"gen-{recipe.family}"))
    if not instances:
        raise InputError(f"No recipe has as few as {max_items} items. Raise --max-items.")
    return instances

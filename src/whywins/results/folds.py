"""Ways to part training instances from test instances."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from whywins.base.errors import InputError, unknown
from whywins.results.groups import find_groups

if TYPE_CHECKING:
    import pandas as pd

SPLITS = ("folds", "alternate", "every-fifth", "families", "instances")
Fold = tuple[np.ndarray, np.ndarray]  # positions to train on, and to test on
FOLDS = 10
ANOTHER_COLLECTION = "another collection"  # in place of a split, where the test instances were given
MOST_FAMILY_FOLDS = 2 * FOLDS
_HELD_OUT_EVERY = {"alternate": 2, "every-fifth": 5}


def places(names: Sequence[str], families: Sequence[str]) -> np.ndarray:
    """Each instance's place when the families are laid end to end, each in name order."""

    def in_order(text: str) -> list[str | int]:
        return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]{1,18})", text))]

    keys = [(in_order(family), in_order(name)) for family, name in zip(families, names, strict=True)]
    return np.argsort(sorted(range(len(keys)), key=keys.__getitem__))


def is_held_out(names: Sequence[str], families: Sequence[str], every: int = 2) -> np.ndarray:
    """Every second (or fifth) instance in name order, counted afresh in each family of that many or more."""
    place = places(names, families)
    _, family, sizes = np.unique(np.asarray(families, dtype=str), return_inverse=True, return_counts=True)
    first = np.full(len(sizes), len(place))
    np.minimum.at(first, family, place)
    return (place - np.where(sizes >= every, first, 0)[family]) % every == every - 1


def make_folds(instances: "pd.DataFrame", split: str = "folds", seed: int = 0) -> Iterator[Fold]:
    """`folds` are a scenario's own if it has them, and otherwise ten at random that keep each group whole.

    `instances` are ten that take no notice of groups, as Sim et al.'s.
    """
    if split not in SPLITS:
        raise unknown("split", split, SPLITS)
    if split in _HELD_OUT_EVERY:
        test = is_held_out(list(instances["name"]), list(instances["family"]), _HELD_OUT_EVERY[split])
        if not test.any():
            raise InputError(f"{len(test)} instances are too few for the {split} split. Add more.")
        yield np.flatnonzero(~test), np.flatnonzero(test)
        return
    if split == "families":
        fold = family_codes(instances) % MOST_FAMILY_FOLDS
    elif split == "instances":
        fold = np.random.default_rng(seed).permutation(len(instances))[identifier_ranks(instances)] % FOLDS
    elif "fold" in instances and instances["fold"].nunique() > 1:
        fold = instances["fold"].to_numpy()
    else:
        groups = find_groups(instances)
        fold = deal_folds(groups.codes if groups.are_shared else identifier_ranks(instances), seed)
    if len(np.unique(fold)) < 2:
        raise InputError(f"The {split} split needs two or more {'families' if split == 'families' else 'instances'}.")
    yield from folds_of(fold)


def random_rows(count: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """At most so many of `count` positions, drawn without replacement, in ascending order."""
    return np.sort(rng.permutation(count)[:most])


def family_codes(instances: "pd.DataFrame") -> np.ndarray:
    return np.unique(instances["family"].to_numpy(str), return_inverse=True)[1]


def identifier_ranks(instances: "pd.DataFrame") -> np.ndarray:
    """A number for each instance that does not depend on the order of the rows."""
    return np.argsort(np.argsort(instances.index.to_numpy(str)))


def deal_folds(groups: np.ndarray, seed: int) -> np.ndarray:
    """Each instance's fold. Groups are dealt out in turn, the largest first, so that folds are of like size."""
    sizes = np.bincount(groups)
    order = np.lexsort((np.random.default_rng(seed).permutation(len(sizes)), -sizes))
    return np.argsort(order)[groups] % FOLDS


def folds_of(fold: np.ndarray) -> Iterator[Fold]:
    """Each fold in turn as the test instances."""
    for number in np.unique(fold):
        yield np.flatnonzero(fold != number), np.flatnonzero(fold == number)

"""Instances that share a recipe, and so are not independent evidence."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from whywins.base.findings import counted
from whywins.results.statistics import FEW_GROUPS

if TYPE_CHECKING:
    import pandas as pd

_EXTENSIONS = r"(?:\.[A-Za-z][A-Za-z0-9]+)+$"
_COPY_MARK = r"(?:-s[0-9]+-[0-9]+|[_\-. ][A-Za-z]|[_\-. ]?[0-9]+)$"
_MOST = 0.75  # the share of a set of names that must follow a pattern for it to count
_NEARLY_ALL = 0.9  # names that are this much alike are one plain series, and say nothing of recipes
_LEAST_FOLDERS = 5  # fewer, such as sat/ and unsat/, sort instances rather than say where they came from
_SOURCES = {
    "declared": "as declared",
    "families": "one for each family",
    "folders": "one for each folder",
    "names": "one for each recipe that their names show",
}


@dataclass(frozen=True, eq=False)
class Groups:
    codes: np.ndarray  # each instance's group, numbered from 0 without gaps
    source: str  # declared, families, folders, names, or none where each instance stands alone

    def __len__(self) -> int:
        return int(self.codes.max(initial=-1)) + 1

    def rows(self, chosen: np.ndarray) -> "Groups":
        return Groups(np.unique(self.codes[chosen], return_inverse=True)[1], self.source)

    @property
    def are_shared(self) -> bool:
        """Whether any two instances are in one group."""
        return len(self) < len(self.codes)

    def sentence(self) -> str:
        """Which groups were used, and what a small number of them leaves open."""
        if not self.are_shared:
            return "The instances count as independent, since no shared recipe is declared or shows in their names."
        used = (
            f"The {len(self.codes):,} instances fall into {counted(len(self), 'group')}, {_SOURCES[self.source]}, "
            "and tests and intervals allow for that."
        )
        if len(self) >= FEW_GROUPS:
            return used
        return (
            f"{used} With so few, what varies within groups can be tested, but what differs only between them "
            "can seldom be told from chance, so its absence here proves nothing."
        )


def find_groups(instances: "pd.DataFrame") -> Groups:
    """From the column `group`, and for instances that have none there, from `family` and `name`.

    Example: `u120_00` and `u120_01` share a recipe, `u250_00` has another, and `p001` to `p300` stand alone.
    """
    labels = np.full(len(instances), "", object)
    source = "declared"
    if "group" in instances:
        declared = instances["group"].astype(object)
        labels[:] = declared.where(declared.notna(), "").astype(str)
    if (undeclared := labels == "").any():
        inferred = _inferred(instances[undeclared])
        labels[undeclared] = [f"inferred group {code:09d}" for code in inferred.codes.tolist()]
        source = inferred.source if undeclared.all() else source
    codes = _numbered(labels)
    if codes.max(initial=0) in (0, len(codes) - 1):  # within a single group, instances are all that can vary
        return Groups(np.arange(len(codes)), "none")
    return Groups(codes, source)


def _inferred(instances: "pd.DataFrame") -> Groups:
    families = instances["family"].astype(str)
    paths = instances["name"].astype(str).str.replace("\\", "/")
    folders = paths.str.replace(r"[^/]*$", "", regex=True)
    names = paths.str.replace(r"^.*/", "", regex=True).str.replace(_EXTENSIONS, "", regex=True)
    stems = names.str.replace(_COPY_MARK, "", regex=True)
    if families.nunique() > 1:
        # An imported table knows its instances by name, and its families are its author's word.
        if (instances.index == instances["name"]).all():
            return Groups(_numbered(families), "families")
        spells_recipe = (stems != names) & stems.str.contains("[0-9]")
        codes = _numbered(_refined(families, stems, spells_recipe))
        return Groups(codes, "families" if codes.max() + 1 == families.nunique() else "names")
    if folders.nunique() >= _LEAST_FOLDERS and folders.duplicated().any():
        return Groups(_numbered(folders), "folders")
    shapes = folders + stems.str.replace("[0-9]+", "0", regex=True)
    codes = _numbered(_refined(shapes, stems))
    in_series = np.bincount(codes)[codes] >= _NEARLY_ALL * len(codes)
    return Groups(_numbered(np.where(in_series, -1 - np.arange(len(codes)), codes)), "names")


def _refined(parents: "pd.Series", stems: "pd.Series", spells_recipe: "pd.Series | bool" = False) -> "pd.Series":
    """Each parent set, parted by stem if most of its names are those of copies, and otherwise whole."""
    recipes = parents + "/" + stems
    is_copy = recipes.duplicated(keep=False) | spells_recipe
    return recipes.where(is_copy.groupby(parents.to_numpy()).transform("mean") >= _MOST, parents)


def _numbered(labels: "pd.Series | np.ndarray") -> np.ndarray:
    import pandas as pd

    return pd.factorize(labels, sort=True)[0]

"""Instances that share a recipe, and so are not independent evidence."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

_COPY_MARK = re.compile(r"(?:[_\-. ][A-Za-z]|[_\-. ]?[0-9]+)$")


@dataclass(frozen=True, eq=False)
class Groups:
    codes: np.ndarray  # each instance's group, numbered from 0 without gaps
    source: str  # declared, families, names, or none where each instance stands alone

    def __len__(self) -> int:
        return int(self.codes.max(initial=-1)) + 1

    def rows(self, chosen: np.ndarray) -> "Groups":
        return Groups(np.unique(self.codes[chosen], return_inverse=True)[1], self.source)


def find_groups(instances: "pd.DataFrame") -> Groups:
    """From the column `group` if there is one, and otherwise from `family` and `name`."""
    stems = (
        instances["family"].astype(str) + "/" + instances["name"].astype(str).str.replace(_COPY_MARK, "", regex=True)
    )
    candidates = {"declared": instances.get("group"), "names": stems}
    for source, labels in candidates.items():
        if labels is not None and labels.nunique() > 1:
            return Groups(np.unique(labels.to_numpy(str), return_inverse=True)[1], source)
    return Groups(np.arange(len(instances)), "none")

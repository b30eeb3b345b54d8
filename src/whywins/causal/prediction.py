"""Predictions, and the matching of a user's columns to a model's indicators."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from whywins.base.errors import InputError, listing
from whywins.base.findings import Findings
from whywins.causal.variables import folded_knob

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Findings):
    """Lists with an entry for each instance."""

    described_by = "whywins.report.prediction_text"  # which loads no pandas

    instances: list[str]  # by name
    winners: list[str]
    probabilities: list[float]
    grounds: list[object]  # a `Rule`, an exception to one, or a selector's `Basis`
    outside_range: list[list[str]]
    further: dict[str, list[Any]] = field(default_factory=dict)  # columns that only some models give
    is_sample: bool = True  # False if a search picked the training instances

    def __len__(self) -> int:
        return len(self.instances)

    def __getitem__(self, row: int) -> dict[str, Any]:
        return {name: cells[row] for name, cells in self.columns.items()}

    @cached_property
    def columns(self) -> dict[str, list[Any]]:
        """`name`, `winner`, `probability`, the grounds in words as `rule`, `outside_range`, and the further ones."""
        return import_module(self.described_by).columns(self)

    @property
    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.columns)


def matched_columns(given: Any, needed: Collection[str], optional: Collection[str] = ()) -> dict[str, np.ndarray]:
    """The model's indicators among a user's columns, whatever their letter case, and any other words of its knobs."""
    spelled = {str(name).casefold(): name for name in given} | {name: name for name in given}
    found = {name: spelled.get(name, spelled.get(name.casefold())) for name in (*needed, *optional)}
    columns = {name: np.asarray(given[key], float) for name, key in found.items() if key is not None}
    for name in (*needed, *optional):
        if name in columns or not folded_knob(name):
            continue
        # `kind=word` is 0 throughout a table in which `kind` is never that word.
        if siblings := [key for key in given if folded_knob(str(key)) == folded_knob(name)]:
            columns[name] = np.asarray(given[siblings[0]], float) * 0
    if absent := [name for name in needed if name not in columns]:
        raise InputError(f"The model needs {listing(absent)}. Give those features (in a command, by --features).")
    knobs = set(map(folded_knob, columns)) - {""}
    used = set(found.values())
    unseen = [key for key in given if key not in used and folded_knob(str(key)) in knobs]
    return columns | {str(key): np.asarray(given[key], float) for key in unseen}

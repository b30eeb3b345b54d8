"""How much the models of different samples of the instances vary."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from whywins.base.documents import plain
from whywins.base.findings import Findings, counted
from whywins.base.provenance import Provenance

_MOST_SETS_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class Redraws(Findings):
    draws: pd.DataFrame  # a row for each draw: the first algorithm's share of wins, and accuracy on the rest
    indicators: pd.DataFrame  # how often each is joined to the outcome, and is its cause
    cause_sets: pd.DataFrame
    provenance: Provenance

    def conclusions(self) -> list[str]:
        top = self.cause_sets.iloc[0]
        means = self.draws.mean()
        return [
            f"{counted(len(self.draws), 'draw')} gave {counted(len(self.cause_sets), 'set')} of direct causes. "
            "The commonest, "
            f"in {top['share of draws']:.0%} of them, is: {top['direct causes']}.",
            f"On the instances not drawn, mean accuracy after a run is {means['post_run']:.1%}, against "
            f"{means['naive_bayes']:.1%} for naive Bayes and {means['majority']:.1%} for the usual winner.",
        ]

    def tables(self) -> dict[str, pd.DataFrame]:
        spread = self.draws.agg(["mean", "min", "max"]).T.reset_index(names="quantity")
        return {
            "Over the draws": spread,
            "Indicators": self.indicators,
            "Sets of direct causes": self.cause_sets.head(_MOST_SETS_SHOWN),
        }

    def to_dict(self) -> dict[str, Any]:
        frames = {"draws": self.draws, "indicators": self.indicators, "cause_sets": self.cause_sets}
        return plain({title: frame.to_dict("records") for title, frame in frames.items()})

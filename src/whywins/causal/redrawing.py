"""How much a method's findings depend on which instances happened to be drawn."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whywins.base.documents import plain
from whywins.base.findings import Findings
from whywins.causal.evaluation import scores
from whywins.causal.evidence import Evidence
from whywins.causal.learning import find_method
from whywins.causal.variables import OUTCOME_NAME
from whywins.results.dominance import FIRST


@dataclass(frozen=True, eq=False, repr=False)
class Redraws(Findings):
    draws: pd.DataFrame  # a row for each draw: the first algorithm's share of wins, and accuracy on the rest
    indicators: pd.DataFrame  # how often each is joined to the outcome, and is its cause
    cause_sets: pd.DataFrame
    provenance: dict[str, Any]

    def conclusions(self) -> list[str]:
        top = self.cause_sets.iloc[0]
        means = self.draws.mean()
        return [
            f"{len(self.draws)} draws gave {len(self.cause_sets)} different sets of direct causes. The commonest, "
            f"in {top['share of draws']:.0%} of them, is: {top['direct causes']}.",
            f"On the instances not drawn, mean accuracy after a run is {means['post_run']:.1%}, against "
            f"{means['naive_bayes']:.1%} for naive Bayes and {means['majority']:.1%} for the usual winner.",
        ]

    def tables(self) -> dict[str, pd.DataFrame]:
        spread = self.draws.agg(["mean", "min", "max"]).T.reset_index(names="quantity")
        return {
            "Over the draws": spread,
            "Indicators": self.indicators,
            "Sets of direct causes": self.cause_sets.head(10),
        }

    def to_dict(self) -> dict[str, Any]:
        return plain({part: getattr(self, part).to_dict("records") for part in ("draws", "indicators", "cause_sets")})


def redraw_models(
    evidence: Evidence, a: str, b: str, method: str, samples: Sequence[np.ndarray], provenance: dict[str, Any]
) -> Redraws:
    rows = []
    joined = Counter[str]()
    causes = Counter[str]()
    cause_sets = Counter[str]()
    for drawn in samples:
        known = evidence.rows(drawn)
        rest = evidence.rows(np.setdiff1d(np.arange(len(evidence)), drawn))
        fit = find_method(method)(known, a, b, subsamples=0, seed=0)
        accuracy = scores(fit.chances(rest), rest.outcome)
        majority = (rest.outcome == np.bincount(known.outcome).argmax()).mean()
        rows.append({"domination_success": (known.outcome == FIRST).mean(), "majority": majority, **accuracy})
        found = sorted(fit.network.causes) if fit.network else []
        ends = [{edge.source, edge.target} for edge in fit.network.edges] if fit.network else []
        joined.update(name for pair in ends if OUTCOME_NAME in pair for name in pair - {OUTCOME_NAME})
        causes.update(found)
        cause_sets[", ".join(found) or "none"] += 1
    shares = [(name, count / len(rows), causes[name] / len(rows)) for name, count in joined.most_common()]
    set_shares = [(names, count / len(rows)) for names, count in cause_sets.most_common()]
    return Redraws(
        draws=pd.DataFrame(rows),
        indicators=pd.DataFrame(shares, columns=["indicator", "joined to dominance", "direct cause"]),
        cause_sets=pd.DataFrame(set_shares, columns=["direct causes", "share of draws"]),
        provenance=provenance,
    )

"""How much a method's findings depend on which instances happened to be drawn."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whywins.base.findings import Findings
from whywins.base.provenance import Provenance
from whywins.causal.evidence import Evidence
from whywins.causal.variables import OUTCOME_NAME
from whywins.results.dominance import FIRST


@dataclass(frozen=True, eq=False, repr=False)
class Redraws(Findings):
    draws: pd.DataFrame  # a row for each draw: the first algorithm's share of wins, and accuracy on the rest
    indicators: pd.DataFrame  # how often each is joined to the outcome, and is its cause
    cause_sets: pd.DataFrame
    provenance: Provenance


def redraw_models(
    evidence: Evidence, a: str, b: str, method: str, samples: Sequence[np.ndarray], provenance: Provenance
) -> Redraws:
    # Loaded late, since every report imports this module for its result.
    from whywins.causal.evaluation import scores
    from whywins.causal.learning import find_method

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
        joined.update(fit.network.neighbours(OUTCOME_NAME) if fit.network else [])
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

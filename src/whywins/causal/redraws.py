"""How much the models of different samples of the instances vary."""

from dataclasses import dataclass

import pandas as pd

from whywins.base.findings import Findings
from whywins.base.provenance import Provenance


@dataclass(frozen=True, eq=False, repr=False)
class Redraws(Findings):
    draws: pd.DataFrame  # a row for each draw: the first algorithm's share of wins, and accuracy on the rest
    indicators: pd.DataFrame  # how often each is joined to the outcome, and is its cause
    cause_sets: pd.DataFrame
    provenance: Provenance

"""A model's claims, each set beside what an experiment found."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from whywins.base.documents import plain
from whywins.base.errors import listing
from whywins.base.findings import Findings
from whywins.causal.model import CausalModel
from whywins.results.statistics import Interval, net_share_interval

CONFIRMED, REFUTED, INCONCLUSIVE, NOT_TESTABLE = VERDICTS = ("confirmed", "refuted", "inconclusive", "not testable")
LEAST_CHANGE = 0.1  # a smaller predicted change is too slight to test


@dataclass(frozen=True)
class Claim:
    """Changes are in the share of instances that the model's first algorithm wins."""

    variable: str
    claim: str
    verdict: str = NOT_TESTABLE
    note: str = ""
    experiment: str = ""
    pairs: int = 0
    predicted: float | None = None
    observed: float | None = None
    interval: Interval | None = None
    also_moved: dict[str, float] = field(default_factory=dict)  # mean shifts, as shares of the training instances

    def judged(
        self, predicted: float, before: np.ndarray, after: np.ndarray, alpha: float, rivals: list[str]
    ) -> "Claim":
        """Confirmed: the change is there, and may be half the prediction or more. Refuted: it cannot be.

        `rivals` are other explanations that the experiment failed to hold still.
        """
        ups, downs = int((after & ~before).sum()), int((before & ~after).sum())
        interval = net_share_interval(ups, downs, len(before), alpha)
        least, most = sorted(np.sign(predicted) * np.array(interval))
        verdict, note = INCONCLUSIVE, "The interval is too wide to tell; more pairs would narrow it."
        if most < abs(predicted) / 2:
            verdict, note = REFUTED, "The predicted change did not come."
            if least * most > 0:
                note = (
                    "There is an effect, but under half of that predicted." if least > 0 else "It went the other way."
                )
        elif least > 0:
            verdict, note = CONFIRMED, ""
        if rivals and verdict == CONFIRMED:
            verdict, note = (INCONCLUSIVE, f"The change came, but {listing(rivals)} moved too and could explain it.")
        observed = (ups - downs) / len(before)
        return replace(
            self,
            verdict=verdict,
            note=note,
            pairs=len(before),
            predicted=predicted,
            observed=observed,
            interval=interval,
        )

    def sentence(self) -> str:
        if self.interval is None:
            return f"Not testable: {self.claim}. {self.note}"
        low, high = (100 * end for end in self.interval)
        return (
            f"{self.verdict.capitalize()}: {self.claim}. Predicted {100 * (self.predicted or 0):+.0f} points, observed "
            f"{100 * (self.observed or 0):+.0f} ({low:+.0f} to {high:+.0f}). {self.note}"
        ).strip()


@dataclass(frozen=True, eq=False, repr=False)
class Verification(Findings):
    model: CausalModel
    claims: list[Claim]
    provenance: dict[str, Any]

    def conclusions(self) -> list[str]:
        if not self.claims:
            return [f"The model makes no claim to test. {self.model.conclusions()[0]}"]
        verdicts = [claim.verdict for claim in self.claims]
        tally = ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in VERDICTS if verdict in verdicts)
        ordered = sorted(self.claims, key=lambda claim: VERDICTS.index(claim.verdict))
        return [f"Experiments on fresh instances and seeds: {tally}.", *(claim.sentence() for claim in ordered)]

    def tables(self) -> dict[str, pd.DataFrame]:
        rows = [
            {
                **{
                    part: getattr(claim, part)
                    for part in ("variable", "verdict", "experiment", "pairs", "predicted", "observed", "interval")
                },
                "also moved": ", ".join(f"{name} {shift:+.0%}" for name, shift in list(claim.also_moved.items())[:4])
                or None,
            }
            for claim in self.claims
        ]
        return {"Experiments": pd.DataFrame(rows)} if rows else {}

    def brief_tables(self) -> dict[str, pd.DataFrame]:
        return {
            title: table[["variable", "experiment", "pairs", "also moved"]] for title, table in self.tables().items()
        }

    def to_dict(self) -> dict[str, Any]:
        found = {"claims": self.claims, "conclusions": self.conclusions(), "provenance": self.provenance}
        return plain({"a": self.model.a, "b": self.model.b, **found})


def effect_text(model: CausalModel, change: float) -> str:
    return f"makes {model.a} win {'more' if change > 0 else 'less'} often"


def percentiles(values: np.ndarray, training: np.ndarray) -> np.ndarray:
    """Values as shares of the training instances below them. Beyond the training range, they go on growing."""
    known = np.sort(training[~np.isnan(training)])
    if not len(known):
        return np.zeros(np.shape(values))
    share = (np.searchsorted(known, values, "left") + np.searchsorted(known, values, "right")) / (2 * len(known))
    beyond = (values - np.clip(values, known[0], known[-1])) / (np.ptp(known) or 1.0)
    return np.nan_to_num(share + np.clip(beyond, -0.5, 0.5), nan=0.5)


def notable(shifts: dict[str, float]) -> dict[str, float]:
    return dict(
        sorted(((name, float(x)) for name, x in shifts.items() if abs(x) >= 0.05), key=lambda pair: -abs(pair[1]))
    )

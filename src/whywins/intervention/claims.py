"""A claim, and the verdict of an experiment on it. Direction and size are judged apart."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from whywins.base.intervals import split_intervals
from whywins.base.labels import Labels, Naming
from whywins.results.statistics import Interval, mean_interval

if TYPE_CHECKING:
    import pandas as pd

EXPERIMENTS = "Experiments"
ALSO_MOVED = "What else the experiments moved"
_MOST_SHIFTS_SHOWN = 4
CONFIRMED = "confirmed"
REFUTED = "refuted"
INCONCLUSIVE = "inconclusive"
NOT_TESTABLE = "not testable"
VERDICTS = (CONFIRMED, REFUTED, INCONCLUSIVE, NOT_TESTABLE)
CLEARED = "cleared"  # how a refuted knob is shown if nothing was claimed of it
KNOB = "knob"
FEATURE = "feature"
BEHAVIOUR = "behaviour"
LEAST_CHANGE = 0.1  # in the share of wins; a smaller change is too slight to claim or to test
_MOST_NEGLIGIBLE = 0.15  # however much was predicted, a change above this is never called absent
_NEGLIGIBLE_SHARE = 1 / 3  # of the prediction


@dataclass(frozen=True)
class Change:
    """In the share of instances that the model's first algorithm wins, with a tie as half a win."""

    observed: float
    interval: Interval
    pairs: int
    sensitivity: float = 1.0  # the share of a change in the model's own wins that this experiment's runs would show

    @classmethod
    def of(
        cls, changes: np.ndarray, alpha: float, groups: np.ndarray | None = None, sensitivity: float = 1.0
    ) -> "Change":
        low, high = mean_interval(padded(changes), alpha)
        if groups is not None:
            grouped_low, grouped_high = mean_interval(changes, alpha, groups=groups)
            low = min(low, grouped_low)
            high = max(high, grouped_high)
        observed = float(changes.mean())
        interval = (float(np.clip(low, -1.0, observed)), float(np.clip(high, observed, 1.0)))
        return cls(observed, interval, len(changes), sensitivity)

    @property
    def is_clear(self) -> bool:
        return self.interval[0] * self.interval[1] > 0

    @property
    def with_all_runs(self) -> np.ndarray:
        """The interval on the model's scale, where noise hides fewer wins."""
        return np.array(self.interval) / self.sensitivity

    def text(self) -> str:
        low, high = (100 * end for end in self.interval)
        return f"{100 * self.observed:+z.0f} ({low:+z.0f} to {high:+z.0f})"

    def rules_out(self, predicted: float) -> bool:
        """Whether the effect is shown to be absent or reversed. With no prediction, it must be absent both ways."""
        if abs(predicted) < LEAST_CHANGE:
            return bool(np.abs(self.with_all_runs).max() < _MOST_NEGLIGIBLE) and not self.is_clear
        negligible = min(max(LEAST_CHANGE, _NEGLIGIBLE_SHARE * abs(predicted)), _MOST_NEGLIGIBLE)
        least, most = sorted(np.sign(predicted) * self.with_all_runs)
        return bool(most < negligible and least <= 0)


@dataclass(frozen=True)
class Claim:
    variable: str
    kind: str
    claim: str
    verdict: str = NOT_TESTABLE
    size: str | None = None  # of a confirmed effect: as predicted, smaller or larger
    note: str = ""
    experiment: str = ""
    pairs: int = 0
    predicted: float | None = None
    observed: float | None = None
    interval: Interval | None = None
    also_moved: dict[str, float] = field(default_factory=dict)  # mean shifts, as shares of the training instances
    claimed: bool = True  # by the model; other knobs are tested only to clear them
    dependence: str = ""  # a sentence, where a knob's effect depends on another knob

    @classmethod
    def untested(cls, variable: str, kind: str, note: str = "") -> "Claim":
        """It names no direction."""
        role = "is a mechanism behind" if kind == BEHAVIOUR else "changes"
        return cls(variable, kind, f"{variable} {role} who wins", note=note)

    def judged(self, predicted: float, change: Change) -> "Claim":
        measured = replace(
            self, predicted=predicted, observed=change.observed, interval=change.interval, pairs=change.pairs
        )
        is_reversed = abs(predicted) >= LEAST_CHANGE and predicted * change.observed < 0
        if change.is_clear and not is_reversed:
            return replace(measured, verdict=CONFIRMED, size=_size(predicted, change))
        if change.rules_out(predicted):
            return replace(measured, verdict=REFUTED, note=_refutation(change))
        return replace(
            measured, verdict=INCONCLUSIVE, note="The interval is too wide to tell; more pairs would narrow it."
        )

    def doubted(self, note: str) -> "Claim":
        """The change came, but something else could explain it."""
        return replace(self, verdict=INCONCLUSIVE, size=None, note=note) if self.verdict == CONFIRMED else self

    @property
    def is_doubted(self) -> bool:
        """Whether it is undecided although the change was clear, which more pairs would not mend."""
        return self.verdict == INCONCLUSIVE and self.interval is not None and self.interval[0] * self.interval[1] > 0

    @property
    def is_cleared(self) -> bool:
        """Whether it has no effect, and the model never said that it had."""
        return self.verdict == REFUTED and not self.claimed

    @property
    def verdict_text(self) -> str:
        return CLEARED if self.is_cleared else self.verdict

    def worded(self, names: Naming) -> str:
        return names.in_sentence(self.claim, self.variable)

    def sentence(self, names: Naming | None = None) -> str:
        names = names or Naming(Labels())
        if self.is_cleared:
            cleared = names.of(self.variable)
            finding = f"Cleared: {cleared} has little or no effect on the share of wins."
            return f"{finding} Observed {self.change_text()} points."
        opening = f"{self.verdict.capitalize()}: {self.worded(names)}."
        if self.interval is None:
            return f"{opening} {self.note}"
        size = f" The effect is {self.size} than predicted." if self.size in ("smaller", "larger") else ""
        numbers = f"Predicted {100 * (self.predicted or 0):+.0f} points, observed {self.change_text()}.{size}"
        if not self.claimed:
            numbers = f"The model does not claim this. Observed {self.change_text()} points."
        parts = [opening, numbers, self.note, self.dependence]
        return " ".join(filter(None, parts))

    def points_text(self) -> str:
        """The size of the change, without its sign."""
        sign = 100 if (self.observed or 0) >= 0 else -100
        low, high = sorted(sign * end for end in self.interval or (0, 0))
        return f"{sign * (self.observed or 0):.0f} points (interval {low:z.0f} to {high:z.0f})"

    def change_text(self) -> str:
        return Change(self.observed or 0, self.interval or (0, 0), self.pairs).text()


def padded(changes: np.ndarray) -> np.ndarray:
    """With one pair that rose and one that fell, after Bonett and Price, so that unanimity keeps a width."""
    return np.append(changes, [1.0, -1.0])


def _refutation(change: Change) -> str:
    if change.is_clear:
        return "It went the other way."
    if change.rules_out(0.0):
        return "The mean effect is absent, or too small to matter."
    return "There is no such effect, though one the other way is not ruled out."


def effect_text(algorithm: str, change: float) -> str:
    if abs(change) < LEAST_CHANGE:
        return "changes who wins"
    return f"makes {algorithm} win {'more' if change > 0 else 'less'} often"


def _size(predicted: float, change: Change) -> str:
    low, high = change.with_all_runs
    if low <= predicted <= high:
        return "as predicted"
    return "smaller" if abs(change.observed) < abs(predicted) * change.sensitivity else "larger"


def claim_tables(claims: Sequence[Claim]) -> dict[str, "pd.DataFrame"]:
    import pandas as pd

    experiments = [
        {
            "variable": claim.variable,
            "verdict": claim.verdict_text,
            "experiment": claim.experiment or None,
            "pairs": claim.pairs,
            "predicted": np.nan if claim.predicted is None else claim.predicted,
            "observed": np.nan if claim.observed is None else claim.observed,
            "interval": claim.interval,
        }
        for claim in claims
    ]
    shifts = [
        {"variable": claim.variable, "also moved": name, "shift": shift}
        for claim in claims
        for name, shift in list(claim.also_moved.items())[:_MOST_SHIFTS_SHOWN]
    ]
    found = {EXPERIMENTS: experiments, ALSO_MOVED: shifts}
    return {title: split_intervals(pd.DataFrame(rows)) for title, rows in found.items() if rows}

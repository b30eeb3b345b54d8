"""The results table: what was known before a run, what the run did, and how it ended."""

import math
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from whywins.base.errors import InputError, unknown
from whywins.results.curves import WHOLE_RUNS, Curves, Horizon
from whywins.results.groups import Groups, find_groups
from whywins.results.pairs import Scale

WINS = ("both", "quality", "time")
PENALTY_FACTOR = 10
BEHAVIOUR_PREFIX = "behaviour "  # of the columns of `runs` that hold it
LARGEST_EXACT_WHOLE = 2**53
_MARGINS_IN_RANGE = 10  # a failed run falls behind the worst answer by this part of the answers' range
_MOST_DECIMALS = 15  # that a double holds


@dataclass(frozen=True)
class WinRule:
    """How an instance is won.

    Parameters
    ----------
    win
        `quality`, `time`, or `both`: quality first, and time where quality is equal.
    tolerance
        Two mean values are equal if they differ by at most this share of the larger in size, so 0.01 is 1%.
        By default only floating-point rounding is forgiven. It applies to the measure, not to the tie-breaker.
    exact
        The paper's rule: means are compared as they are, with no allowance for rounding or seed noise.

    Examples
    --------
    >>> WinRule(win="quality", tolerance=0.01).exact
    False
    """

    win: str = "both"
    tolerance: float | None = None
    exact: bool = False

    def __post_init__(self) -> None:
        if self.win not in WINS:
            raise unknown("kind of win", self.win, WINS)
        if self.tolerance is not None and not 0 <= self.tolerance < math.inf:
            raise InputError("Give a --tolerance of 0 or more. It is a share of the value: 0.01 is 1%.")


DEFAULT_WIN_RULE = WinRule()


@dataclass(frozen=True)
class Measure:
    name: str
    maximise: bool = False
    is_runtime: bool = False
    cutoff: float | None = None
    time: str | None = None  # the name of the measure that breaks ties
    par: float = PENALTY_FACTOR  # a timeout counts as so many times the cutoff

    @property
    def sign(self) -> int:
        """Times a value, it gives a cost: something to minimise."""
        return -1 if self.maximise else 1

    @property
    def excess(self) -> str:
        """The name of the distance from a bound."""
        return f"missed_{self.name}" if self.maximise else f"extra_{self.name}"

    @property
    def label(self) -> str:
        return f"{self.name} (PAR{self.par:g})" if self.is_runtime and self.cutoff else self.name


@dataclass(frozen=True)
class FeatureStep:
    """Features that are computed, and paid for, together."""

    name: str
    provides: list[str]
    requires: list[str]  # other steps
    presolves: bool = False  # whether it solves some instance outright

    @property
    def cost_column(self) -> str:
        """The column of `instances` that holds this step's part of `feature_cost`."""
        return f"feature_cost:{self.name}"


@dataclass(frozen=True, eq=False, repr=False)
class ResultsTable:
    """Features, behaviour and outcomes are separate parts, so that none can stand in for another.

    `instances` and `features` share an index of identifiers, as does each algorithm's frame in
    `behaviour`. `instances` has `name` and `family`, and may have `fold`, `feature_cost`, `presolved`,
    `group`, `failure_value`, `bound` and `proven`. `runs` has a row for each run: `instance`, `algorithm`,
    `run`, `value` (with any penalty), `failed`, and perhaps `time`, `seconds`, `fitness` and `curve`, its
    number in `curves`.
    """

    instances: pd.DataFrame
    features: pd.DataFrame
    runs: pd.DataFrame
    measure: Measure
    algorithms: tuple[str, ...]
    behaviour: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    curves: Curves | None = None
    knobs: tuple[str, ...] = ()  # the features that a generator was given, rather than measured
    opening: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # behaviour before the outcome was settled
    opening_window: int | None = None  # in evaluations
    horizon: Horizon = WHOLE_RUNS
    win_rule: WinRule = DEFAULT_WIN_RULE
    scale: Scale | None = None  # of its gaps, where an experiment has settled that
    blank_runs: pd.DataFrame | None = None  # the `instance` and `algorithm` of each row that gave no result
    roles: Mapping[str, str] = field(default_factory=dict)  # the role of each column of the file that was read
    feature_roles: Mapping[str, str] = field(default_factory=dict)  # and of the file of features
    feature_steps: tuple[FeatureStep, ...] = ()  # where they are paid for separately; each after those it requires

    def __len__(self) -> int:
        return len(self.instances)

    def __repr__(self) -> str:
        return (
            f"<results table: {len(self)} instances, {self.features.shape[1]} features, "
            f"{self.measure.label} of {', '.join(self.algorithms)}>"
        )

    @property
    def values(self) -> pd.DataFrame:
        """The mean value of each algorithm on each instance. NaN where there is no run."""
        return self.means("value")

    @property
    def costs(self) -> pd.DataFrame:
        return self.values * self.measure.sign

    def means(self, column: str | np.ndarray) -> pd.DataFrame:
        """Instances by algorithms. Means that are equal on paper are equal here, to the last bit."""
        if isinstance(column, str):
            if column not in self._means:
                cells = self.runs[column].to_numpy(float) if column in self.runs else np.full(len(self.runs), np.nan)
                self._means[column] = self.means(cells)
            return self._means[column]
        present = ~np.isnan(column)
        shape = (len(self), len(self.algorithms))
        means = exact_means(self._cells[present], column[present], shape[0] * shape[1])
        return pd.DataFrame(means.reshape(shape), self.instances.index, list(self.algorithms))

    @cached_property
    def groups(self) -> Groups:
        return find_groups(self.instances)

    @cached_property
    def _means(self) -> dict[str, pd.DataFrame]:
        return {}

    @cached_property
    def run_rows(self) -> np.ndarray:
        """The position of each run's instance."""
        return _positions(self.instances.index, self.runs["instance"])

    @cached_property
    def _cells(self) -> np.ndarray:
        return self.run_rows * len(self.algorithms) + _positions(pd.Index(self.algorithms), self.runs["algorithm"])

    def rows(self, chosen: np.ndarray) -> "ResultsTable":
        """The instances at these positions, or where this mask is true."""
        kept = np.zeros(len(self), bool)
        kept[chosen] = True
        if kept.all():
            return self
        return replace(
            self,
            instances=self.instances[kept],
            features=self.features[kept],
            runs=self.runs[kept[self.run_rows]],
            behaviour={name: frame[kept] for name, frame in self.behaviour.items()},
            opening={name: frame[kept] for name, frame in self.opening.items()},
            blank_runs=self._blank_runs_of("instance", self.instances.index[kept]),
        )

    def _blank_runs_of(self, column: str, kept: Collection[str]) -> pd.DataFrame | None:
        return None if self.blank_runs is None else self.blank_runs[self.blank_runs[column].isin(kept)]

    def only(self, algorithms: Sequence[str]) -> "ResultsTable":
        """These algorithms, on the instances where each of them has a run."""
        names = tuple(self._known(name) for name in algorithms)
        if len(set(names)) < len(names):
            raise InputError("An algorithm is named twice. Name each one once.")
        narrowed = replace(
            self,
            algorithms=names,
            runs=self.runs[self.runs["algorithm"].isin(names)],
            behaviour={name: frame for name, frame in self.behaviour.items() if name in names},
            blank_runs=self._blank_runs_of("algorithm", names),
        )
        complete = narrowed.values.notna().all(axis=1).to_numpy()
        if not complete.any():
            raise InputError(f"No instance has a run of each of {', '.join(names)}. Name fewer algorithms.")
        return narrowed.rows(complete)

    def renamed(self, names: Mapping[str, str]) -> "ResultsTable":
        """With other names for some algorithms."""

        def new(name: str) -> str:
            return names.get(name, name)

        def with_new_names(rows: pd.DataFrame) -> pd.DataFrame:
            return rows.assign(algorithm=rows["algorithm"].astype(object).map(new))

        return replace(
            self,
            algorithms=tuple(map(new, self.algorithms)),
            runs=with_new_names(self.runs),
            blank_runs=None if self.blank_runs is None else with_new_names(self.blank_runs),
            behaviour={new(name): frame for name, frame in self.behaviour.items()},
        )

    def _known(self, name: str) -> str:
        alike = [known for known in self.algorithms if _folded(known) == _folded(name)]
        if name not in self.algorithms and len(alike) != 1:
            raise unknown("algorithm in these results named", name, self.algorithms)
        return name if name in self.algorithms else alike[0]

    def ranges(self, rows: np.ndarray | slice = slice(None)) -> dict[str, tuple[float, float]]:
        """The least and greatest value of each feature that has any."""
        ends = zip(self.features, self.features.iloc[rows].min(), self.features.iloc[rows].max(), strict=True)
        return {name: (float(low), float(high)) for name, low, high in ends if low <= high}

    def blanks(self) -> dict[str, int]:
        """How many instances lack each feature that any does."""
        return {name: int(count) for name, count in self.features.isna().sum().items() if count}

    def ranked(self) -> list[str]:
        """The algorithms from best to worst on average, over the instances that all of them ran."""
        costs = self.costs.dropna()
        return list((costs if len(costs) else self.costs).mean().sort_values(kind="stable").index)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _positions(index: pd.Index, labels: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(labels)
    return index.get_indexer(np.asarray(distinct, dtype=object))[codes]


def exact_means(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """Sum decimals as whole numbers where that is exact, and otherwise in ascending order."""
    sizes = np.bincount(groups, minlength=count)
    largest_sum = np.abs(values).max(initial=0) * sizes.max(initial=0)
    with np.errstate(invalid="ignore"):
        if sizes.max(initial=0) <= 1:
            return np.bincount(groups, values, count) / sizes
        for scale in 10.0 ** np.arange(_MOST_DECIMALS + 1):
            if largest_sum * scale < LARGEST_EXACT_WHOLE and (np.rint(values * scale) / scale == values).all():
                return np.bincount(groups, np.rint(values * scale), count) / (sizes * scale)
        order = np.argsort(values)
        lowest = np.zeros(count)
        np.put(lowest, groups[order][::-1], values[order][::-1])
        return lowest + np.bincount(groups[order], (values - lowest[groups])[order], count) / sizes


def penalised(values: np.ndarray, failed: np.ndarray, measure: Measure) -> tuple[np.ndarray, np.ndarray]:
    """Values in which a failed run ranks below every other, and the failures, overruns included.

    Without a cutoff, a failure still costs at least the longest time that any run is recorded to have taken.
    """
    if measure.is_runtime and measure.cutoff:
        failed = failed | (values > measure.cutoff)
        return np.where(failed, measure.par * measure.cutoff, values), failed
    costs = (values * measure.sign)[~failed & np.isfinite(values)]
    if not len(costs):
        raise InputError("no run succeeded, so there is nothing to compare. Check the status and value columns.")
    if measure.is_runtime:
        penalty = values[np.isfinite(values)].max(initial=measure.par * (costs.max() or 1.0))
    else:
        margin = (np.ptp(costs) or 1.0) / _MARGINS_IN_RANGE
        penalty = measure.sign * (costs.max() + margin)
    return np.where(failed, penalty, values), failed

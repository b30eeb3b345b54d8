"""What a model of one pair is learned from: indicators in tiers, perhaps with the budget, and who won."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from whywins.base.errors import InputError
from whywins.base.rounding import significant
from whywins.causal.variables import BEHAVIOUR, BUDGET_NAME, INSTANCE, KNOB, OUTCOME_NAME, Variable, behaviour_name
from whywins.results.curves import Horizon
from whywins.results.dominance import PairedRuns, differences_repeat
from whywins.results.horizons import table_at
from whywins.results.run_times import RunTimes
from whywins.results.table import ResultsTable

_LEAST_UNDECIDED = 30  # instances, for opening behaviour to be tested at all
_RUNGS = 8
_WIDEST_LADDER = 1000  # the largest budget over the smallest; before that, runs have hardly begun


@dataclass(frozen=True, eq=False)
class Evidence:
    names: tuple[str, ...]
    tiers: tuple[str, ...]
    values: np.ndarray  # a row for each indicator and a column for each instance
    outcome: np.ndarray
    on_quality: np.ndarray
    groups: np.ndarray | None = None  # None where each instance stands alone
    lead: np.ndarray | None = None  # how much better the first algorithm's value is
    lead_is_ratio: bool = False  # and so a logarithm
    opening: Mapping[str, np.ndarray] = field(default_factory=dict)  # NaN where the runs were already decided
    symptoms: tuple[str, ...] = ()
    late: tuple[str, ...] = ()  # trajectories that could be measured only after the outcome was settled
    refuted: tuple[str, ...] = ()
    confirmed: tuple[str, ...] = ()
    differences_repeat: bool = False  # whether each instance keeps its better side on other seeds

    def __len__(self) -> int:
        return len(self.outcome)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.values[self.names.index(name)]

    def tier(self, name: str) -> str:
        return self.tiers[self.names.index(name)]

    def known(self, name: str) -> np.ndarray:
        """Where an indicator may be used. That opening behaviour is missing tells the outcome, so it is no evidence."""
        return ~np.isnan(self.opening[name]) if name in self.opening else np.ones(len(self), bool)

    def group_codes(self) -> np.ndarray:
        return np.arange(len(self)) if self.groups is None else self.groups

    def rows(self, chosen: np.ndarray) -> "Evidence":
        return replace(
            self,
            values=np.ascontiguousarray(self.values[:, chosen]),
            outcome=self.outcome[chosen],
            on_quality=self.on_quality[chosen],
            groups=None if self.groups is None else self.groups[chosen],
            lead=None if self.lead is None else self.lead[chosen],
            opening={name: values[chosen] for name, values in self.opening.items()},
        )

    def only(self, names: Sequence[str]) -> "Evidence":
        if tuple(names) == self.names:
            return self
        places = [self.names.index(name) for name in names]
        return replace(
            self,
            names=tuple(names),
            tiers=tuple(self.tiers[place] for place in places),
            values=self.values[places],
            opening={name: values for name, values in self.opening.items() if name in names},
        )

    def before_run(self) -> "Evidence":
        return self.only([name for name, tier in zip(self.names, self.tiers, strict=True) if tier != BEHAVIOUR])

    def unrefuted(self) -> "Evidence":
        return self.only([name for name in self.names if name not in self.refuted])

    def at_opening(self) -> "Evidence":
        """With opening behaviour in the place of whole-run behaviour, where there is any."""
        if not self.opening:
            return self
        rows = [self.opening.get(name, row) for name, row in zip(self.names, self.values, strict=True)]
        return replace(self, values=np.array(rows))

    def possible_causes(self) -> "Evidence":
        """What may enter the graph: nothing refuted, and no behaviour that restates the outcome."""

        def is_possible(name: str) -> bool:
            if name in self.confirmed:
                return True
            if name in self.opening:
                return self.known(name).sum() >= _LEAST_UNDECIDED
            return name not in self.symptoms and name not in self.late

        return self.only([name for name in self.unrefuted().names if is_possible(name)]).at_opening()


def lead_of(table: ResultsTable, a: str, b: str) -> np.ndarray:
    """How much better `a` is than `b` on each instance, in the measure's units. Of run times, the log speed-up."""
    if table.measure.is_runtime:
        return RunTimes.of(table).paired(a, b, PairedRuns.of(table, a, b).time.tolerance).expected_gaps()[0]
    costs = table.costs
    return (costs[b] - costs[a]).to_numpy()


def gather(table: ResultsTable, a: str, b: str) -> Evidence:
    """The behaviour of both algorithms is named as in `gtn[ta-multi]`."""
    columns = {name: (KNOB if name in table.knobs else INSTANCE, values) for name, values in table.features.items()}
    opening = {}
    for algorithm in (a, b):
        for indicator, values in table.behaviour.get(algorithm, {}).items():
            columns[behaviour_name(indicator, algorithm)] = BEHAVIOUR, values
        for indicator, values in table.opening.get(algorithm, {}).items():
            name = behaviour_name(indicator, algorithm)
            opening[name] = values.to_numpy(float)
            columns.setdefault(name, (BEHAVIOUR, np.nan))
    if OUTCOME_NAME in columns:
        raise InputError(f"A feature is named {OUTCOME_NAME!r}, as the model's outcome is. Rename the feature.")
    matrix = np.empty((len(columns), len(table)))
    for row, (_, values) in zip(matrix, columns.values(), strict=True):
        row[:] = values
    paired = PairedRuns.of(table, a, b)
    wins = paired.dominance
    return Evidence(
        names=tuple(columns),
        tiers=tuple(tier for tier, _ in columns.values()),
        values=matrix,
        outcome=wins.outcome,
        on_quality=wins.on_quality,
        groups=table.groups.codes if table.groups.are_shared else None,
        lead=lead_of(table, a, b),
        lead_is_ratio=table.measure.is_runtime,
        opening=opening,
        differences_repeat=differences_repeat(paired.cost),
    )


def budget_unit(table: ResultsTable) -> str:
    """Evaluations if every finished run counted them, and otherwise seconds."""
    if table.curves is None:
        raise InputError(
            "These results hold final values only, so the budget cannot be an indicator. "
            "Import a table with a row for each checkpoint."
        )
    finished = table.runs.loc[~table.runs["failed"], "curve"].to_numpy()
    return "seconds" if np.isnan(table.curves.last(table.curves.evaluations)[finished]).any() else "evaluations"


def budget_ladder(table: ResultsTable) -> np.ndarray:
    """Budgets evenly spaced on a log scale, from when most runs have an answer to the end of the longest."""
    unit = budget_unit(table)
    assert table.curves is not None
    efforts = table.curves.effort(unit)
    numbers = table.runs["curve"].to_numpy()
    numbers = numbers[np.diff(table.curves.starts)[numbers] > 0]
    largest = np.nanmax(table.curves.last(efforts)[numbers], initial=0)
    if not largest:
        raise InputError(f"No run has spent any {unit}, so the budget cannot be an indicator. Leave it out.")
    smallest = max(np.nanmedian(efforts[table.curves.starts[numbers]]), largest / _WIDEST_LADDER)
    rounded = [significant(budget, 2) for budget in np.geomspace(smallest, largest, _RUNGS)[:-1]]
    return np.unique(np.minimum([*rounded, largest], largest))


def gather_over_budgets(table: ResultsTable, a: str, b: str, ladder: np.ndarray, seed: int) -> Evidence:
    """Budgets are dealt at random, and evenly within each group. Behaviour is left out, as it comes from later."""
    if BUDGET_NAME in table.features:
        raise InputError(f"A feature is named {BUDGET_NAME!r}, as the indicator to be added is. Rename the feature.")
    order = np.random.default_rng(seed).permutation(len(table))
    if table.groups.are_shared:
        order = order[np.argsort(table.groups.codes[order], kind="stable")]
    rung = np.argsort(order) % len(ladder)
    table = replace(
        table,
        features=table.features.assign(**{BUDGET_NAME: ladder[rung]}),
        knobs=(*table.knobs, BUDGET_NAME),
        behaviour={},
        opening={},
    )
    unit = budget_unit(table)
    evidence = gather(table, a, b)
    for number, budget in enumerate(ladder.tolist()):
        then = gather(table_at(table, Horizon(**{unit: budget})), a, b)
        assert then.lead is not None and evidence.lead is not None
        evidence = replace(
            evidence,
            outcome=np.where(rung == number, then.outcome, evidence.outcome),
            on_quality=np.where(rung == number, then.on_quality, evidence.on_quality),
            lead=np.where(rung == number, then.lead, evidence.lead),
        )
    return evidence


@dataclass(frozen=True, eq=False)
class Levels:
    """Each array has a row for each variable, the outcome last, and a column for each instance."""

    values: np.ndarray
    levels: np.ndarray
    known: np.ndarray
    groups: np.ndarray | None

    def __len__(self) -> int:
        return self.levels.shape[1]

    def rows(self, chosen: np.ndarray) -> "Levels":
        groups = None if self.groups is None else self.groups[chosen]
        return Levels(self.values[:, chosen], self.levels[:, chosen], self.known[:, chosen], groups)


def sample_of(evidence: Evidence, variables: Sequence[Variable], outcome: np.ndarray, seed: int) -> Levels:
    """Unknown opening behaviour is drawn from the known, so that conditioning on it does not tell what was decided.

    The drawn values never test the behaviour itself, and are never counted in a probability table.
    """
    rng = np.random.default_rng([seed, 1])
    values = np.array([evidence[variable.name] for variable in variables])
    known = np.array([evidence.known(variable.name) for variable in variables])
    for row, is_known in zip(values, known, strict=True):
        if is_known.any():
            row[~is_known] = rng.choice(row[is_known], np.count_nonzero(~is_known))
    levels = [variable.levels(row) for variable, row in zip(variables, values, strict=True)]
    return Levels(
        values=np.vstack([values, outcome]),
        levels=np.array([*levels, outcome], np.uint8),
        known=np.vstack([known, np.ones(len(outcome), bool)]),
        groups=evidence.groups,
    )

"""The budget as one more indicator. Each instance is read at one budget, so that it counts once."""

from dataclasses import replace

import numpy as np

from whywins.base.errors import InputError
from whywins.causal.evidence import Evidence, gather
from whywins.causal.variables import BUDGET_NAME
from whywins.results.curves import Horizon
from whywins.results.horizons import table_at
from whywins.results.table import ResultsTable

_RUNGS = 8
_WIDEST_LADDER = 1000  # the largest budget over the smallest; before that, runs have hardly begun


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
    rounded = [float(f"{budget:.2g}") for budget in np.geomspace(smallest, largest, _RUNGS)[:-1]]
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

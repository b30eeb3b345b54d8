"""A results table as it stood when the runs had spent a given effort."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from whywins.base.errors import InputError
from whywins.results.curves import Curves, Horizon
from whywins.results.table import ResultsTable

FAILURE_MARGIN = 0.1  # how far a run with no answer falls behind the worst answer, as a share of its size


def table_at(table: ResultsTable, horizon: Horizon) -> ResultsTable:
    """Each run's best value by then. A run with no answer yet has failed, and later behaviour is unknown."""
    if not horizon.is_limited:
        return table
    whole = _usable_curves(table, horizon)
    early = whole.until(horizon)
    horizon = Horizon(min(horizon.evaluations, table.horizon.evaluations), min(horizon.seconds, table.horizon.seconds))
    numbers = table.runs["curve"].to_numpy()
    was_cut = (np.diff(early.starts) < np.diff(whole.starts))[numbers]
    values = np.where(was_cut, early.last(early.values)[numbers], table.runs["value"])
    failed = np.where(was_cut, np.isnan(values), table.runs["failed"])
    runs = table.runs.assign(value=with_failures(table, values, failed), failed=failed)
    spent = _efforts_spent(whole, horizon)
    if "time" in runs:
        in_seconds = np.isnan(whole.evaluations).all()
        runs["time"] = np.where(was_cut, spent["seconds" if in_seconds else "evaluations"][numbers], runs["time"])
    if "seconds" in runs:
        runs["seconds"] = np.where(was_cut, spent["seconds"][numbers], runs["seconds"])
    # These describe a run's last answer, which is known only at its end.
    runs = runs.drop(columns=[name for name in runs if name in ("fitness", "quality") or name.startswith("behaviour ")])
    unfinished = table.means(was_cut.astype(float)) > 0
    behaviour = {name: frame.mask(unfinished[name], axis=0) for name, frame in table.behaviour.items()}
    return replace(table, runs=runs, curves=early, behaviour=behaviour, opening={}, horizon=horizon)


def with_failures(table: ResultsTable, values: np.ndarray, failed: np.ndarray) -> np.ndarray:
    """The runs' values, with each failure ranked below every answer on its own instance."""
    if not failed.any():
        return values
    costs = pd.Series(np.where(failed, np.nan, values * table.measure.sign))
    by_instance = costs.groupby(table.run_rows)
    worst = by_instance.transform("max")
    size = np.maximum(worst.abs(), worst - by_instance.transform("min"))
    penalties = worst + FAILURE_MARGIN * size.where(size > 0, 1.0)
    penalties = penalties.fillna(np.nan_to_num(costs.max()))  # where every run failed, they tie whatever the value
    failure_values = penalties.to_numpy() * table.measure.sign
    if "failure_value" in table.instances:
        declared = table.instances["failure_value"].to_numpy(float)[table.run_rows]
        failure_values = np.where(np.isnan(declared), failure_values, declared)
    return np.where(failed, failure_values, values)


def _usable_curves(table: ResultsTable, horizon: Horizon) -> Curves:
    curves = table.curves
    if curves is None:
        raise InputError(
            "These results hold final values only, so --budget and --seconds do not apply. "
            "Import a table with a row for each checkpoint."
        )
    limits = {"evaluations": horizon.evaluations, "seconds": horizon.seconds}
    finished = table.runs[~table.runs["failed"]]
    for unit, limit in limits.items():
        unmeasured = np.isnan(curves.last(curves.effort(unit)))[finished["curve"].to_numpy()]
        if limit < math.inf and unmeasured.any():
            name = finished["algorithm"].iloc[unmeasured.argmax()]
            other = "--seconds" if unit == "evaluations" else "--budget"
            raise InputError(f"The runs of {name} have no count of {unit} to read them at. Try {other}.")
    return curves


def _efforts_spent(curves: Curves, horizon: Horizon) -> dict[str, np.ndarray]:
    """What a run that is cut short has spent: the limit itself, and the same share of the other effort."""
    evaluations = curves.last(curves.evaluations)
    seconds = curves.last(curves.seconds)
    with np.errstate(divide="ignore", invalid="ignore"):
        by_evaluations = horizon.evaluations / evaluations
        by_seconds = horizon.seconds / seconds
        share = np.fmin(by_evaluations, by_seconds)
        return {
            "evaluations": np.where(share == by_evaluations, horizon.evaluations, share * evaluations),
            "seconds": np.where(share == by_seconds, horizon.seconds, share * seconds),
        }

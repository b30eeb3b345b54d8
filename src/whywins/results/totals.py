"""Each algorithm's totals: over all instances, by family, and on each instance."""

import numpy as np
import pandas as pd

from whywins.base.rounding import ROUNDING
from whywins.results.run_times import capped_times
from whywins.results.table import ResultsTable

SHIFT = 1.0  # of a shifted geometric mean, in the measure's unit: a second, so that shorter runs count for little


def totals(table: ResultsTable) -> dict[str, dict[str, float]]:
    """Sums over instances of the mean over runs, so that repetitions do not inflate them."""
    failures = table.runs.groupby("algorithm", observed=True)["failed"].sum()
    columns = {"mean": table.values.mean(), "failed_runs": failures}
    if table.measure.is_runtime:
        scores = _time_scores(table, np.zeros(len(table)))
        columns |= {key: scores[key].droplevel(0) for key in ("solved", "shifted_geometric_mean")}
    if "bound" in table.instances and table.instances["bound"].notna().any():
        bounds = table.instances["bound"]
        excess = (table.values.sub(bounds, axis=0) * table.measure.sign).sum()
        columns["optimal"] = optimal_shares(table).sum()
        columns[table.measure.excess] = excess
        columns[f"{table.measure.excess}_share"] = excess / (bounds.abs().sum() or np.nan)
    if "fitness" in table.runs:
        columns["best_fitness"] = best_fitness(table).mean()
    if table.measure.time == "evaluations":
        columns["evaluations"] = table.means("time").sum(min_count=len(table))
    elif "evaluations" in table.runs:
        columns["evaluations"] = table.means("evaluations").sum(min_count=len(table))
    if table.measure.time and "seconds" not in table.runs:
        columns["mean_time"] = table.means("time").mean()
    if "seconds" in table.runs:
        columns["cpu_seconds"] = table.means("seconds").sum()
    return {name: {key: whole(column[name]) for key, column in columns.items()} for name in table.algorithms}


def family_totals(table: ResultsTable) -> pd.DataFrame:
    """Of run times: a row for each family and algorithm, and then for all instances."""
    families = table.instances["family"].to_numpy()
    partitions = [families] if len(set(families)) > 1 else []
    partitions.append(np.full(len(table), "all instances"))
    return pd.concat([_time_scores(table, names) for names in partitions]).reset_index()


def _time_scores(table: ResultsTable, families: np.ndarray) -> pd.DataFrame:
    """`mean` is PAR-k. The shifted geometric mean (Achterberg, 2007) takes an unsolved run at the limit."""
    shifted_logs = table.means(np.log(capped_times(table) + SHIFT))
    scores = {
        "instances": table.values.groupby(families).count(),
        "solved": (1 - table.means("failed")).groupby(families).sum(),
        "mean": table.values.groupby(families).mean(),
        "shifted_geometric_mean": np.exp(shifted_logs.groupby(families).mean()) - SHIFT,
    }
    index = pd.MultiIndex.from_product([scores["mean"].index, table.algorithms], names=["family", "algorithm"])
    return pd.DataFrame({key: score.to_numpy().ravel() for key, score in scores.items()}, index)


def instance_totals(table: ResultsTable) -> pd.DataFrame:
    """Of quality: a row for each instance and algorithm, from the runs that gave an answer.

    The best known is the best of any run, or the optimum if one is given. `gap` is how far the mean is behind it,
    as a share of it.
    """
    sign = table.measure.sign
    costs = np.where(table.runs["failed"], np.nan, sign * table.runs["value"].to_numpy(float))
    by_cell = pd.Series(costs).groupby([table.run_rows, table.runs["algorithm"].to_numpy()])
    cells = {"index": range(len(table)), "columns": table.algorithms}
    best = by_cell.min().unstack().reindex(**cells).to_numpy()
    mean = table.means(costs).to_numpy()
    marks = table.instances.reindex(columns=["bound", "proven", "stated"])
    optimum = sign * marks["bound"].where(marks[["proven", "stated"]].eq(True).any(axis=1)).to_numpy(float)
    known = np.fmin(np.fmin.reduce(best, axis=1), optimum)[:, None]
    behind = np.maximum(mean - known, 0.0)
    gap = np.where(behind == 0, 0.0, behind / np.where(known == 0, np.nan, np.abs(known)))
    count = len(table.algorithms)
    return pd.DataFrame(
        {
            "instance": np.repeat(table.instances["name"].to_numpy(), count),
            "best_known": np.repeat(sign * known, count),
            "algorithm": np.tile(table.algorithms, len(table)),
            "best": sign * best.ravel(),
            "mean": sign * mean.ravel(),
            "gap": gap.ravel(),
            "failed_runs": by_cell.size().sub(by_cell.count()).unstack().reindex(**cells).to_numpy().ravel(),
        }
    )


def optimal_shares(table: ResultsTable) -> pd.DataFrame:
    """The share of each algorithm's runs that meet each instance's optimum or bound. It is 0 without a bound."""
    bounds = table.instances["bound"].to_numpy(float)[table.run_rows]
    values = table.runs["value"].to_numpy(float)
    is_whole = (values == np.rint(values)) & (bounds == np.rint(bounds))
    rounding = np.where(is_whole, 0.0, ROUNDING * np.where(bounds == 0, 1.0, np.abs(bounds)))
    meets = ((values - bounds) * table.measure.sign <= rounding) & ~table.runs["failed"].to_numpy(bool)
    return table.means(meets.astype(float))


def best_fitness(table: ResultsTable) -> pd.DataFrame:
    """Whether each algorithm has the highest mean fitness of those in the table, ties included."""
    fitness = table.means("fitness")
    return fitness.eq(fitness.max(axis=1), axis=0)


def whole(number: float) -> int | float:
    return int(number) if float(number).is_integer() else float(number)

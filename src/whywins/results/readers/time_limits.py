"""The time limits that a table shows without stating them."""

import numpy as np
import pandas as pd

from whywins.base.rounding import significant
from whywins.results.readers.options import Answer, Names, Question
from whywins.results.readers.sources import named_algorithms
from whywins.results.readers.statuses import Ending

OVERRUN = 1.01  # a solver that is stopped at the cutoff takes a moment to hand over its answer
_JITTER = 0.05  # of a time limit, among the times that are logged for the runs that it stopped
_LEAST_IN_PILE = 5  # failures at one time; fewer may agree by chance
_STOPS_FOR_A_SLIP = 10  # a limit still holds if one run finishes later for every so many that it stopped


def is_at_limit(times: np.ndarray, cutoff: float | None) -> np.ndarray:
    """Without a stated cutoff, a limit shows as a longest time that several runs share."""
    if cutoff:
        return OVERRUN * times >= cutoff
    longest = times[np.isfinite(times)].max(initial=0)
    is_longest = (OVERRUN * times >= longest) & (times > 0)
    return np.isposinf(times) | (is_longest & (is_longest.sum() > 1))


def require_one_limit(runs: pd.DataFrame, gives_up: Names) -> None:
    """An algorithm that was stopped while others ran on would pass for slower than it is.

    A run's `value` is the time at which it finished or was stopped.
    """
    exempt = named_algorithms(gives_up, list(runs["algorithm"].unique()))
    finished = runs["value"].mask(runs["failed"])
    runs = runs.assign(last_finish=finished.groupby(runs["instance"]).transform("max"))
    by_algorithm = {str(name): own for name, own in runs.groupby("algorithm") if name not in exempt}
    limits = {name: _own_limit(own) for name, own in by_algorithm.items()}
    if sooner := [name for name, limit in limits.items() if _is_outlasted(by_algorithm[name], limit)]:
        name = min(sooner, key=limits.__getitem__)
        doubt = f"{name} stops unfinished at {limits[name]:g}, but other runs finish as late as {finished.max():g}."
        answers: dict[str, Answer] = {
            "if that was its time limit, to hold them all to it": {"cutoff": limits[name]},
            "if it stops by its own choice": {"gives_up": [name]},
        }
        raise Question(doubt, answers)


def _is_outlasted(runs: pd.DataFrame, limit: float) -> bool:
    """Runs are compared on the same instance, so limits that grow with the instance are not taken for unequal."""
    stopped = runs[runs["failed"]]
    allowed = np.maximum(stopped["value"].fillna(limit), limit)
    return bool((stopped["last_finish"] > (1 + _JITTER) * allowed).any())


def _own_limit(runs: pd.DataFrame) -> float:
    """The usual time of an algorithm's stopped runs, if it hardly ever finishes later. Otherwise NaN."""
    finishes = runs.loc[~runs["failed"], "value"]
    failures = runs[runs["failed"] & np.isfinite(runs["value"]) & (runs["value"] > 0)]
    stops = failures.loc[failures["ending"] & Ending.TIMEOUT.value > 0, "value"]
    if stops.empty:
        stops = _pile(failures["value"], finishes.max())
    limit = stops.median()
    slips = (finishes > (1 + _JITTER) * limit).sum()
    is_limit = len(stops) > max(_STOPS_FOR_A_SLIP * slips, 1)
    return significant(limit, 4) if is_limit else np.nan


def _pile(failures: pd.Series, last_finish: float) -> pd.Series:
    """The late failures that share a time, if most do. Early ones are crashes, which say nothing of a limit."""
    late = failures[failures > last_finish / 2]
    alike = late[np.isclose(late, late.median(), rtol=_JITTER)]
    is_pile = len(alike) >= _LEAST_IN_PILE and 2 * len(alike) > len(late)
    return alike if is_pile else alike.iloc[:0]

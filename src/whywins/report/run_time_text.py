"""Speed-ups in words and in a table: bounds, the split into steps, and what became of unfinished runs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from whywins.base.findings import counted
from whywins.report.gap_text import amount_text
from whywins.results.pairs import Pair, StepSplit
from whywins.results.run_times import crashed
from whywins.results.scale import Gap
from whywins.results.table import ResultsTable


def bound_sentence(gap: Gap, a: str, b: str) -> str:
    """For a speed-up of which only a bound is known."""
    if not gap.is_clear:
        return f"Neither {a} nor {b} is clearly faster, and too few runs finished to bound the difference."
    faster, slower = (a, b) if gap.mean > 0 else (b, a)
    least = amount_text(min(map(abs, gap.interval)), gap.scale)
    return (
        f"{faster} is faster than {slower} in {gap.scale.measure}, by at least {least}. "
        "Too many runs timed out to say how much more."
    )


def steps_sentence(steps: StepSplit, a: str, b: str) -> str:
    """Neither part is called faster, since a step of one solver need not be the work of a step of the other."""
    name = steps.count.scale.measure
    count = f"Neither {a} nor {b} clearly needs fewer {name}"
    if steps.count.is_clear:
        count = f"{a if steps.count.mean > 0 else b} needs fewer {name}, by {_amount(steps.count)}"
    if not steps.cost.is_clear:
        return f"{count}. Each takes about as long for both."
    return f"{count}. Each takes less time for {a if steps.cost.mean > 0 else b}, by {_amount(steps.cost)}."


def _amount(gap: Gap) -> str:
    return amount_text(gap.mean, gap.scale, gap.interval)


def censoring_sentence(table: ResultsTable) -> str:
    crashes = int(crashed(table).sum())
    timeouts = int(table.runs["failed"].sum()) - crashes
    parts = ["A speed-up is a ratio of geometric means."]
    if timeouts:
        parts.append(f"It takes {counted(timeouts, 'timeout')} as longer than the limit by an unknown amount.")
    if crashes:
        parts.append(f"It leaves out {counted(crashes, 'run')} that crashed or ran out of memory.")
    return " ".join(parts)


def speed_up_frame(pairs: Sequence[Pair], is_sample: bool) -> pd.DataFrame:
    """Ratios of b's over a's. A bound has no estimate, and an interval that is open at one end or both."""
    rows = []
    for pair in pairs:
        row = {"group": pair.group, "a": pair.a, "b": pair.b, **_ratios("speed-up of a", "95%", pair.time, is_sample)}
        if is_sample:
            row["p"] = pair.time.p_value
        if pair.steps:
            row |= _ratios("from fewer steps", "steps", pair.steps.count, is_sample)
            row |= _ratios("from cheaper steps", "cost", pair.steps.cost, is_sample)
        rows.append(row)
    return pd.DataFrame(rows).dropna(axis=1, how="all")


def _ratios(heading: str, stem: str, gap: Gap, is_sample: bool) -> dict[str, object]:
    with np.errstate(over="ignore"):
        ratio, low, high = np.exp([np.nan if gap.is_bound else gap.mean, *gap.interval]).tolist()
    return {heading: ratio, f"{stem} low": low, f"{stem} high": high} if is_sample else {heading: ratio}

"""What a reader must know beside any conclusion from a table."""

from dataclasses import dataclass

from whywins.base.errors import listing
from whywins.base.findings import counted
from whywins.base.provenance import Provenance
from whywins.results.run_times import capped_times, crashed
from whywins.results.table import ResultsTable

CUT_OFF = "Cutting a run off is not the same as giving it a schedule of that length."
_SEARCHED = (
    "Searched instances show what can happen, and not how often. Every figure describes these instances "
    "alone, and the knobs of searched ones were chosen, not drawn at random."
)
_MOST_NAMED = 5


@dataclass(frozen=True)
class _BoundCounts:
    """Of the instances that have a bound."""

    unproven: int
    stated: int  # of those, the ones whose bound is given as the optimum

    @property
    def against(self) -> str:
        if self.unproven > self.stated:
            return "bound"
        return "stated optimum" if self.stated else "optimum"


def _bound_counts(table: ResultsTable) -> _BoundCounts | None:
    instances = table.instances
    if "bound" not in instances or instances["bound"].isna().all():
        return None
    marks = instances.reindex(columns=["proven", "stated"])[instances["bound"].notna()].eq(True)
    is_unproven = ~marks["proven"]
    return _BoundCounts(unproven=int(is_unproven.sum()), stated=int((marks["stated"] & is_unproven).sum()))


def bound_facts(table: ResultsTable) -> dict[str, str | int]:
    """For JSON: whether excess is against a proven `optimum`, a `stated optimum` or a `bound`, whichever is weakest."""
    if (bounds := _bound_counts(table)) is None:
        return {}
    return {"against": bounds.against, "unproven": bounds.unproven, "stated": bounds.stated}


def _bound_caveats(table: ResultsTable, provable: bool) -> list[str]:
    if (bounds := _bound_counts(table)) is None:
        return []
    counts = f"optimal counts and {table.measure.excess.replace('_', ' ')}"
    lines = []
    if open_instances := bounds.unproven - bounds.stated:
        bound = "an upper bound" if table.measure.maximise else "a lower bound"
        remedy = " `whywins prove` may close the gap." if provable else ""
        lines.append(
            f"The optimum of {counted(open_instances, 'instance')} is not known, so {counts} "
            f"there are against {bound}.{remedy}"
        )
    if bounds.stated:
        lines.append(f"The optimum of {counted(bounds.stated, 'instance')} is as stated, and was not proven here.")
    if unbounded := int(table.instances["bound"].isna().sum()):
        lines.append(f"The {counts} leave out {counted(unbounded, 'instance')} with no bound.")
    return lines


def blank_runs_caveat(table: ResultsTable) -> list[str]:
    if table.blank_runs is None or table.blank_runs.empty:
        return []
    counts = table.blank_runs["algorithm"].value_counts()
    owners = listing((f"{count:,} of {name}" for name, count in counts.items()), _MOST_NAMED)
    return [
        f"The results leave {counted(len(table.blank_runs), 'run')} blank ({owners}), and no mean counts a blank run. "
        "If blank means failed, import again with `--failed-value blank`."
    ]


def speed_up_caveat(table: ResultsTable) -> list[str]:
    """What a ratio of run times rests on."""
    if not table.measure.is_runtime:
        return []
    crashes = int(crashed(table).sum())
    timeouts = int(table.runs["failed"].sum()) - crashes
    parts = ["A speed-up is a ratio of geometric means."]
    if timeouts:
        parts.append(
            f"It takes {counted(timeouts, 'timeout')} as longer than the limit, and assumes that times beyond the "
            "limit follow the pattern of those below it, unless it is given only as a bound."
        )
    if crashes:
        parts.append(f"It leaves out {counted(crashes, 'run')} that crashed or ran out of memory.")
    if zeros := int((capped_times(table) == 0).sum()):
        parts.append(f"It may be understated, since {counted(zeros, 'run')} took too little time to measure.")
    if timeouts or crashes:
        parts.append("A win on quality is one where the other algorithm failed more often.")
    return [" ".join(parts)]


def search_warning(provenance: Provenance) -> list[str]:
    """It stands before any count of wins."""
    if not provenance.searched:
        return []
    return [f"A search picked {provenance.searched:,} of these instances for who wins on them, so they are no sample."]


def caveats(table: ResultsTable, provenance: Provenance, counts_excess: bool = True) -> list[str]:
    """Sentences on the horizon, bounds, failures and instances left out."""
    lines = [*provenance.cautions, *([_SEARCHED] if provenance.searched else [])]
    if provenance.searched and table.features.columns.empty:
        lines.append("Edited and mutated instances have no knobs. To describe them, give the problem `features`.")
    if table.horizon.is_limited:
        lines.append(f"Each run is read as it stood at {table.horizon}. {CUT_OFF}")
    if counts_excess:
        lines += _bound_caveats(table, provenance.provable)
    if failed := int(table.runs["failed"].sum()):
        what = "had no answer by then, or failed" if table.horizon.is_limited else "failed or timed out"
        totals = "Means" if table.measure.is_runtime else "Means and gaps"
        penalty = f"{totals} count it at a penalty value, which is no measured result."
        lines.append(f"{counted(failed, 'run')} {what}. Such a run ranks below every finished one. {penalty}")
    lines += blank_runs_caveat(table)
    if left_out := provenance.left_out:
        lines.append(f"{counted(left_out, 'instance')} had no run of some algorithm and took no part.")
    return lines

"""What a reader must know beside any conclusion from a table."""

from typing import Any

from whywins.base.errors import listing
from whywins.base.findings import counted
from whywins.base.provenance import Provenance
from whywins.results.table import ResultsTable

CUT_OFF = "Cutting a run off is not the same as giving it a schedule of that length."


def bound_facts(table: ResultsTable) -> dict[str, Any]:
    """What excess is counted against: a proven `optimum`, a `stated optimum` or a `bound`, whichever is weakest."""
    instances = table.instances
    if "bound" not in instances or instances["bound"].isna().all():
        return {}
    marks = instances.reindex(columns=["proven", "stated"])[instances["bound"].notna()].eq(True)
    unproven = int((~marks["proven"]).sum())
    stated = int((marks["stated"] & ~marks["proven"]).sum())
    against = "bound" if unproven > stated else "stated optimum" if stated else "optimum"
    return {"against": against, "unproven": unproven, "stated": stated}


def _bound_caveats(table: ResultsTable, provable: bool) -> list[str]:
    facts = bound_facts(table)
    if not facts:
        return []
    counts = f"optimal counts and {table.measure.excess.replace('_', ' ')}"
    lines = []
    if open_instances := facts["unproven"] - facts["stated"]:
        bound = "an upper bound" if table.measure.maximise else "a lower bound"
        remedy = " `whywins prove` may close the gap." if provable else ""
        lines.append(
            f"The optimum of {counted(open_instances, 'instance')} is not known, so {counts} "
            f"there are against {bound}.{remedy}"
        )
    if facts["stated"]:
        lines.append(f"The optimum of {counted(facts['stated'], 'instance')} is as stated, and was not proven here.")
    if unbounded := int(table.instances["bound"].isna().sum()):
        lines.append(f"The {counts} leave out {counted(unbounded, 'instance')} with no bound.")
    return lines


def blank_runs_caveat(table: ResultsTable) -> list[str]:
    if table.blank_runs is None or table.blank_runs.empty:
        return []
    counts = table.blank_runs["algorithm"].value_counts()
    owners = listing((f"{count:,} of {name}" for name, count in counts.items()), 5)
    return [
        f"The results leave {counted(len(table.blank_runs), 'run')} blank ({owners}), and no mean counts a blank run. "
        "If blank means failed, import again with `--failed-value blank`."
    ]


def caveats(table: ResultsTable, provenance: Provenance, counts_excess: bool = True) -> list[str]:
    """Sentences on the horizon, bounds, failures and instances left out."""
    lines = list(provenance.cautions)
    if table.horizon.is_limited:
        lines.append(f"Each run is read as it stood at {table.horizon}. {CUT_OFF}")
    if counts_excess:
        lines += _bound_caveats(table, provenance.provable)
    if failed := int(table.runs["failed"].sum()):
        what = "had no answer by then, or failed" if table.horizon.is_limited else "failed or timed out"
        lines.append(f"{counted(failed, 'run')} {what}. Such a run ranks below every finished one.")
    lines += blank_runs_caveat(table)
    if left_out := provenance.left_out:
        lines.append(f"{counted(left_out, 'instance')} had no run of some algorithm and took no part.")
    return lines

"""What a reader must know beside any conclusion from a table."""

from collections.abc import Mapping
from typing import Any

from whywins.base.errors import listing
from whywins.base.findings import counted
from whywins.results.table import ResultsTable


def bound_facts(table: ResultsTable) -> dict[str, Any]:
    if "proven" not in table.instances:
        return {}
    unproven = int((~table.instances["proven"]).sum())
    return {"against": "bound" if unproven else "optimum", "unproven": unproven}


def blank_runs_caveat(table: ResultsTable) -> list[str]:
    if table.blank_runs is None or table.blank_runs.empty:
        return []
    counts = table.blank_runs["algorithm"].value_counts()
    owners = listing((f"{count:,} of {name}" for name, count in counts.items()), 5)
    return [
        f"The results leave {counted(len(table.blank_runs), 'run')} blank ({owners}), and no mean counts a blank run. "
        "If blank means failed, import again with `--failed-value blank`."
    ]


def caveats(table: ResultsTable, provenance: Mapping[str, Any], counts_excess: bool = True) -> list[str]:
    lines = list(provenance.get("cautions", []))
    if counts_excess and (unproven := bound_facts(table).get("unproven")):
        lines.append(
            f"The optimum of {counted(unproven, 'instance')} is not known, so optimal counts and extra bins "
            "there are against a lower bound. `whywins prove` may close the gap."
        )
    if failed := int(table.runs["failed"].sum()):
        lines.append(f"{counted(failed, 'run')} failed or timed out. A failed run ranks below every finished one.")
    lines += blank_runs_caveat(table)
    if left_out := provenance.get("left_out"):
        lines.append(f"{counted(left_out, 'instance')} had no run of some algorithm and took no part.")
    return lines

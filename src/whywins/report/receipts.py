"""The sentences, tables and JSON of receipts. Quick commands print these, so only some load pandas."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from functools import singledispatch
from typing import TYPE_CHECKING, Any

from whywins.base.documents import plain
from whywins.base.errors import listing
from whywins.base.findings import WHO, Account, counted
from whywins.results.receipts import (
    ASIDE,
    Added,
    Contents,
    Demonstrated,
    Executed,
    Exported,
    Fetched,
    Imported,
    Merged,
    Proven,
    Receipt,
    Studied,
    Trusted,
)

if TYPE_CHECKING:
    import pandas as pd

_FAILURES_SHOWN = 3
_FEW_NAMES = 5
_MOST_NAMES = 30
_ALL_NAMES = 100
_MOST_IN_A_CELL = 6
_UNUSED_ROLES = {
    "outcome": "outcome (known only after a run, so no feature)",
    "setting": "setting (not used)",
    "label": "label (not used)",
}


def account(receipt: Receipt) -> Account:
    return Account({WHO: list(_lines(receipt))})


def tables(receipt: Receipt) -> dict[str, "pd.DataFrame"]:
    if not isinstance(receipt, Contents):
        return {}
    import pandas as pd

    collections = [
        row | {key: listing(row[key], _MOST_IN_A_CELL) for key in ("families", "algorithms") if key in row}
        for row in receipt.collections
    ]
    found = {"Collections": collections, "Runs": receipt.algorithms}
    return {title: pd.DataFrame(rows) for title, rows in found.items() if rows}


brief_tables = tables


def document(receipt: Any) -> dict[str, Any]:
    return plain({part.name: getattr(receipt, part.name) for part in fields(receipt) if part.metadata != ASIDE})


@singledispatch
def _lines(receipt: Receipt) -> Iterator[str]:
    raise NotImplementedError(type(receipt).__name__)


@_lines.register
def _added(receipt: Added) -> Iterator[str]:
    line = f"{receipt.collection}: {counted(receipt.instances, 'instance')}, {receipt.added:,} of them new to it."
    if receipt.instances < receipt.read:
        line += f" {receipt.read - receipt.instances:,} more had the same content as another."
    if receipt.optima:
        line += f" The optimum of {receipt.optima:,} is stated."
    yield line
    if receipt.replaced:
        yield f"Replaced: {listing(receipt.replaced, _FEW_NAMES)}."
    if receipt.renamed:
        yield (
            f"The collection already had other content named {listing(receipt.renamed, _FEW_NAMES)}. That was kept, "
            f"and the new is named {listing(receipt.renamed.values(), _FEW_NAMES)}. --replace replaces it instead."
        )
    if receipt.in_another_form:
        yield (
            f"The collection already had the content of {listing(receipt.in_another_form, _FEW_NAMES)} in another "
            "order or unit, or with other labels, and kept that. --replace replaces it, and another collection can "
            "hold both."
        )
    if receipt.read < receipt.wanted:
        yield f"{receipt.wanted:,} were asked for, but the generator repeats itself. Does it use `rng`?"


@_lines.register
def _fetched(receipt: Fetched) -> Iterator[str]:
    yield from _added(receipt)
    yield "classic-1370 holds those of Sim, Hart and Paechter, and classic-245 the rest."


@_lines.register
def _imported(receipt: Imported) -> Iterator[str]:
    from whywins.results.caveats import blank_runs_caveat

    time = receipt.table.measure.time
    yield (
        f"{receipt.collection}: {counted(receipt.instances, 'instance')}, "
        f"{counted(len(receipt.algorithms), 'algorithm')} and {counted(receipt.features, 'feature')}. "
        f"The measure is {receipt.measure}; {'higher' if receipt.maximise else 'lower'} is better"
        + (f", and {time} breaks ties." if time else ".")
    )
    yield f"Algorithms: {listing(receipt.algorithms, _MOST_NAMES)}."
    yield from _role_lines("Columns", receipt.columns)
    yield from _role_lines("Columns of the features file", receipt.feature_columns)
    yield (
        f"{counted(receipt.runs, 'run')}{' with curves' if receipt.curves else ''}, of which {receipt.failed:,} "
        f"failed; {receipt.blank:,} blank. "
        f"{counted(receipt.missing, 'result')} {'is' if receipt.missing == 1 else 'are'} missing."
    )
    yield from blank_runs_caveat(receipt.table)
    if receipt.replaced:
        yield f"These replace the other results that {receipt.collection} held."


def _role_lines(title: str, roles: Mapping[str, str]) -> list[str]:
    from whywins.results.readers.roles import Role

    by_role = {role: [heading for heading in roles if roles[heading] == role] for role in Role}
    lines = [f"  {_UNUSED_ROLES.get(role, role)}: {listing(own, _MOST_NAMES)}" for role, own in by_role.items() if own]
    return [f"{title}:", *lines] if lines else []


@_lines.register
def _executed(receipt: Executed) -> Iterator[str]:
    yield f"Executed {counted(receipt.executed, 'run')} and reused {receipt.reused:,}."
    if receipt.failed:
        earlier = f", {receipt.failed_earlier:,} of them in an earlier command" if receipt.failed_earlier else ""
        yield f"{counted(receipt.failed, 'run')} failed{earlier}. --retry-failed tries them again. The first:"
        yield from receipt.failures[:_FAILURES_SHOWN]


@_lines.register
def _proven(receipt: Proven) -> Iterator[str]:
    others = " The others count against a stated optimum, if they have one, or a lower bound." if receipt.open else ""
    yield f"The optimum of {receipt.proven:,} of {counted(receipt.instances, 'instance')} is proven.{others}"
    if receipt.wrong:
        yield f"The stated optimum of {listing(receipt.wrong, _FEW_NAMES)} is wrong, and is no longer used."


@_lines.register
def _exported(receipt: Exported) -> Iterator[str]:
    yield f"Wrote {counted(len(receipt.files), 'file')} in {receipt.folder}."


@_lines.register
def _merged(receipt: Merged) -> Iterator[str]:
    yield f"Merged {counted(receipt.stores, 'store')}, which added {counted(receipt.runs_added, 'run')}."


@_lines.register
def _trusted(receipt: Trusted) -> Iterator[str]:
    files = listing(receipt.files, _FEW_NAMES)
    yield f"Saved models and stores may now run {receipt.trusted}, while these stay as they are: {files}."


@_lines.register
def _contents(receipt: Contents) -> Iterator[str]:
    runs = sum(algorithm["runs"] for algorithm in receipt.algorithms)
    yield f"The store holds {counted(len(receipt.collections), 'collection')} and {counted(runs, 'run')}."
    if receipt.derived:
        yield f"Derived algorithms: {listing(receipt.derived, _ALL_NAMES)}."
    yield f"Built-in algorithms, for bin packing: {listing(receipt.built_in, _ALL_NAMES)}."


@_lines.register
def _studied(receipt: Studied) -> Iterator[str]:
    steps = counted(len(receipt.steps), "step")
    yield f"Ran {steps}. The report is {receipt.report}, with tables and figures beside it."


@_lines.register
def _demonstrated(receipt: Demonstrated) -> Iterator[str]:
    yield receipt.explanation.account().paragraph
    yield from receipt.notes
    yield ""
    yield from receipt.redesign["conclusions"]
    yield ""
    yield f"Open {receipt.report} for the figures and the rest."

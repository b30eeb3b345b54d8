"""What an import says that it read."""

from collections.abc import Mapping

from whywins.base.errors import listing
from whywins.base.findings import Receipt, counted
from whywins.results.caveats import blank_runs_caveat
from whywins.results.readers.roles import Role
from whywins.results.table import ResultsTable

_UNUSED = {
    Role.OUTCOME: "outcome (known only after a run, so no feature)",
    Role.SETTING: "setting (not used)",
    Role.LABEL: "label (not used)",
}
_MOST_NAMES = 30


def receipt_for(table: ResultsTable, collection: str, replaced: bool) -> Receipt:
    measure = table.measure
    failed = int(table.runs["failed"].sum())
    blank = 0 if table.blank_runs is None else len(table.blank_runs)
    missing = int(table.values.isna().sum().sum())
    lines = [
        f"{collection}: {counted(len(table), 'instance')}, {counted(len(table.algorithms), 'algorithm')} and "
        f"{counted(table.features.shape[1], 'feature')}. The measure is {measure.label}; "
        f"{'higher' if measure.maximise else 'lower'} is better"
        + (f", and {measure.time} breaks ties." if measure.time else "."),
        f"Algorithms: {listing(table.algorithms, _MOST_NAMES)}.",
        *_role_lines("Columns", table.roles),
        *_role_lines("Columns of the features file", table.feature_roles),
        f"{counted(len(table.runs), 'run')}{'' if table.curves is None else ' with curves'}, of which {failed:,} "
        f"failed; {blank:,} blank. {counted(missing, 'result')} {'is' if missing == 1 else 'are'} missing.",
        *blank_runs_caveat(table),
    ]
    if replaced:
        lines.append(f"These replace the other results that {collection} held.")
    facts = {
        "collection": collection,
        "instances": len(table),
        "algorithms": list(table.algorithms),
        "features": table.features.shape[1],
        "feature_names": list(table.features),
        "columns": dict(table.roles),
        "feature_columns": dict(table.feature_roles),
        "runs": len(table.runs),
        "failed": failed,
        "blank": blank,
        "missing": missing,
        "curves": table.curves is not None,
        "replaced": replaced,
        "measure": measure.label,
        "maximise": measure.maximise,
        "single_best": table.values[table.ranked()[0]].mean(),
        "virtual_best": measure.sign * table.costs.min(axis=1).mean(),
    }
    return Receipt(lines, facts)


def _role_lines(title: str, roles: Mapping[str, str]) -> list[str]:
    by_role = {role: [heading for heading in roles if roles[heading] == role] for role in Role}
    lines = [f"  {_UNUSED.get(role, role)}: {listing(names, _MOST_NAMES)}" for role, names in by_role.items() if names]
    return [f"{title}:", *lines] if lines else []

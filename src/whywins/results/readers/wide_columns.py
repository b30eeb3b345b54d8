"""Which columns of a wide table hold an algorithm's results, and which say how its runs ended."""

import re
from functools import partial

import numpy as np
import pandas as pd

from whywins.base.errors import InputError, listing
from whywins.results.readers import headings
from whywins.results.readers.cells import Cells, has_repeats
from whywins.results.readers.keys import Keys, varying_names
from whywins.results.readers.options import Question, TableOptions
from whywins.results.readers.outcomes import contrasts
from whywins.results.readers.roles import Role, Roles
from whywins.results.readers.sources import named_columns
from whywins.results.readers.statuses import holds_statuses, is_status
from whywins.tabular.headers import heading_key
from whywins.tabular.numbers import decimals_of

_SAMPLE = 1000  # rows enough to tell
_FEWEST_ROWS = 3  # in fewer, anything may be chance
_ROUNDED_TERMS = 0.005  # how far a ratio moves when its terms are rounded to three digits
_LIKE_SCALE = 1.5  # objective values of rival algorithms are usually within this factor
_OTHER_SCALE = 5.0  # a column this far from rivals that agree closely is another quantity
_SPREADS_APART = 14  # closely: on a log scale, they are this many times nearer to their median than it is


def algorithm_columns(cells: Cells, roles: Roles, keys: Keys, options: TableOptions, has_features: bool) -> list[str]:
    names = [name for name in varying_names(cells, roles, keys.instance) if not headings.is_metric(name)]
    if names and not options["algorithms"]:
        answers = {f"if {name} does": {"algorithm_column": [name]} for name in names[:2]}
        others = {"if each has a column": {"instance_column": [*roles[Role.IDENTIFIER], *names]}}
        raise Question("no column is headed `algorithm`, but one may name them.", answers | others)
    if options["algorithms"] and not roles[Role.MEASURE]:
        return named_columns(cells.sheet, options["algorithms"])
    numeric = [name for name in roles.free if cells.is_numeric(name) and not _is_plainly_other(cells, name, keys)]
    statuses = own_statuses(cells, roles.free, numeric)
    numeric = [name for name in numeric if name not in statuses]
    doubtful = _doubtful_headings(numeric)
    rivals = [name for name in numeric if name not in doubtful and not headings.hints_at_summary(name)]
    if len(numeric) < 2 or not rivals or roles[Role.MEASURE] or roles[Role.STATUS] or cells.sheet.has("value"):
        raise InputError(
            f"among {listing(cells.sheet.columns, 8)} there is neither a column of algorithm names nor a column for "
            "each algorithm. If each algorithm has a file, give their folder. Otherwise name the column with "
            "--algorithm-column, or the columns with --algorithms and without --measure."
        )
    values = pd.DataFrame({name: _sample(cells, name) for name in rivals})
    percentages = [name for name in rivals if cells.sheet.contains(name, "%", _SAMPLE)]
    doubtful += [name for name in rivals if _is_contrast(values[name], values.loc[:, :name].iloc[:, :-1])]
    doubtful += [name for name in percentages if percentages != rivals and name not in doubtful]
    if not has_features:
        doubtful += _out_of_line(values.drop(columns=doubtful, errors="ignore"))
    if doubtful:
        real = [name for name in numeric if name in rivals or name in doubtful]
        answers = {
            "if not": {"algorithms": [name for name in real if name not in doubtful]},
            "if so": {"algorithms": real},
        }
        raise Question(f"{listing(doubtful, 5)} may hold an algorithm's results or not.", answers)
    return numeric


def _is_plainly_other(cells: Cells, heading: str, keys: Keys) -> bool:
    if re.match(r"feat(ure)?(?![a-z])", heading.lower()) or headings.is_label(heading):
        return True
    is_setting = has_repeats(keys.run) and cells.is_designed(heading, keys.pair, keys.algorithm)
    return is_setting or is_status(cells, heading, heading)


def _doubtful_headings(numeric: list[str]) -> list[str]:
    """Sizes, names of quantities, further statistics of an algorithm, and times that stand beside other results."""
    doubtful = [
        name
        for name in numeric
        if headings.is_size(name) or heading_key(name) in (*headings.QUANTITY, *headings.INSTANCE)
    ]
    ordered = sorted(numeric, key=lambda name: headings.hints_at(name, headings.SPREAD))
    for place, name in enumerate(ordered):
        if any(headings.is_other_statistic(name, earlier) for earlier in ordered[:place]):
            doubtful.append(name)
    times = [name for name in numeric if headings.hints_at_time(name)]
    rest = [name for name in numeric if name not in (*doubtful, *times) and not headings.hints_at_summary(name)]
    is_a_name = len(times) == 1 and not headings.is_time(times[0]) and not any(name in times[0] for name in rest)
    return list(dict.fromkeys(doubtful + (times if rest and not is_a_name else [])))


def _sample(cells: Cells, heading: str) -> pd.Series:
    try:
        values = pd.Series(cells.sheet.results(heading)[:_SAMPLE])
    except InputError:
        return pd.Series(dtype=float)  # the long table's reader asks about the cell
    return values.where(np.isfinite(values))


def _is_contrast(column: pd.Series, earlier: pd.DataFrame) -> bool:
    """Of three columns such as a, b and a/b, each follows from the other two. People write the derived one last."""
    column = column.dropna()
    if not (column % 1 > 0).any() or column.nunique() < _FEWEST_ROWS:
        return False
    rounding = 0.51 * 10.0 ** -decimals_of(column.to_numpy())
    is_near = partial(np.allclose, column, rtol=_ROUNDED_TERMS, atol=rounding)
    earlier = earlier.reindex(column.index)
    return any(map(is_near, contrasts(earlier))) and not any(is_near(rival) for _, rival in earlier.items())


def _out_of_line(values: pd.DataFrame) -> list[str]:
    """One such column may hide another, so the rest are looked at again."""
    found = [name for name in values if _is_out_of_line(values[name], values.drop(columns=name))]
    return found + _out_of_line(values.drop(columns=found)) if found else []


def _is_out_of_line(column: pd.Series, others: pd.DataFrame) -> bool:
    """Whether a column differs in kind from two or more that agree."""
    column = column[others.count(axis=1) > 1].dropna()
    if len(column) < _FEWEST_ROWS:
        return False
    others = others.loc[column.index]
    middle = others.median(axis=1)
    gap = _factors(column / middle).median()
    never_finishes = (column == column.mode()[0]).all() and (column >= others.max(axis=1)).all()
    if never_finishes or not gap > _LIKE_SCALE:
        return False
    fractions = (others % 1 > 0).sum() / others.notna().sum()
    own = (column % 1 > 0).mean()
    if abs(own - fractions.mean()) > 0.5 and min(own, fractions.max()) == 0:  # whole numbers on one side only
        return True
    spread = _factors(others.div(middle, axis=0)).median().median()  # a median, as others may be out of line too
    return bool(gap > _OTHER_SCALE and np.log(gap) > _SPREADS_APART * np.log(spread))


def _factors(ratios: pd.Series | pd.DataFrame) -> pd.Series | pd.DataFrame:
    """How many times greater or smaller."""
    sizes = ratios.abs()
    return sizes.where(sizes >= 1, 1 / sizes)


def own_statuses(cells: Cells, free: list[str], algorithms: list[str]) -> dict[str, tuple[str, str]]:
    """The owner and the long column of each status, as `walk` or `walk_time` and `status` for `walk_status`."""
    found: dict[str, tuple[str, str]] = {}
    for heading in free:
        words = headings.words_of(heading)
        for title, stem in ((words[-1], words[:-1]), (words[0], words[1:])) if words[1:] else ():
            if is_status(cells, heading, title) or (title == "result" and holds_statuses(cells, heading)):
                owners = [name for name in algorithms if name != heading and {*stem} <= {*headings.words_of(name)}]
                found |= {heading: (min(owners, key=len), title)} if owners else {}
    return found

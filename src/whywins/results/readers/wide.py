"""Which columns of a wide table hold an algorithm's results, and which hold its status."""

import re

import numpy as np
import pandas as pd

from whywins.base.errors import InputError, listing
from whywins.results.readers import headings
from whywins.results.readers.cells import Cells, has_repeats
from whywins.results.readers.keys import Keys
from whywins.results.readers.options import TableOptions, typed
from whywins.results.readers.outcomes import summaries
from whywins.results.readers.roles import Roles
from whywins.results.readers.sources import named_columns
from whywins.results.readers.statuses import holds_statuses, is_flag
from whywins.tabular.sheet import UNFINISHED, heading_key

_SUMMARY_HEADINGS = ("best", "worst", "min", "max", "minimum", "maximum", "mean", "average", "avg", "median", "total")
_STATUS_WORDS = {"status", "result", "solved", "found", "success", "timeout"}
# Such as 2:30, <0.01, 1.2s, 95.5% and 12.3 (0.4).
_UNREAD_RESULT = re.compile(r"\d+:\d\d|<\s*\d*[.,]\d+|\d+[.,]\d+\s*(m?s|%|\*)|[\d.,]+\s*\([\d.,]+\)")
_SAMPLE = 1000  # rows enough to tell
_FEWEST_ROWS = 3  # in fewer, anything may be chance
_FEWEST_ROWS_OF_SUMMARY = 8  # one algorithm may well match the best of the others on fewer
_LIKE_SCALE = 1.5  # objective values of rival algorithms are usually within this factor
_CLOSE_SCALE = 1.25  # run times of rivals seldom agree this well
_OTHER_SCALE = 5.0  # a column this far from rivals that agree closely is another quantity


def algorithm_columns(cells: Cells, roles: Roles, keys: Keys, options: TableOptions, has_features: bool) -> list[str]:
    if options.algorithms:
        return named_columns(cells.sheet, options.algorithms)
    for heading in roles.free:
        _refuse_unread_results(cells, heading)
    numeric = [name for name in roles.free if cells.is_numeric(name) and not _is_plainly_other(cells, name, keys)]
    if len(numeric) < 2 or cells.sheet.headed(["value"]):
        raise _no_algorithms(cells, roles, keys)
    values = pd.DataFrame({name: cells.sheet.numbers(name, skip=UNFINISHED) for name in numeric})
    values = values.where(np.isfinite(values))
    summary = [name for name in numeric if headings.is_verdict(name) or heading_key(name) in _SUMMARY_HEADINGS]
    rest = values.drop(columns=summary)
    values = values.drop(columns=[name for name in summary if _is_summary(values[name], rest)])
    doubtful = _doubtful_headings(list(values))
    doubtful += [name for name in summary if name in values and name.lower() != "best"]  # that is a solver's name
    if not has_features:
        rest = values.drop(columns=doubtful).head(_SAMPLE)
        doubtful += [name for name in rest if _is_out_of_line(rest[name], rest.drop(columns=name))]
    if doubtful:
        raise _doubt(cells, roles, keys, list(values), list(dict.fromkeys(doubtful)))
    return list(values)


def _refuse_unread_results(cells: Cells, heading: str) -> None:
    """An algorithm's column must not pass for text because of how its numbers are written."""
    if cells.is_numeric(heading) or headings.is_label(heading) or headings.is_moment(heading):
        return
    filled = list(filter(None, cells.levels(heading)))[:_SAMPLE]
    unread = list(filter(_UNREAD_RESULT.fullmatch, filled))
    if 2 * len(unread) > len(filled):
        raise InputError(
            f"column {heading!r} seems to hold results, but {unread[0]!r} is not a plain number, h:mm:ss or mean ± sd. "
            f"Rewrite its cells, or leave it out with {typed('ignore', heading)}."
        )


def _doubt(cells: Cells, roles: Roles, keys: Keys, numeric: list[str], doubtful: list[str]) -> InputError:
    sure = [name for name in numeric if name not in doubtful]
    if len(sure) < 2 and _varying_texts(cells, roles, keys):
        return _no_algorithms(cells, roles, keys)
    without = f"{typed('algorithms', *sure)} if not, or " if len(sure) > 1 else ""
    return InputError(
        f"it is not plain whether {listing(doubtful)} {'hold' if doubtful[1:] else 'holds'} an algorithm's results. "
        f"Name the algorithms: {without}{typed('algorithms', *numeric)} if so."
    )


def _is_plainly_other(cells: Cells, heading: str, keys: Keys) -> bool:
    if re.match(r"feat(ure)?(?![a-z])", heading.lower()) or headings.is_label(heading):
        return True
    if _STATUS_WORDS.intersection(headings.words_of(heading)) and _tells_endings(cells, heading):
        return True
    is_setting = has_repeats(keys.run) and cells.is_designed(heading, keys.pair, keys.algorithm)
    return is_setting or (headings.is_reference(heading) and heading_key(heading) != "opt")


def _doubtful_headings(numeric: list[str]) -> list[str]:
    """Sizes, names of quantities, further statistics of an algorithm, and times that stand beside other results."""
    times = [name for name in numeric if headings.is_time(name)]
    quantities = (*headings.VALUE, *headings.RUN_TIME, *headings.INSTANCE)
    doubtful = [name for name in numeric if headings.is_size(name) or heading_key(name) in quantities]
    doubtful += _further_statistics(numeric)
    return doubtful + (times if len(times) < len(set(numeric) - set(doubtful)) else [])


def _further_statistics(numeric: list[str]) -> list[str]:
    """All but the first statistic of each algorithm. A spread is never the first."""
    ordered = sorted(numeric, key=headings.is_spread)
    return [
        name
        for place, name in enumerate(ordered)
        if any(headings.is_other_statistic(name, earlier) for earlier in ordered[:place])
    ]


def _is_summary(column: pd.Series, others: pd.DataFrame) -> bool:
    candidates = summaries(others).values() if others.shape[1] > 1 else ()
    return any(np.allclose(column, candidate, rtol=1e-3, atol=0.005, equal_nan=True) for candidate in candidates)


def _is_out_of_line(column: pd.Series, others: pd.DataFrame) -> bool:
    """Whether a column differs in kind from two or more that agree, or merely repeats the best of them."""
    column = column[np.isfinite(column)]
    if others.shape[1] < 2 or len(column) < _FEWEST_ROWS:
        return False
    others = others.loc[column.index]
    is_a_copy = others.eq(column, axis=0).all().any()
    if len(column) >= _FEWEST_ROWS_OF_SUMMARY and not is_a_copy and (column % 1 != 0).any():
        extremes = (others.min(axis=1), others.max(axis=1), others.mean(axis=1))
        if any(np.allclose(column, extreme, rtol=1e-9, atol=0) for extreme in extremes):
            return True
    gap = _typical_factor(column, others.median(axis=1))
    never_finishes = (column == column.mode()[0]).all() and (column >= others.max(axis=1)).all()
    if never_finishes or not gap > _LIKE_SCALE:
        return False
    fractions = (others % 1 > 0).sum() / others.notna().sum()
    if (column % 1 == 0).all() and (fractions > 0).all() and fractions.mean() > 0.5:
        return True
    if (column % 1 > 0).mean() > 0.5 and (fractions == 0).all():
        return True
    return gap > _OTHER_SCALE and _typical_factor(others.max(axis=1), others.min(axis=1)) < _CLOSE_SCALE


def _typical_factor(first: pd.Series, second: pd.Series) -> float:
    ratios = (first / second).abs().dropna()
    return float(np.maximum(ratios, 1 / ratios).median())


def _varying_texts(cells: Cells, roles: Roles, keys: Keys) -> list[str]:
    varying = [name for name in roles.free if not cells.is_constant(name, keys.instance)]
    designed = [name for name in varying if cells.is_designed(name, keys.pair, keys.algorithm)]
    texts = [name for name in varying if not cells.is_numeric(name) and not holds_statuses(cells, name)]
    return texts or designed


def _no_algorithms(cells: Cells, roles: Roles, keys: Keys) -> InputError:
    candidates = _varying_texts(cells, roles, keys)
    remedy = f"as in {typed('algorithm-column', candidates[0])}" if candidates else "with --algorithm-column"
    return InputError(
        f"among {listing(cells.sheet.columns)} there is neither a column of algorithm names nor a column "
        f"for each algorithm. Head one `algorithm`, or name it {remedy}."
    )


def own_statuses(cells: Cells, free: list[str], algorithms: list[str]) -> dict[str, str]:
    """Each algorithm's own status column, as `walk_status` is for `walk` or `walk_time`."""
    found = {}
    for heading in free:
        words = set(headings.words_of(heading))
        stem = words - _STATUS_WORDS
        owners = [name for name in algorithms if stem and stem <= set(headings.words_of(name))]
        if owners and (_tells_endings(cells, heading) if stem != words else holds_statuses(cells, heading)):
            found[min(owners, key=len)] = heading
    return found


def _tells_endings(cells: Cells, heading: str) -> bool:
    return holds_statuses(cells, heading) or is_flag(cells, heading)

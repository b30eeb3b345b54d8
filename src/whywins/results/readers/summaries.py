"""What passes for an instance or an algorithm, but summarises the others: a row of means, or the virtual best."""

import re
import warnings
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from whywins.base.errors import listing
from whywins.results.readers import headings
from whywins.results.readers.options import Question
from whywins.results.readers.outcomes import summaries
from whywins.tabular.headers import heading_key
from whywins.tabular.numbers import decimals_of, rounding_error
from whywins.tabular.sheet import Sheet
from whywins.tabular.sheet_files import FEWEST_ROWS, is_as_rounded, named_statistic, unproven_summary

# The patterns are of labels without case, spacing or punctuation.
_MEAN = "(?:mean|average|avg)"
_QUANTITY = "(?:of)?(?:(?:run|cpu)?times?|nodes|gaps?|ranks?|obj|objective|costs?|ratio|speedup|all|solved)"
_SHIFT = "(?:(?:with)?shift(?:ed)?(?:by)?|sh?)?(?:10*s?)?"
_KIND_OF_MEAN = f"(?:geometric|geom?|g|harmonic|harm|h|arithmetic|arith|a|shifted){_MEAN}|sgm|shgeom?|geometricm"
_COUNTED = "(?:solved|unsolved|timeouts|wins|failures)"
_ALSO_COUNTED = f"(?:{_COUNTED}|best|opt|optimal|optima|feasible|failed|timeout|fastest|instances)"
_PLAIN_FOOTER = re.compile(
    f"(?:scaled|unscaled|overall)?(?:10*)?(?:shifted|shift|sh?)?(?:{_KIND_OF_MEAN})(?:{_QUANTITY})?{_SHIFT}"
    f"|(?:{_MEAN}|median|total){_QUANTITY}|(?:overall|grand){_MEAN}"
    f"|(?:numberof|number|num|nof|noof|nb|total)(?:instances)?{_ALSO_COUNTED}|no{_COUNTED}"
    f"|instancessolved|solvedinstances|{_MEAN}?par(?:2|10)(?:score)?|st(?:d|andard)?dev(?:iation)?"
    "|geometrischesmittel|moyennegéométrique|m[eé]diageom[eé]trica|几何平均值?"
)
_TALLY = re.compile(f"{_COUNTED}|unscaled")
_EVERYDAY_FOOTER = re.compile(
    f"{_ALSO_COUNTED}|min|minimum|max|maximum|worst|std|sd|count|rank|ratio|(?:un)?scaled|ties"
)
_may_be_footer = re.compile(r"[^3-9]{1,60}|.{1,60}[)\]]").fullmatch  # quick, and most instances fail it
_MOST_SUMMARIES = 8  # at the foot of one table
_FEWEST_UNLABELLED = 3  # 1, 2 and 3 are a sum by chance
_FEWEST_FOR_A_COPY = 8  # on fewer instances, one algorithm may well match the best of the others
_CHANCE_TO_DROP = 1e-3  # that a real instance agrees as well with the others' sum or mean
_CHANCE_TO_REFUSE = 1e-6  # the same, where rows follow that may be real instances
_CHANCE_OF_ODD_NAME = 0.02  # that a real instance is the only one without a digit in its name
_USUAL_SHIFTS = (0, 1, 10, 100)  # of a geometric mean
_SAMPLE = 1000  # instances enough to tell
_has_digit = re.compile("[0-9]").search


def summary_algorithms(runs: pd.DataFrame, is_wide: bool) -> list[str]:
    """Those that are named as a reference, or as a summary that their numbers bear out. Others in doubt are asked."""
    names = list(runs["algorithm"].unique())
    runs = runs[runs["instance"].isin(runs["instance"].unique()[:_SAMPLE])]
    values = runs.groupby(["instance", "algorithm"])["value"].mean().unstack().reindex(columns=names)
    values = values.where(np.isfinite(values))
    labelled = list(filter(headings.hints_at_summary, names))
    candidates = values.drop(columns=labelled)
    found = [name for name in names if heading_key(name) in headings.REFERENCE]
    for candidate in summaries(candidates) if labelled and candidates.shape[1] > 1 else ():
        found += [name for name in labelled if is_as_rounded(values[name], candidate, equal_nan=True).all()]
    doubtful = [name for name in labelled if name not in found and name.lower() != "best"]  # that is a solver's name
    doubtful = [name for name in doubtful if is_wide or heading_key(name) in (*headings.STATISTIC, "oracle", "opt")]
    doubtful += [name for name in candidates if _repeats_the_others(candidates[name], candidates.drop(columns=name))]
    if doubtful:
        real = [name for name in names if name not in found]
        sure = [name for name in real if name not in doubtful]
        answers = {"if so": {"algorithms": sure}, "if not": {"algorithms": real}}
        raise Question(f"{listing(doubtful, 5)} may be a summary of the other algorithms.", answers)
    return list(dict.fromkeys(found))


def lies_below_reference(runs: pd.DataFrame, sheet: Sheet) -> bool:
    """Whether more results are below the best known one than above it. That is a column, or passes for an algorithm."""
    columns = [name for name in sheet.headed((*headings.REFERENCE, "opt", "optimal")) if sheet.is_numeric(name)]
    names = headings.headed(runs["algorithm"].unique(), headings.REFERENCE)
    best = sheet.results(columns[0]) if columns else runs["value"]
    if names:
        best = runs["value"].where(runs["algorithm"].isin(names)).groupby(runs["instance"]).transform("mean")
    is_comparable = (runs["value"] / best).between(0.5, 2)  # a gap or a time is far from the best objective
    return bool(np.sign(runs["value"] - best)[is_comparable].sum() < 0)


def _repeats_the_others(column: pd.Series, others: pd.DataFrame) -> bool:
    if others.shape[1] < 2 or len(column) < _FEWEST_FOR_A_COPY or not (column % 1 > 0).any():
        return False
    extremes = (others.min(axis=1), others.max(axis=1), others.mean(axis=1))
    is_a_copy = others.eq(column, axis=0).all().any()
    return not is_a_copy and any(np.allclose(column, extreme, rtol=1e-9, atol=0) for extreme in extremes)


def summary_instances(runs: pd.DataFrame, lines: np.ndarray) -> list[str]:
    """`runs` has `instance`, `algorithm`, `value` and `row`, its place among `lines`."""
    firsts = runs.drop_duplicates("instance")
    names = firsts["instance"].tolist()
    found = _plain_footers(names)
    rest = pd.Series(lines[firsts["row"]], names).drop(found)
    last = len(rest)
    while last > FEWEST_ROWS and _is_everyday_footer(rest.index[last - 1]):
        last -= 1
    # A row of counts below a mean hides that it is the mean of the rest.
    found += _by_numbers(runs, rest) or (_by_numbers(runs, rest.iloc[:last]) if last < len(rest) else [])
    if len(rest) > FEWEST_ROWS and named_statistic(rest.index[-1]) and rest.index[-1] not in found:
        raise unproven_summary(rest.iloc[-1])
    # Last rows such as `Max` or `Best` go if they stand with a summary, or are named unlike all instances.
    foot = names[names.index(rest.index[last - 1]) + 1 :] if len(rest) else []
    has_summary = any(name in found or _TALLY.fullmatch(heading_key(name)) for name in [*rest.index[:last][-1:], *foot])
    if foot and (has_summary or all(_has_digit(name) for name in rest.index[:last] if name not in found)):
        found += foot
    return list(dict.fromkeys(found))


def _plain_footers(names: Sequence[str]) -> list[str]:
    """Labels such as `Geo. mean` or `# solved`. Their numbers rest on unstated shifts and penalties."""
    counts = {name for name in names if ("#" in name or "%" in name) and _is_everyday_footer(name)}
    likely = filter(_may_be_footer, names)
    found = [name for name in likely if name in counts or _PLAIN_FOOTER.fullmatch(heading_key(name))]
    if any(map(_has_digit, found)):  # par2 is an instance where par3 is one
        stems = {re.sub("[0-9]", "", heading_key(name)) for name in set(names).difference(found)}
        found = [name for name in found if re.sub("[0-9]", "", heading_key(name)) not in stems]
    return found if len(names) - len(found) >= FEWEST_ROWS else []


def _is_everyday_footer(name: str) -> bool:
    return _EVERYDAY_FOOTER.fullmatch(heading_key(name)) is not None


def _by_numbers(runs: pd.DataFrame, lines: pd.Series) -> list[str]:
    """The last instances, if they summarise those before. One that is labelled as a summary may stand anywhere."""
    codes, names = pd.factorize(runs["instance"])
    rows = lines.index.get_indexer(names)[codes]
    grouped = runs["value"].where(np.isfinite(runs["value"])).groupby([rows, pd.factorize(runs["algorithm"])[0]])
    means = grouped.mean().unstack().reindex(range(len(lines))).to_numpy()
    counts = grouped.count().unstack(fill_value=0).reindex(range(len(lines)), fill_value=0).to_numpy()
    is_labelled = [not _has_digit(name) and bool(named_statistic(name)) for name in lines.index.tolist()]
    orders = [np.arange(len(lines)), np.argsort(is_labelled, kind="stable")]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # an algorithm may have no result
        for order in orders[: 1 + any(is_labelled)]:
            for start in range(max(FEWEST_ROWS, len(lines) - _MOST_SUMMARIES), len(lines)):
                if _is_foot(means[order], counts[order], lines.iloc[order], start):
                    return list(lines.index[order[start:]])
    return []


def _is_foot(means: np.ndarray, counts: np.ndarray, lines: pd.Series, start: int) -> bool:
    """Whether all rows from `start` are statistics of those before, and one is a sum or a mean beyond chance."""
    body = np.asfortranarray(means[:start])  # columns are summed
    chance = 1.0
    for row, (name, line) in zip(means[start:], lines.iloc[start:].items(), strict=True):
        filled = ~np.isnan(row)
        decimals = decimals_of(row[filled])
        label = named_statistic(name)
        chances = []
        for values, drift, odds in _statistics(body, counts[:start]):
            # Half a unit of the last digit, and the terms' own rounding. Whole numbers are taken to be counts.
            margin = rounding_error(decimals) * (1 + 2 * drift * (decimals > 0)) + 1e-9 * np.abs(row)
            if label and is_as_rounded(row, values).any():
                chances.append(0.0)
            elif filled.any() and (np.abs(row - values) <= margin)[filled].all():
                chances.append(0.0 if label else odds * _chance(body, row, margin, lines.index[:start], name))
        if not chances:
            if chance < _CHANCE_TO_REFUSE and not _is_everyday_footer(name):
                raise unproven_summary(line)
            return False
        chance = min(chance, *chances)
    return chance < _CHANCE_TO_DROP


def _statistics(means: np.ndarray, counts: np.ndarray) -> Iterator[tuple[np.ndarray, float, float]]:
    """Each with how far it moves when its terms are rounded, and how many like it an instance may match by chance."""
    root = np.sqrt(len(means))
    runs = counts.sum(axis=0)
    sum_of_runs = np.nansum(means * counts, axis=0)
    yield np.nansum(means, axis=0), root, 1
    yield np.nanmean(means, axis=0), 1 / root, 1
    yield sum_of_runs, np.sqrt(runs.max()), 1
    yield sum_of_runs / runs, 1 / root, 1
    for shift in _USUAL_SHIFTS:
        yield np.exp(np.nanmean(np.log(means + shift), axis=0)) - shift, 1 / root, len(_USUAL_SHIFTS)
    for statistic in (np.nanmedian, np.nanmin, np.nanmax, np.nanstd):
        yield statistic(means, axis=0), 1, np.inf
    yield np.nanstd(means, axis=0, ddof=1), 1, np.inf


def _chance(body: np.ndarray, row: np.ndarray, margin: np.ndarray, names: pd.Index, name: str) -> float:
    """Roughly, that a real instance falls so near to a given value. Algorithms agree, so only two of them count."""
    if len(body) < _FEWEST_UNLABELLED:
        return 1.0
    highest = np.nanmax(body, axis=0)
    by_spread = 2 * margin / (np.fmax(highest, row) - np.fmin(np.nanmin(body, axis=0), row))
    by_spread[row > highest] /= len(body)  # the chance of being the greatest
    chances = np.clip(np.maximum(by_spread, (np.abs(body - row) <= margin).mean(axis=0)), 0, 1)
    is_odd_name = not _has_digit(name) and all(map(_has_digit, names))
    return float(np.unique(chances[~np.isnan(chances)])[:2].prod()) * (_CHANCE_OF_ODD_NAME if is_odd_name else 1)

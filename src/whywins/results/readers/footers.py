"""The labels that tables of benchmarks give to rows that are no instances."""

import re
from collections.abc import Sequence

from whywins.tabular.sheet import heading_key
from whywins.tabular.summary_rows import FEWEST_ROWS, named_statistic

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
_LONGEST_LABEL = 60  # letters
_DIGIT = re.compile("[0-9]")


def has_digit(name: str) -> bool:
    return _DIGIT.search(name) is not None


def plain_footers(names: Sequence[str]) -> list[str]:
    """Labels such as `Geo. mean` or `# solved`. Their numbers rest on unstated shifts and penalties."""
    found = [name for name in names if _is_plain_footer(name)]
    if any(map(has_digit, found)):  # par2 is an instance where par3 is one
        stems = {_stem(name) for name in set(names).difference(found)}
        found = [name for name in found if _stem(name) not in stems]
    return found if len(names) - len(found) >= FEWEST_ROWS else []


def everyday_footers(names: Sequence[str], summaries: Sequence[str]) -> list[str]:
    """Last rows such as `Max` or `Best`, if they stand with known `summaries` or are named unlike all instances."""
    start = len(names)
    while start > FEWEST_ROWS and (names[start - 1] in summaries or is_everyday_footer(names[start - 1])):
        start -= 1
    foot = names[start:]
    has_summary = any(name in summaries or _TALLY.fullmatch(heading_key(name)) for name in foot)
    instances = (name for name in names[:start] if name not in summaries and not named_statistic(name))
    if foot and (has_summary or all(map(has_digit, instances))):
        return [name for name in foot if name not in summaries]
    return []


def is_everyday_footer(name: str) -> bool:
    return _EVERYDAY_FOOTER.fullmatch(heading_key(name)) is not None


def _is_plain_footer(name: str) -> bool:
    if len(name) > _LONGEST_LABEL:
        return False
    is_marked_as_count = ("#" in name or "%" in name) and is_everyday_footer(name)
    return is_marked_as_count or _PLAIN_FOOTER.fullmatch(heading_key(name)) is not None


def _stem(name: str) -> str:
    return _DIGIT.sub("", heading_key(name))

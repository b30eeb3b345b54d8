"""Gaps in words: amounts in the measure's units, or as a percentage or a factor."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from whywins.base.findings import cell_text
from whywins.base.rounding import significant
from whywins.causal.variables import exact_text
from whywins.problem.policy import value_text
from whywins.problem.spaces import Value
from whywins.results.pairs import TIME, Gap, Scale
from whywins.results.statistics import Interval

_LEAST_FACTOR = 1.5  # a smaller ratio reads better as a percentage
_MOST_LOG = 700  # beyond it, a double overflows


def in_words(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def number_text(value: Value | None, digits: int = 2) -> str:
    """Rounded, but never in the whole part of a number below a thousand."""
    if isinstance(value, bool | None):
        return value_text(value)
    if not isinstance(value, float):
        return cell_text(value)
    if not math.isfinite(value):
        return "an unknown amount"
    digits += 10**digits <= abs(value) < 1000
    return cell_text(significant(value, digits))


def level_text(value: Value | None, among: Sequence[Value | None]) -> str:
    """A factor's value, with the digits that its range needs."""
    if not isinstance(value, float) or not value:
        return number_text(value)
    span = float(np.ptp([other for other in (*among, value) if isinstance(other, int | float)]))
    further = max(math.ceil(math.log10(abs(value) / (2 * span))), 0) if span else 0
    return exact_text(significant(value, 2 + further))


def amount_text(gap: float, scale: Scale, interval: Interval | None = None, level: str = "") -> str:
    """The size of a gap, without its sign. A ratio is the larger value over the smaller."""
    sign = -1 if gap < 0 else 1
    ends = sorted(sign * end for end in interval) if interval and all(map(math.isfinite, interval)) else []
    as_factor = scale.is_ratio and max([abs(gap), *(end / 2 for end in ends)]) >= math.log(_LEAST_FACTOR)
    size, *limits = _distinct([abs(gap), *ends], scale, as_factor)
    text = f"a factor of {size}" if as_factor else size
    return f"{text} ({level}{limits[0]} to {limits[1]})" if len(set(limits)) > 1 else text


def lead_sentence(gap: Gap, a: str, b: str) -> str:
    """Who is better on average, and by how much."""
    measure = gap.scale.measure
    leader = a if gap.mean >= 0 else b
    if not gap.mean and not any(gap.interval):
        return f"{a} and {b} are equal in {measure}."
    if not gap.mean:
        hidden = amount_text(max(map(abs, gap.interval)), gap.scale)
        return f"No gap in {measure} shows between {a} and {b}, though one of up to {hidden} could be hidden."
    amount = amount_text(gap.mean, gap.scale, gap.interval, "geometric mean; " * gap.scale.is_ratio + "95% interval ")
    if not gap.is_clear:
        return f"Neither {a} nor {b} is clearly better in {measure}: the estimate favours {leader} by {amount}."
    verdict = "faster" if gap.scale.aspect == TIME else "better"
    return f"{leader} is {verdict} than {b if leader == a else a} in {measure}, by {amount}."


def gap_column(scale: Scale) -> str:
    """For tables, which hold a ratio as its logarithm."""
    return f"log {scale}" if scale.is_ratio else str(scale)


def percent_text(share: float) -> str:
    return f"{share:z.0%}"


def share_text(share: float, interval: Interval) -> str:
    return with_interval(share, interval, percent_text)


def with_interval(value: float, interval: Interval, write: Callable[[float], str] = number_text) -> str:
    """As in `3 (2 to 4)`. An interval whose ends look alike is left out."""
    return write(value) + interval_text(interval, write)


def interval_text(interval: Interval, write: Callable[[float], str]) -> str:
    """To follow an estimate."""
    low, high = map(write, interval)
    return f" ({low} to {high})" if low != high else ""


def factor_of(log_ratio: float) -> float:
    return math.exp(min(log_ratio, _MOST_LOG))


def _distinct(gaps: list[float], scale: Scale, as_factor: bool) -> list[str]:
    """With more digits where two would make an interval's ends look alike, or a gap look like none."""
    for digits in (2, 3):
        texts = {gap: _on_scale(gap, scale, as_factor, digits) for gap in (0.0, *gaps)}
        if len(set(texts.values())) == len(texts):
            break
    return [texts[gap] for gap in gaps]


def _on_scale(gap: float, scale: Scale, as_factor: bool, digits: int) -> str:
    if not scale.is_ratio:
        return number_text(float(gap), digits)
    ratio = factor_of(gap)
    return number_text(ratio, digits) if as_factor else f"{number_text(100 * (ratio - 1), digits)}%"

"""The size of the gap in a rule's region, and the indicator that drives it."""

from dataclasses import dataclass, replace

import numpy as np

from whywins.base.rounding import round_between, significant
from whywins.causal.cuts import NEGLIGIBLE_GAIN, CutSearch
from whywins.causal.evidence import Evidence
from whywins.causal.rule_learning import FALSE_PATTERN_RATE
from whywins.causal.rules import Driver, RegionGap
from whywins.results.dominance import TIE
from whywins.results.statistics import estimate_covariance, estimate_mean

_SIZE_CLASSES = (0.5, 0.8)  # quantiles that part small, middling and large gaps; ranks withstand a few huge ones
_MOST_OUTLIERS = 4  # in placing a cut, so many of the largest gaps count as no larger than the next


@dataclass(frozen=True)
class _Step:
    cut: float
    saved: float  # squared error


def measure_gap(region: Evidence) -> RegionGap | None:
    """`region` holds a rule's instances, with the indicators that may drive the gap."""
    if region.lead is None or not len(region) or not np.isfinite(region.lead).all():
        return None
    has_several_groups = bool(np.ptp(region.group_codes()))
    interval = estimate_mean(region.lead, region.groups).interval() if has_several_groups else None
    is_all_noise = (region.outcome == TIE).all()
    driver = None if is_all_noise else _driver(region, region.lead)
    return RegionGap(float(region.lead.mean()), interval, driver, region.lead_is_ratio)


def _driver(region: Evidence, lead: np.ndarray) -> Driver | None:
    """Ranks tell which indicators bear on the size. They cannot tell a step from a leap, so sizes place the cut."""
    sizes = np.abs(lead)
    classes = np.searchsorted(np.quantile(sizes, _SIZE_CLASSES), sizes)
    search = CutSearch(replace(region, outcome=classes))
    splits = search.best(np.arange(len(region)), np.arange(len(region.names)))
    columns = [split.column for split in splits if split.p_value * len(region.names) < FALSE_PATTERN_RATE]
    if not columns:
        return None
    tempered = np.sqrt(np.minimum(sizes, np.sort(sizes)[-1 - _MOST_OUTLIERS]))
    steps = {column: step for column in columns if (step := _step(region.values[column], tempered, search.least))}
    for column in sorted(steps, key=lambda column: -steps[column].saved):
        values = region.values[column]
        cut = steps[column].cut
        if _shifts(lead, values > cut, region.groups):
            return Driver(
                indicator=region.names[column],
                cut=cut,
                size_up_to=float(sizes[values <= cut].mean()),
                size_above=float(sizes[values > cut].mean()),
            )
    return None


def _step(values: np.ndarray, sizes: np.ndarray, least: int) -> _Step | None:
    """The roundest cut that fits the sizes about as well as any, by least squares, with `least` on each side."""
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    values = values[order]
    count = len(values)
    if count < 2 * least:
        return None
    deviations = sizes[order] - sizes[order].mean()
    below = np.arange(least, count - least + 1)
    below = below[values[below - 1] < values[below]]
    if not len(below):
        return None
    saved = np.full(count + 1, -np.inf)  # by the number of instances below the cut
    saved[below] = np.cumsum(deviations)[below - 1] ** 2 * count / (below * (count - below))
    best = int(saved.argmax())
    noise = max(deviations @ deviations - saved[best], 0) / count
    exact = round_between(float(values[best - 1]), float(values[best]))
    rounded = (significant(exact, digits) for digits in (1, 2, 3))
    enough = saved[best] - NEGLIGIBLE_GAIN * noise
    cut = next((cut for cut in rounded if saved[np.searchsorted(values, cut, side="right")] >= enough), exact)
    return _Step(cut, float(saved[best]))


def _shifts(lead: np.ndarray, is_above: np.ndarray, groups: np.ndarray | None) -> bool:
    """Whether the signed lead differs across a cut. Wider seed noise also makes gaps larger, but both ways."""
    return estimate_covariance(lead, is_above, groups).excludes_zero()

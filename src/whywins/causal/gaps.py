"""The size of the gap in a rule's region, and the indicator that drives it."""

from dataclasses import replace

import numpy as np

from whywins.causal.clustering import grouped_mean_interval
from whywins.causal.evidence import Evidence
from whywins.causal.rule_learning import FALSE_PATTERN_RATE
from whywins.causal.rules import Driver, Gap
from whywins.causal.splits import Splitter
from whywins.results.dominance import TIE

_SIZE_CLASSES = (0.5, 0.8)  # quantiles that part small, middling and large gaps; ranks withstand a few huge ones


def measure_gap(region: Evidence) -> Gap | None:
    """`region` holds a rule's instances, with the indicators that may drive the gap."""
    if region.lead is None or not len(region) or not np.isfinite(region.lead).all():
        return None
    interval = grouped_mean_interval(region.lead, region.groups)
    is_all_noise = (region.outcome == TIE).all()
    return Gap(float(region.lead.mean()), interval, None if is_all_noise else _driver(region, region.lead))


def _driver(region: Evidence, lead: np.ndarray) -> Driver | None:
    sizes = np.abs(lead)
    classes = np.searchsorted(np.quantile(sizes, _SIZE_CLASSES), sizes)
    splitter = Splitter(replace(region, outcome=classes))
    rows = np.arange(len(region))
    for split in splitter.best(rows, np.arange(len(region.names))):
        if split.p_value * len(region.names) >= FALSE_PATTERN_RATE:
            break
        if (cut := splitter.roundest_cut(split, rows)) is None:
            continue
        values = region.values[split.column]
        if (values <= cut).any() and (values > cut).any() and _shifts(lead, values > cut, region.groups):
            return Driver(
                indicator=region.names[split.column],
                cut=cut,
                size_up_to=float(sizes[values <= cut].mean()),
                size_above=float(sizes[values > cut].mean()),
            )
    return None


def _shifts(lead: np.ndarray, is_above: np.ndarray, groups: np.ndarray | None) -> bool:
    """Whether the signed lead differs across a cut. Wider seed noise also makes gaps larger, but both ways."""
    interval = grouped_mean_interval((lead - lead.mean()) * (is_above - is_above.mean()), groups)
    return interval is not None and interval[0] * interval[1] > 0

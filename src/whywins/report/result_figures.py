"""Figures of comparisons, selectors, experiments and packings."""

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from whywins.binpacking.instance import Instance
from whywins.binpacking.size_ranges import range_shares
from whywins.report.model_figures import plain_ticks
from whywins.report.style import FAINT, FIRST, INK, NEUTRAL, PALETTE, SECOND, VERDICT_COLOURS, new_figure, wrapped

if TYPE_CHECKING:
    from whywins.binpacking.selection.lengths import LengthStudy
    from whywins.intervention.components import ComponentEffects
    from whywins.intervention.verdicts import Claim
    from whywins.problem.algorithm import Solution
    from whywins.selection.selection import Selection

_MOST_BINS_DRAWN, _MOST_ITEMS_DRAWN = 60, 3000


def _intervals(
    axes: Axes, labels: Sequence[str], points: Sequence[float], spans: Sequence[Sequence[float]], colours: Sequence[str]
) -> None:
    axes.hlines(
        range(len(labels)), [span[0] for span in spans], [span[1] for span in spans], colors=colours, linewidth=1.6
    )
    axes.scatter(points, range(len(labels)), c=colours, s=24, zorder=3)
    axes.axvline(0, color=FAINT, linewidth=1, zorder=0)
    axes.set_yticks(range(len(labels)), [wrapped(label, 34, 2) for label in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)


def gap_closed(selection: "Selection") -> Figure:
    names = list(selection.choices)
    figure = new_figure(1.1 + 0.34 * len(names))
    axes = figure.subplots()
    points, spans = ([selection.scores[name][key] for name in names] for key in ("gap_closed", "gap_closed_interval"))
    _intervals(axes, names, points, spans, [FIRST] * len(names))
    axes.axvline(1, color=FAINT, linewidth=1)
    axes.set_xlabel("Share of the gap closed, from the single best (0%) to the oracle (100%)")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def size_ranges(instance: Instance, cuts: Sequence[float]) -> Figure:
    figure, edges = new_figure(2.9), np.array([0, *cuts, 1])
    axes = figure.subplots()
    axes.bar(
        edges[:-1],
        range_shares(instance, cuts),
        np.diff(edges),
        align="edge",
        color="#8cc1e3",
        edgecolor=FIRST,
        linewidth=0.6,
    )
    axes.vlines(cuts, 0, 1, transform=axes.get_xaxis_transform(), color=FAINT, linewidth=0.6, zorder=0)
    sizes = np.unique((instance.sizes / instance.room).round(3))
    axes.plot(sizes, np.zeros(len(sizes)), "|", color=INK, markersize=9, clip_on=False)
    axes.set(
        xlim=(0, 1),
        xlabel="Item size, as a share of the capacity",
        ylabel="Items in the range",
        title=wrapped(instance.name, 80),
    )
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def by_length(study: "LengthStudy") -> Figure:
    figure, groups = new_figure(3.2), dict(list(study.runs.groupby("length")))
    for axes, (metric, fixed) in zip(figure.subplots(1, 3), study.fixed.items(), strict=True):
        axes.boxplot(
            [runs[metric] for runs in groups.values()], tick_labels=list(map(str, groups)), medianprops={"color": FIRST}
        )
        axes.axhline(fixed, color=SECOND, linestyle="--", label="Fixed attributes" if metric == "accuracy" else None)
        axes.set(xlabel="Most cuts", title=metric.replace("_", " ").capitalize())
    figure.legend(loc="outside upper center")
    return figure


def claims_tested(claims: Sequence["Claim"]) -> Figure:
    figure = new_figure(1.3 + 0.34 * len(claims))
    axes = figure.subplots()
    colours = [VERDICT_COLOURS[claim.verdict] for claim in claims]
    _intervals(
        axes,
        [c.variable for c in claims],
        [c.observed or 0 for c in claims],
        [c.interval or (0, 0) for c in claims],
        colours,
    )
    axes.scatter(
        [c.predicted or 0 for c in claims],
        range(len(claims)),
        marker="D",
        s=28,
        facecolors="none",
        edgecolors=INK,
        label="Predicted",
    )
    axes.plot([], [], "o-", color=NEUTRAL, label="Observed, with its interval")
    for row, (claim, colour) in enumerate(zip(claims, colours, strict=True)):
        axes.text(1.01, row, claim.verdict, transform=axes.get_yaxis_transform(), color=colour, va="center")
    axes.set_xlabel("Change in the first algorithm's share of wins")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def component_effects(found: "ComponentEffects") -> Figure:
    regions = list(dict.fromkeys(effect.region for effect in found.effects))
    settings = list(dict.fromkeys(effect.setting for effect in found.effects))
    figure = new_figure(1.1 + 0.2 * len(regions) + len(settings) * (0.16 + 0.06 * len(regions)))
    panels = figure.subplots(1, 2, sharey=True)
    for axes, outcome in zip(panels, ("bins", "log_time"), strict=True):
        scale = np.exp if outcome == "log_time" else np.asarray
        for place, (region, colour) in enumerate(zip(regions, cycle(PALETTE))):
            estimates = [getattr(effect, outcome) for effect in found.effects if effect.region == region]
            rows = np.arange(len(estimates)) + 0.7 * ((place + 0.5) / len(regions) - 0.5)
            axes.hlines(rows, *scale([estimate.interval for estimate in estimates]).T, color=colour, linewidth=1.1)
            label = " " + wrapped(region, 110, 1) if outcome == "bins" else None
            axes.plot(
                scale([estimate.change for estimate in estimates]), rows, "o", markersize=3, color=colour, label=label
            )
        axes.axvline(float(scale(0.0)), color=FAINT, linewidth=1, zorder=0)
    panels[0].set(xlabel="Change in bins", ylim=(len(settings) - 0.5, -0.5))
    panels[0].set_yticks(range(len(settings)), [wrapped(setting, 30, 1) for setting in settings])
    panels[1].set(xlabel="Factor on evaluations", xscale="log")
    plain_ticks(panels[1].xaxis)
    figure.legend(loc="outside upper center", fontsize=8)
    return figure


def packing(solution: "Solution") -> Figure:
    """A bar for each bin, with labels on the items that have room for them."""
    instance, items = solution.instance, solution.packing[:_MOST_BINS_DRAWN]
    figure = new_figure(1.2 + 0.24 * len(items))
    axes = figure.subplots()
    crowded = sum(map(len, items)) > _MOST_ITEMS_DRAWN
    for row, (content, labels) in enumerate(zip(items, solution.labels, strict=False)):
        widths = instance.weights[content] / instance.scale
        widths = widths.sum(keepdims=True) if crowded else widths
        lefts = np.cumsum(widths) - widths
        axes.broken_barh(
            list(zip(lefts, widths, strict=True)), (row - 0.4, 0.8), facecolor="#b9d9ee", edgecolor=FIRST, linewidth=0.5
        )
        for left, width, label in zip(lefts, widths, labels, strict=False):
            if not crowded and len(label) <= 110 * width * instance.scale / instance.capacity:
                axes.text(left + width / 2, row, wrapped(label, 200, 1), ha="center", va="center_baseline", size=7.5)
    more = f", the first {len(items)} shown" if len(items) < solution.bins else ""
    title = wrapped(
        f"{instance.name}: {solution.bins} bins{more} (algorithm {solution.algorithm})".removeprefix(": "), 90
    )
    axes.set(
        xlim=(0, instance.in_units(instance.capacity)),
        ylim=(max(len(items), 1) - 0.5, -0.5),
        xlabel="Load",
        ylabel="Bin",
        title=title,
    )
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines["right"].set_visible(True)
    return figure

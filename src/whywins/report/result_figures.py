"""Figures of comparisons, selectors and experiments."""

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from whywins.base.labels import Labels
from whywins.report.style import (
    FAINT,
    FIRST,
    INK,
    NEUTRAL,
    PALETTE,
    SECOND,
    VERDICT_COLOURS,
    add_legend,
    fitted,
    is_narrow,
    legend_label,
    log_ticks,
    new_figure,
)

if TYPE_CHECKING:
    from whywins.intervention.ablation_result import Shares
    from whywins.intervention.claims import Claim
    from whywins.intervention.components import ComponentEffects
    from whywins.selection.selection import Selection


def _intervals(
    axes: Axes, labels: Sequence[str], points: Sequence[float], spans: Sequence[Sequence[float]], colours: Sequence[str]
) -> None:
    axes.hlines(
        range(len(labels)), [span[0] for span in spans], [span[1] for span in spans], colors=colours, linewidth=1.6
    )
    axes.scatter(points, range(len(labels)), c=colours, s=24, zorder=3)
    axes.axvline(0, color=FAINT, linewidth=1, zorder=0)
    axes.set_yticks(range(len(labels)), [fitted(label, 0.38, 3) for label in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)


def gap_closed(selection: "Selection") -> Figure:
    names = list(selection.choices)
    figure = new_figure(1.1 + 0.34 * len(names))
    axes = figure.subplots()
    points, spans = ([selection.scores[name][key] for name in names] for key in ("gap_closed", "gap_closed_interval"))
    _intervals(axes, names, points, spans, [FIRST] * len(names))
    axes.axvline(1, color=FAINT, linewidth=1)
    axes.set_xlabel(fitted("Share of the gap closed, from the single best (0%) to the oracle (100%)", 0.6))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def claims_tested(claims: Sequence["Claim"], first: str, names: Labels) -> Figure:
    figure = new_figure(1.3 + (0.5 if is_narrow() else 0.34) * len(claims))
    axes = figure.subplots()
    colours = [VERDICT_COLOURS[claim.verdict_text] for claim in claims]
    _intervals(
        axes,
        [names.of(c.variable) for c in claims],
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
        axes.text(
            1.01, row, claim.verdict_text, transform=axes.get_yaxis_transform(), color=colour, va="center", size="small"
        )
    axes.set_xlabel(fitted(f"Change in {first}'s share of wins", 0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, axes)
    return figure


def component_effects(found: "ComponentEffects", names: Labels) -> Figure:
    regions = list(dict.fromkeys(effect.region for effect in found.effects))
    settings = list(dict.fromkeys(effect.setting for effect in found.effects))
    labels = [legend_label(names.in_region(region), lines=5) for region in regions]
    legend_lines = sum(label.count("\n") + 1 for label in labels)
    figure = new_figure(1.1 + 0.2 * legend_lines + len(settings) * (0.13 + 0.04 * len(regions)))
    panels = figure.subplots(1, 2, sharey=True)
    for axes, outcome in zip(panels, ("loss", "log_time"), strict=True):
        scale = np.exp if outcome == "log_time" else np.asarray
        for place, (region, label, colour) in enumerate(zip(regions, labels, cycle(PALETTE))):
            estimates = [getattr(effect, outcome) for effect in found.effects if effect.region == region]
            rows = np.arange(len(estimates)) + 0.7 * ((place + 0.5) / len(regions) - 0.5)
            axes.hlines(rows, *scale([estimate.interval for estimate in estimates]).T, color=colour, linewidth=1.1)
            axes.plot(
                scale([estimate.change for estimate in estimates]), rows, "o", markersize=3, color=colour, label=label
            )
        axes.axvline(float(scale(0.0)), color=FAINT, linewidth=1, zorder=0)
    panels[0].set(xlabel=fitted(f"Worse by, in {found.unit}", 0.3), ylim=(len(settings) - 0.5, -0.5))
    panels[0].set_yticks(range(len(settings)), [fitted(setting, 0.35, 2) for setting in settings])
    panels[1].set(xlabel=fitted("Factor on evaluations", 0.3), xscale="log")
    log_ticks(panels[1].xaxis)
    add_legend(figure, panels[0])
    return figure


def shares_of_gap(shares: "Shares") -> Figure:
    differences = [difference for difference in shares.differences if difference.interval and difference.alone_interval]
    figure = new_figure(1.3 + 0.42 * len(differences))
    axes = figure.subplots()
    rows = np.arange(len(differences))
    series = {
        "Its Shapley share": (-0.14, FIRST, "o", [(d.share, *(d.interval or ())) for d in differences]),
        "Changed alone": (0.14, SECOND, "s", [(d.alone, *(d.alone_interval or ())) for d in differences]),
    }
    for label, (offset, colour, marker, estimates) in series.items():
        points, lows, highs = np.array(estimates, float).T
        axes.hlines(rows + offset, lows, highs, color=colour, linewidth=1.6)
        axes.plot(points, rows + offset, marker, color=colour, markersize=5, label=label)
    for edge in (0, 1):
        axes.axvline(edge, color=FAINT, linewidth=1, zorder=0)
    axes.set_yticks(rows, [fitted(difference.meaning or difference.setting, 0.38, 2) for difference in differences])
    axes.set_ylim(len(differences) - 0.5, -0.5)
    axes.set_xlabel(fitted(f"Share of {shares.better}'s lead in {shares.measure}", 0.55))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, axes)
    return figure

"""Figures of estimates with their intervals: of selectors, components and ablations."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from whywins.base.labels import Labels
from whywins.intervention.ablation_result import Shares
from whywins.intervention.components import ComponentEffect, Shift
from whywins.report import style
from whywins.report.style import FAINT, FIRST, MARKERS, PALETTE, keep_apart, log_ticks, percent_ticks
from whywins.selection.selection import Selection

MOST_REGIONS = len(MARKERS)
_ROW_SHARE = 0.6  # of a row's height, over which its series are spread
_REACH = 0.3  # of the estimates' range, by which an axis follows their intervals beyond it


def gap_closed(selection: Selection) -> Figure:
    scores = [selection.scores[name] for name in selection.choices]
    figure = style.new_rows([style.row_label(str(name)) for name in selection.choices], 0.3)
    (axes,) = figure.axes
    points = [score["gap_closed"] for score in scores]
    intervals = [score["gap_closed_interval"] for score in scores]
    _draw_estimates(axes, np.arange(len(scores)), points, intervals, FIRST)
    _mark(axes, 0, 1)
    percent_ticks(axes.xaxis)
    style.label_below(figure, "Gap closed, from the single best (0%) to the oracle (100%)")
    return figure


def component_effects(effects: Sequence[ComponentEffect], unit: str, names: Labels) -> Figure:
    """Quality beside time, with a row for each setting and a series for each region."""
    regions = list(dict.fromkeys(effect.region for effect in effects))
    settings = list(dict.fromkeys(effect.setting for effect in effects))
    labels = [style.row_label(setting) for setting in settings]
    figure = style.new_rows(labels, 0.12 + 0.08 * len(regions), width_ratios=(1, 1))
    quality, time = figure.axes
    loss_limits = _limits([effect.loss for effect in effects])
    time_limits = _limits([effect.log_time for effect in effects])
    for series, region in enumerate(regions):
        own = [effect for effect in effects if effect.region == region]
        rows = np.array([settings.index(effect.setting) for effect in own]) + _offset(series, len(regions))
        label = style.legend_label(names.in_region(region))
        losses = [effect.loss.change for effect in own]
        loss_intervals = np.clip([effect.loss.interval for effect in own], *loss_limits)
        factors = np.exp([effect.log_time.change for effect in own])
        factor_intervals = np.exp(np.clip([effect.log_time.interval for effect in own], *time_limits))
        _draw_estimates(quality, rows, losses, loss_intervals, PALETTE[series], MARKERS[series], label)
        _draw_estimates(time, rows, factors, factor_intervals, PALETTE[series], MARKERS[series])
    _mark(quality, 0)
    _mark(time, 1)
    quality.set_xlim(loss_limits)
    keep_apart(quality.xaxis)
    time.set(xscale="log", xlim=np.exp(time_limits))
    log_ticks(time.xaxis, most=3 if style.is_narrow() else 6)
    style.label_below(figure, f"Worse by, in {unit}", "Factor on effort")
    if len(regions) > 1:
        style.add_legend(figure, [quality])
    return figure


def _limits(estimates: Sequence[Shift]) -> tuple[float, float]:
    """Room for zero and the estimates. A small region's wide interval runs off the axis, rather than squeezing them."""
    changes = [0.0, *(estimate.change for estimate in estimates)]
    reach = _REACH * float(np.ptp(changes)) or 1.0
    return min(changes) - reach, max(changes) + reach


def shares_of_gap(shares: Shares) -> Figure:
    differences = [difference for difference in shares.differences if difference.interval and difference.alone_interval]
    labels = [style.row_label(difference.meaning or difference.setting) for difference in differences]
    figure = style.new_rows(labels, 0.4)
    (axes,) = figure.axes
    rows = np.arange(len(differences))
    _draw_estimates(
        axes,
        rows=rows + _offset(0, 2),
        points=[difference.share for difference in differences],
        intervals=[difference.interval for difference in differences],
        colour=PALETTE[0],
        label="Its Shapley share",
    )
    _draw_estimates(
        axes,
        rows=rows + _offset(1, 2),
        points=[difference.alone for difference in differences],
        intervals=[difference.alone_interval for difference in differences],
        colour=PALETTE[1],
        marker=MARKERS[1],
        label="Changed alone",
    )
    _mark(axes, 0, 1)
    percent_ticks(axes.xaxis)
    style.label_below(figure, f"Share of {shares.better}'s lead in {shares.measure}")
    style.add_legend(figure, [axes])
    return figure


def _offset(series: int, count: int) -> float:
    return _ROW_SHARE * ((series + 0.5) / count - 0.5)


def _mark(axes: Axes, *values: float) -> None:
    for value in values:
        axes.axvline(value, color=FAINT, linewidth=1, zorder=0)


def _draw_estimates(
    axes: Axes,
    rows: ArrayLike,
    points: Sequence[float | None] | np.ndarray,
    intervals: Sequence[Sequence[float] | None] | np.ndarray,
    colour: str,
    marker: str = MARKERS[0],
    label: str = "",
) -> None:
    lows, highs = np.array(intervals, float).T
    axes.hlines(rows, lows, highs, color=colour, linewidth=1.3)
    axes.plot(np.array(points, float), rows, marker, color=colour, markersize=4, label=label)

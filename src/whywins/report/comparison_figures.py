"""Figures of algorithms side by side."""

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from whywins.report.model_figures import plain_ticks
from whywins.report.style import FAINT, FIRST, PALETTE, SECOND, new_figure, wrapped

if TYPE_CHECKING:
    from whywins.results.comparison import Pair
    from whywins.results.table import ResultsTable


def performance_profile(table: "ResultsTable") -> Figure:
    """Dolan and Moré's profile. Where ratios mean nothing, it shows differences from the best instead."""
    figure = new_figure(3.6)
    panels = {table.measure.name: table.costs.mask((table.means("failed") == 1), np.inf)}
    if table.measure.time and table.means("time").notna().all(axis=None):
        panels[table.measure.time] = table.means("time")
    for axes, (name, costs) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        as_ratio = bool((costs >= 0).all(axis=None)) and (table.measure.is_runtime or bool((costs > 0).all(axis=None)))
        if as_ratio:
            costs = costs.clip(lower=np.nan_to_num(costs[costs > 0].min(axis=None), nan=1.0))
        gaps = costs.div(costs.min(axis=1), axis=0) if as_ratio else costs.sub(costs.min(axis=1), axis=0)
        finite = gaps.to_numpy()[np.isfinite(gaps.to_numpy())]
        end = finite.max(initial=1.01 if as_ratio else 1e-9)
        for algorithm, colour, dashes in zip(
            table.ranked()[: len(PALETTE)], PALETTE, cycle(["-", "--", "-.", ":"]), strict=False
        ):
            steps = np.sort(gaps[algorithm][np.isfinite(gaps[algorithm])])
            shown = np.unique(np.linspace(0, len(steps) - 1, min(len(steps), 500)).astype(int))
            label = " " + wrapped(algorithm, 26) if name == table.measure.name else None
            shares = (shown + 1) / len(gaps)
            axes.step(
                [*steps[shown], end],
                [*shares, shares.max(initial=0)],
                where="post",
                color=colour,
                linestyle=dashes,
                label=label,
            )
        if as_ratio and end > 20:
            axes.set_xscale("log")
            plain_ticks(axes.xaxis)
        axes.set(xlabel=f"{wrapped(name, 30)}, {'as a ratio to' if as_ratio else 'away from'} the best", ylim=(0, 1.02))
        axes.set_ylabel("Instances within that")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def wins_by_group(pairs: Sequence["Pair"]) -> Figure:
    """Each pair's wins and losses in each region or family, split into quality and time."""
    figure = new_figure(0.9 + 0.46 * len(pairs))
    axes = figure.subplots()
    parts = {
        "a wins on quality": ("quality_wins", FIRST), "a wins on time": ("time_wins", "#8cc1e3"),
        "tie": ("ties", FAINT),
        "b wins on time": ("time_losses", "#f6d48a"), "b wins on quality": ("quality_losses", SECOND),
    }  # fmt: skip
    counts = np.array([[getattr(pair, part) for part, _ in parts.values()] for pair in pairs])
    shares = counts / counts.sum(axis=1, keepdims=True)
    for column, (label, (_, colour)) in enumerate(parts.items()):
        axes.barh(range(len(pairs)), shares[:, column], 0.7, shares[:, :column].sum(axis=1), color=colour, label=label)
    labels = [
        f"{wrapped(f'a: {pair.a}, b: {pair.b}', 62, 1)} (n = {total})\n{wrapped(pair.group or 'all instances', 72, 2)}"
        for pair, total in zip(pairs, counts.sum(axis=1), strict=True)
    ]
    axes.set_yticks(range(len(pairs)), labels, size=7.5)
    axes.set(xlim=(0, 1), ylim=(len(pairs) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=5, fontsize=8.5)
    return figure

"""Figures of algorithms side by side."""

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from whywins.report.model_figures import plain_ticks
from whywins.report.style import FAINT, FIRST, INK, PALETTE, SECOND, new_figure, wrapped

if TYPE_CHECKING:
    from whywins.results.budgets import Race
    from whywins.results.comparison import Pair
    from whywins.results.ranks import Ranking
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
    """One pair's wins and losses in each region or family, split into quality and time."""
    figure = new_figure(1.1 + 0.46 * len(pairs))
    axes = figure.subplots()
    a = wrapped(pairs[0].a, 24, 1)
    b = wrapped(pairs[0].b, 24, 1)
    parts = {
        f" {a} on quality": ("quality_wins", FIRST),
        f" {a} on time": ("time_wins", "#8cc1e3"),
        " tie": ("ties", FAINT),
        f" {b} on time": ("time_losses", "#f6d48a"),
        f" {b} on quality": ("quality_losses", SECOND),
    }
    counts = np.array([[getattr(pair, part) for part, _ in parts.values()] for pair in pairs])
    shares = counts / counts.sum(axis=1, keepdims=True)
    for column, (label, (_, colour)) in enumerate(parts.items()):
        axes.barh(range(len(pairs)), shares[:, column], 0.7, shares[:, :column].sum(axis=1), color=colour, label=label)
    labels = [
        f"{wrapped(pair.group or 'all instances', 60, 2)} (n = {total})"
        for pair, total in zip(pairs, counts.sum(axis=1), strict=True)
    ]
    axes.set_yticks(range(len(pairs)), labels, size=7.5)
    axes.set(xlim=(0, 1), ylim=(len(pairs) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=3, fontsize=8.5)
    return figure


def lead_by_budget(races: Sequence["Race"], unit: str) -> Figure:
    """One pair's net share of instances against the budget, in a panel for each region."""
    figure, panels = _race_panels(races, unit)
    for axes, race in zip(panels, races, strict=True):
        budgets = [lead.budget for lead in race.leads]
        shares = np.array([lead.net_share for lead in race.leads])
        axes.fill_between(budgets, *np.transpose([lead.interval for lead in race.leads]), color=FAINT, alpha=0.6)
        axes.plot(budgets, shares, color=INK, linewidth=1)
        axes.axhline(0, color=FAINT, linewidth=0.8)
        for name, colour in ((race.a, FIRST), (race.b, SECOND)):
            clear = np.where([lead.leader == name for lead in race.leads], shares, np.nan)
            axes.plot(budgets, clear, "o", color=colour, markersize=4, label=f" {wrapped(name, 30, 1)} clearly leads")
        for crossover in race.crossovers:
            axes.axvline(crossover.budget, color=INK, linestyle=":", linewidth=1)
            axes.axvspan(*crossover.interval, color=FAINT, alpha=0.3)
        axes.set_ylim(-1.08, 1.08)
    figure.supylabel(f"Net share for {wrapped(races[0].a, 20, 1)}", size=9.5)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def convergence(races: Sequence["Race"], unit: str) -> Figure:
    """One pair's distance from the better final value against the budget, in a panel for each region."""
    figure, panels = _race_panels(races, unit)
    for axes, race in zip(panels, races, strict=True):
        budgets = [lead.budget for lead in race.leads]
        first, second = np.transpose([lead.distances for lead in race.leads])
        axes.plot(budgets, first, color=FIRST, label=" " + wrapped(race.a, 30, 1))
        axes.plot(budgets, second, color=SECOND, linestyle="--", label=" " + wrapped(race.b, 30, 1))
    figure.supylabel("Short of the better final value", size=9.5)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def _race_panels(races: Sequence["Race"], unit: str) -> tuple[Figure, list[Axes]]:
    columns = min(len(races), 3)
    rows = -(-len(races) // columns)
    figure = new_figure(0.9 + 2.3 * rows)
    panels = [figure.add_subplot(rows, columns, place + 1) for place in range(len(races))]
    for axes, race in zip(panels, races, strict=True):
        axes.set(xscale="log", xlabel=unit.capitalize())
        axes.set_title(wrapped(race.group or "all instances", 100 // columns, 3), size=8.5)
        plain_ticks(axes.xaxis)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure, panels


def critical_differences(ranking: "Ranking") -> Figure:
    """Mean ranks, with a box around each run of algorithms that cannot be told apart."""
    ranks = np.array(list(ranking.mean_ranks.values()))
    figure = new_figure(1.2 + 0.3 * len(ranks))
    axes = figure.subplots()
    places = np.arange(len(ranks))
    reach = np.searchsorted(ranks, ranks + ranking.critical_difference) - 1
    for first, last in enumerate(reach):
        if last > first and (first == 0 or last > reach[first - 1]):
            axes.fill_between([ranks[first], ranks[last]], first - 0.3, last + 0.3, color=FAINT, alpha=0.5)
    axes.plot(ranks, places, "o", color=FIRST)
    axes.plot([1, 1 + ranking.critical_difference], [-1, -1], "|-", color=INK)
    axes.set_yticks([-1, *places], ["critical difference", *(wrapped(name, 40, 1) for name in ranking.mean_ranks)])
    axes.set(xlabel="Mean rank (1 is best)", ylim=(len(ranks) - 0.4, -1.6))
    return figure

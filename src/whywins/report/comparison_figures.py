"""Figures of algorithms side by side."""

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from whywins.base.labels import Labels
from whywins.report.style import (
    FAINT,
    FIRST,
    INK,
    PALETTE,
    SECOND,
    add_legend,
    fitted,
    is_narrow,
    legend_label,
    log_ticks,
    new_figure,
    new_panels,
    panel_columns,
    sentence_case,
    wrapped,
)

if TYPE_CHECKING:
    from whywins.results.comparison import Pair
    from whywins.results.race import Race
    from whywins.results.ranks import Ranking
    from whywins.results.table import ResultsTable

MOST_PROFILES = len(PALETTE)


def performance_profile(table: "ResultsTable") -> Figure:
    """Dolan and Moré's profile. Where ratios mean nothing, it shows differences from the best instead."""
    measures = {table.measure.name: table.costs.mask((table.means("failed") == 1), np.inf)}
    if table.measure.time and table.means("time").notna().all(axis=None):
        measures[table.measure.time] = table.means("time")
    figure, panels = new_panels(len(measures), 2.9)
    for axes, (name, costs) in zip(panels, measures.items(), strict=True):
        as_ratio = bool((costs >= 0).all(axis=None)) and (table.measure.is_runtime or bool((costs > 0).all(axis=None)))
        if as_ratio:
            costs = costs.clip(lower=np.nan_to_num(costs[costs > 0].min(axis=None), nan=1.0))
        gaps = costs.div(costs.min(axis=1), axis=0) if as_ratio else costs.sub(costs.min(axis=1), axis=0)
        finite = gaps.to_numpy()[np.isfinite(gaps.to_numpy())]
        end = finite.max(initial=1.01 if as_ratio else 1e-9)
        for algorithm, colour, dashes in zip(
            table.ranked()[:MOST_PROFILES], PALETTE, cycle(["-", "--", "-.", ":"]), strict=False
        ):
            steps = np.sort(gaps[algorithm][np.isfinite(gaps[algorithm])])
            shown = np.unique(np.linspace(0, len(steps) - 1, min(len(steps), 500)).astype(int))
            shares = (shown + 1) / len(gaps)
            axes.step(
                [*steps[shown], end],
                [*shares, shares.max(initial=0)],
                where="post",
                color=colour,
                linestyle=dashes,
                label=legend_label(algorithm),
            )
        if as_ratio and end > 20:
            axes.set_xscale("log")
            log_ticks(axes.xaxis)
        title = f"{sentence_case(name)}, {'as a ratio to' if as_ratio else 'away from'} the best"
        axes.set(xlabel=fitted(title, 0.8 / panel_columns(len(panels))), ylim=(0, 1.02))
        axes.set_ylabel("Instances within that")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, panels[0])
    return figure


def wins_by_group(pairs: Sequence["Pair"], names: Labels) -> Figure:
    """One pair's wins and losses in each region or family, split into quality and time."""
    regions = [fitted(names.in_region(pair.group or "all instances"), 0.5, 8) for pair in pairs]
    tallest = max(region.count("\n") for region in regions) + 2
    figure = new_figure(1.3 + 0.17 * tallest * len(pairs))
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
        if counts[:, column].any():
            starts = shares[:, :column].sum(axis=1)
            axes.barh(range(len(pairs)), shares[:, column], 0.7, starts, color=colour, label=label)
    labels = [f"{region}\n(n = {total:,})" for region, total in zip(regions, counts.sum(axis=1), strict=True)]
    axes.set_yticks(range(len(pairs)), labels, size="small")
    axes.set(xlabel="Instances won", xlim=(0, 1), ylim=(len(pairs) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, axes)
    return figure


def lead_by_budget(races: Sequence["Race"], unit: str, names: Labels) -> Figure:
    """One pair's net share of instances against the budget, in a panel for each region."""
    figure, panels = _race_panels(races, unit, names)
    for axes, race in zip(panels, races, strict=True):
        budgets = [lead.budget for lead in race.leads]
        shares = np.array([lead.net_share for lead in race.leads])
        axes.fill_between(budgets, *np.transpose([lead.interval for lead in race.leads]), color=FAINT, alpha=0.6)
        axes.plot(budgets, shares, color=INK, linewidth=1)
        axes.axhline(0, color=FAINT, linewidth=0.8)
        for name, colour, marker in ((race.a, FIRST, "o"), (race.b, SECOND, "^")):
            clear = np.where([lead.leader == name for lead in race.leads], shares, np.nan)
            axes.plot(
                budgets,
                clear,
                linestyle="",
                color=colour,
                markersize=4,
                marker=marker,
                label=legend_label(f"{name} clearly leads"),
            )
        for crossover in race.crossovers:
            axes.axvline(crossover.budget, color=INK, linestyle=":", linewidth=1)
            axes.axvspan(*crossover.interval, color=FAINT, alpha=0.3)
        axes.set_ylim(-1.08, 1.08)
        log_ticks(axes.xaxis)
    figure.supylabel(f"Net share for {wrapped(races[0].a, 20, 1)}")
    add_legend(figure, panels[0])
    return figure


def convergence(races: Sequence["Race"], unit: str, names: Labels) -> Figure:
    """One pair's distance from the better final value against the budget, in a panel for each region."""
    figure, panels = _race_panels(races, unit, names)
    for axes, race in zip(panels, races, strict=True):
        budgets = [lead.budget for lead in race.leads]
        first, second = np.transpose([lead.distances for lead in race.leads])
        axes.plot(budgets, first, color=FIRST, label=legend_label(race.a))
        axes.plot(budgets, second, color=SECOND, linestyle="--", label=legend_label(race.b))
        log_ticks(axes.xaxis)
    figure.supylabel("Short of the better final value")
    add_legend(figure, panels[0])
    return figure


def _race_panels(races: Sequence["Race"], unit: str, names: Labels) -> tuple[Figure, list[Axes]]:
    share = 0.8 / panel_columns(len(races))
    titles = [fitted(names.in_region(race.group or "all instances"), share, 6) for race in races]
    height = 1.8 if is_narrow() and len(races) > 1 else 2.2
    figure, panels = new_panels(len(races), height + 0.14 * max(title.count("\n") for title in titles))
    for axes, title in zip(panels, titles, strict=True):
        axes.set(xscale="log", xlabel=sentence_case(unit))
        axes.set_title(title if len(races) > 1 else "", size="small")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure, panels


def critical_differences(ranking: "Ranking") -> Figure:
    """Mean ranks, and beside them a bar for each run of algorithms that cannot be told apart."""
    ranks = np.array(list(ranking.mean_ranks.values()))
    reach = np.searchsorted(ranks, ranks + ranking.critical_difference) - 1
    runs = [(first, last) for first, last in enumerate(reach) if last > max([first, *reach[:first]])]
    figure = new_figure(1.1 + 0.24 * len(ranks))
    axes, beside = figure.subplots(1, 2, sharey=True, width_ratios=(1, min(0.025 * (len(runs) + 1), 0.4)))
    places = np.arange(len(ranks))
    axes.hlines(places, 1, ranks, color=FAINT, linewidth=0.8)
    axes.plot(ranks, places, "o", color=FIRST, markersize=5)
    axes.plot([1, 1 + ranking.critical_difference], [-1, -1], "|-", color=INK)
    axes.set_yticks([-1, *places], ["critical difference", *(fitted(name, 0.4, 1) for name in ranking.mean_ranks)])
    axes.set(xlabel="Mean rank (1 is best)", ylim=(len(ranks) - 0.4, -1.6))
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=(1, 2, 5), integer=True))
    for column, (first, last) in enumerate(runs):
        beside.vlines(column, first - 0.25, last + 0.25, color=INK, linewidth=2)
    beside.set_xlim(-1, len(runs))
    beside.set_axis_off()
    return figure

"""Figures of algorithms side by side: their gaps and ranks, through the budgets, and by run time."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from whywins.base.findings import cell_text
from whywins.base.labels import Labels
from whywins.report import style
from whywins.report.lettering import line_count, sentence_case
from whywins.report.style import (
    FAINT,
    FIRST,
    INK,
    MARKERS,
    NEUTRAL,
    PALE_FIRST,
    PALE_SECOND,
    PALETTE,
    SECOND,
    SIDE_COLOURS,
    keep_apart,
    log_ticks,
    percent_ticks,
    set_symlog,
    whole_ticks,
)
from whywins.results.comparison import Ranking
from whywins.results.pairs import Pair, Race
from whywins.results.run_times import crashed, positive_times, time_limit
from whywins.results.samples import AlgorithmRuns
from whywins.results.table import ResultsTable

MOST_PROFILES = len(PALETTE)
DASHES = ("-", "--", "-.", ":")
MOST_STEPS = 500  # of a profile; more would not show, and would swell the file
_LEAST_LOG_RATIO = 4  # beyond it, a linear axis crowds the ratios near 1, which matter most
_LONG_TAIL = 20  # the greatest difference over the median one
_MARGIN = 0.05  # of a scatter's axis: the distance from the limit to the timeouts, and from those to the crashes
_SCATTER_HEIGHT = 4.2
_MOST_TICKS = 8
_MOST_SHAPES = 2000  # more points are drawn as an image, or they would swell the file


def performance_profile(table: ResultsTable) -> Figure:
    """Dolan and Moré's profile. Where ratios mean nothing, it shows differences from the best instead."""
    measures = {table.measure.name: table.costs.mask(table.means("failed") == 1, np.inf)}
    times = table.means("time")
    do_times_differ = (times.max(axis=1) > times.min(axis=1)).any()  # under a common limit, their panel would be blank
    # Beside a run time, the other column counts steps, which are not equal work.
    if table.measure.time and not table.measure.is_runtime and times.notna().all(axis=None) and do_times_differ:
        measures[table.measure.time] = times
    drawn = named_algorithms(table)
    figure, panels = style.new_panels(len(measures), 2.6)
    for axes, (name, costs) in zip(panels, measures.items(), strict=True):
        has_ratios = (costs >= 0 if table.measure.is_runtime else costs > 0).all(axis=None)
        if has_ratios:
            _draw_ratios(axes, costs, drawn)
        else:
            _draw_differences(axes, costs, drawn)
        title = f"{sentence_case(name)}, {'as a ratio to' if has_ratios else 'as a difference from'} the best"
        axes.set_xlabel(style.fitted(title, 0.8 / style.panel_columns(len(panels))))
        axes.set(ylabel="Share of instances", ylim=(0, 1.02))
        percent_ticks(axes.yaxis)
    style.add_legend(figure, panels)
    return figure


def named_algorithms(table: ResultsTable) -> list[str]:
    """The best few, which get a colour each. They are in the table's order, so that colours agree between figures."""
    best = table.ranked()[:MOST_PROFILES]
    return [name for name in table.algorithms if name in best]


def _draw_ratios(axes: Axes, costs: pd.DataFrame, drawn: Sequence[str]) -> None:
    least_positive = np.nan_to_num(costs[costs > 0].min(axis=None), nan=1.0)
    costs = costs.clip(lower=least_positive)  # a runtime of zero is below the clock's resolution
    ratios = costs.div(costs.min(axis=1), axis=0)[drawn]
    end = _finite(ratios).max(initial=1.01)
    _draw_steps(axes, ratios, end)
    if end > _LEAST_LOG_RATIO:
        axes.set_xscale("log")
        log_ticks(axes.xaxis)


def _draw_differences(axes: Axes, costs: pd.DataFrame, drawn: Sequence[str]) -> None:
    differences = costs.sub(costs.min(axis=1), axis=0)[drawn]
    finite = _finite(differences)
    positive = finite[finite > 0]
    _draw_steps(axes, differences, positive.max() if len(positive) else 1.0)
    if len(positive) and positive.max() > _LONG_TAIL * np.median(positive):
        set_symlog(axes, axes.xaxis, positive)
        log_ticks(axes.xaxis)


def _finite(gaps: pd.DataFrame | pd.Series) -> np.ndarray:
    values = gaps.to_numpy()
    return values[np.isfinite(values)]


def _draw_steps(axes: Axes, gaps: pd.DataFrame, end: float) -> None:
    for algorithm, colour, dashes in zip(gaps, PALETTE, cycle(DASHES), strict=False):
        steps = np.sort(_finite(gaps[algorithm]))
        shown = np.linspace(0, len(steps) - 1, min(len(steps), MOST_STEPS)).astype(int)
        shares = (shown + 1) / len(gaps)
        axes.step(
            [*steps[shown], end],
            [*shares, shares.max(initial=0)],
            where="post",
            color=colour,
            linestyle=dashes,
            label=style.legend_label(str(algorithm)),
        )


@dataclass(frozen=True)
class _Segment:
    label: str
    colour: str
    counts: list[int]  # in each region


def wins_by_group(pairs: Sequence[Pair], names: Labels) -> Figure:
    """One pair's wins and losses in each region or family, split into quality and time."""
    first = pairs[0]
    segments = [
        _Segment(f"{first.a}, on quality", FIRST, [pair.quality_wins for pair in pairs]),
        _Segment(f"{first.a}, on time", PALE_FIRST, [pair.time_wins for pair in pairs]),
        _Segment("Tie", FAINT, [pair.ties for pair in pairs]),
        _Segment(f"{first.b}, on time", PALE_SECOND, [pair.time_losses for pair in pairs]),
        _Segment(f"{first.b}, on quality", SECOND, [pair.quality_losses for pair in pairs]),
    ]
    totals = np.sum([segment.counts for segment in segments], axis=0)
    regions = [style.row_label(names.in_region(pair.group or "all instances")) for pair in pairs]
    labels = [f"{region}\n(n = {total:,})" for region, total in zip(regions, totals, strict=True)]
    figure = style.new_rows(labels, 0.4)
    (axes,) = figure.axes
    starts = np.zeros(len(pairs))
    for segment in segments:
        shares = segment.counts / totals
        if shares.any():
            label = style.legend_label(segment.label)
            axes.barh(range(len(pairs)), shares, height=0.7, left=starts, color=segment.colour, label=label)
        starts = starts + shares
    axes.set_xlim(0, 1)
    percent_ticks(axes.xaxis)
    style.label_below(figure, "Share of instances won")
    style.add_legend(figure, [axes])
    return figure


def critical_differences(ranking: Ranking) -> Figure:
    """Mean ranks, and beside them a bar for each run of algorithms that cannot be told apart."""
    ranks = np.array(list(ranking.mean_ranks.values()))
    runs = _runs_within(ranks, ranking.critical_difference)
    labels = [style.row_label(name) for name in ("critical difference", *ranking.mean_ranks)]
    figure = style.new_rows(labels, 0.24, width_ratios=(1, min(0.04 * (len(runs) + 1), 0.4)))
    axes, beside = figure.axes
    rows = np.arange(1, len(labels))
    axes.plot([1, 1 + ranking.critical_difference], [0, 0], "|-", color=INK)
    axes.plot(ranks, rows, "o", color=FIRST, markersize=5)
    for panel in figure.axes:
        panel.hlines(rows, 0, 1, transform=panel.get_yaxis_transform(), color=FAINT, linewidth=0.5, zorder=0)
    whole_ticks(axes.xaxis)
    end = max(np.ceil(ranks.max()), 1 + ranking.critical_difference, 2)
    axes.set_xlim(1 - 0.03 * end, 1.03 * end)
    style.label_below(figure, "Mean rank (1 is best)")
    for column, run in enumerate(runs):
        beside.vlines(column, rows[run[0]] - 0.25, rows[run[-1]] + 0.25, color=INK, linewidth=2)
    beside.set_xlim(-1, len(runs))
    beside.set_axis_off()
    return figure


def _runs_within(ranks: np.ndarray, difference: float) -> list[range]:
    """The longest runs of two or more sorted ranks that differ by less than this."""
    runs: list[range] = []
    for start, stop in enumerate(np.searchsorted(ranks, ranks + difference)):
        is_new = not runs or stop > runs[-1].stop
        if stop - start > 1 and is_new:
            runs.append(range(start, stop))
    return runs


def lead_by_budget(races: Sequence[Race], unit: str, names: Labels) -> Figure:
    """The net share of instances on which the first is ahead."""
    figure, panels = _panels(races, names)
    for axes, race in zip(panels, races, strict=True):
        _draw_lead(axes, race)
    _label_axes(figure, unit, "Net share of instances")
    style.add_legend(figure, panels)
    return figure


def _draw_lead(axes: Axes, race: Race) -> None:
    budgets = np.array([lead.budget for lead in race.leads])
    shares = np.array([lead.net_share for lead in race.leads])
    lows, highs = np.transpose([lead.interval for lead in race.leads])
    axes.fill_between(budgets, lows, highs, color=FAINT, alpha=0.6, linewidth=0)
    axes.plot(budgets, shares, color=INK, linewidth=1, label=style.legend_label(f"Lead of {race.a}"))
    axes.axhline(0, color=FAINT, linewidth=0.8)
    for side, name in enumerate((race.a, race.b)):
        is_clear = np.array([lead.leader == name for lead in race.leads])
        if is_clear.any():
            label = style.legend_label(f"{name} clearly leads")
            colour = SIDE_COLOURS[side]
            axes.plot(budgets[is_clear], shares[is_clear], MARKERS[side], color=colour, markersize=4, label=label)
    for crossover in race.crossovers:
        axes.axvline(crossover.budget, color=INK, linestyle=":", linewidth=1)
        axes.axvspan(*crossover.interval, color=FAINT, alpha=0.3, linewidth=0)
    axes.set_ylim(-1.08, 1.08)


def convergence(races: Sequence[Race], unit: str, names: Labels) -> Figure:
    """Each one's distance from the better final value."""
    figure, panels = _panels(races, names)
    for axes, race in zip(panels, races, strict=True):
        budgets = [lead.budget for lead in race.leads]
        first, second = np.transpose([lead.distances for lead in race.leads])
        axes.plot(budgets, first, color=FIRST, label=style.legend_label(race.a))
        axes.plot(budgets, second, color=SECOND, linestyle="--", label=style.legend_label(race.b))
        axes.axhline(0, color=FAINT, linewidth=0.8, zorder=0)
    _label_axes(figure, unit, "Gap to the better final value")
    style.add_legend(figure, panels)
    return figure


def _panels(races: Sequence[Race], names: Labels) -> tuple[Figure, list[Axes]]:
    if len(races) == 1:
        return style.new_panels(1, 2.2)
    share = 0.8 / style.panel_columns(len(races))
    titles = [style.fitted(names.in_region(race.group or "all instances"), share) for race in races]
    plot_height = 1.2 if style.is_narrow() else 1.8
    figure, panels = style.new_panels(len(races), plot_height + style.text_height(max(map(line_count, titles))))
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title(title)
    return figure, panels


def _label_axes(figure: Figure, unit: str, quantity: str) -> None:
    for axes in figure.axes:
        axes.set_xscale("log")
        log_ticks(axes.xaxis)
        percent_ticks(axes.yaxis)
    for axes in figure.axes[-style.panel_columns(len(figure.axes)) :]:  # those with no panel below them
        axes.set_xlabel(sentence_case(unit))
    figure.supylabel(quantity)


def cactus(table: ResultsTable) -> Figure:
    """The time within which each number of instances is solved. Of several runs, each counts for its share."""
    figure, (axes,) = style.new_panels(1, 2.9)
    times = np.where(table.runs["failed"], np.nan, positive_times(table))
    named = named_algorithms(table)
    for name, colour, dashes in zip(named, PALETTE, cycle(DASHES), strict=False):
        solved, within = _solved_within(AlgorithmRuns.of(table, name), times)
        axes.plot(solved, within, color=colour, linestyle=dashes, linewidth=1.2, label=style.legend_label(name))
    others = [name for name in table.algorithms if name not in named]
    for name in others:
        solved, within = _solved_within(AlgorithmRuns.of(table, name), times)
        axes.plot(solved, within, color=FAINT, linewidth=0.6, zorder=1, label=f"{len(others)} more")
    if (cutoff := table.measure.cutoff) and table.runs["failed"].any():
        axes.axhline(cutoff, color=NEUTRAL, linewidth=0.6, linestyle=":")
        _name_line(axes, f"limit, {cell_text(cutoff)}", (0, cutoff), (4, -6))
    axes.set(yscale="log", xlabel=f"Instances solved, of {len(table):,}")
    axes.set_xlim(left=0)
    axes.set_ylabel(style.fitted(sentence_case(table.measure.name), 0.6))
    whole_ticks(axes.xaxis)
    keep_apart(axes.xaxis)
    log_ticks(axes.yaxis, _MOST_TICKS)
    style.add_legend(figure, [axes])
    return figure


def _solved_within(runs: AlgorithmRuns, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From none solved, so that a single solved instance still makes a line."""
    own = times[runs.positions]
    order = np.argsort(own)[: np.count_nonzero(~np.isnan(own))]
    solved = np.cumsum(1 / runs.counts[runs.rows[order]])
    shown = np.linspace(0, len(order) - 1, min(len(order), MOST_STEPS)).astype(int)
    within = own[order][shown]
    return np.concatenate([0 * within[:1], solved[shown]]), np.concatenate([within[:1], within])


def scatter(table: ResultsTable, a: str, b: str) -> Figure:
    """Each instance's geometric mean times, on equal logarithmic axes. Unsolved instances lie beyond the limit."""
    is_crash = crashed(table)
    times = np.exp(table.means(np.where(is_crash, np.nan, np.log(positive_times(table))))[[a, b]].to_numpy())
    limit = time_limit(table)
    least = times[times > 0].min(initial=limit / 10)
    failures = table.means("failed")[[a, b]].to_numpy()
    always_crashes = table.means(is_crash.astype(float))[[a, b]].to_numpy() == 1
    times_out = (failures == 1) & ~always_crashes
    top = limit if failures.any() else times[times > 0].max(initial=least * 10)
    step = (top / least) ** _MARGIN
    margins = {word: cells for word, cells in (("timeout", times_out), ("crash", always_crashes)) if cells.any()}
    places = {word: top * step ** (number + 1) for number, word in enumerate(margins)}
    for word, cells in margins.items():
        times[cells] = places[word]

    figure = style.new_figure(_SCATTER_HEIGHT)
    axes = figure.add_subplot(xscale="log", yscale="log", aspect="equal")
    ends = (least / step, top * step ** (len(margins) + 0.6))
    axes.set(xlim=ends, ylim=ends)
    _draw_guides(axes, ends[0], top, places)
    of_a, of_b = times.T
    is_tie = (failures == 1).all(axis=1) | (of_a == of_b)
    colours = np.select([is_tie, of_a < of_b], [NEUTRAL, FIRST], SECOND)
    size = 6 if style.is_narrow() else 10
    axes.scatter(of_a, of_b, size, colours, alpha=0.6, linewidths=0, rasterized=len(times) > _MOST_SHAPES, zorder=3)
    for axis, name in ((axes.xaxis, a), (axes.yaxis, b)):
        axis.set_label_text(style.fitted(f"{name}, {table.measure.name}", 0.75 if style.is_narrow() else 0.4))
        _tick_up_to(axis, ends, top)
    return figure


def _draw_guides(axes: Axes, low: float, top: float, margins: dict[str, float]) -> None:
    """The diagonal, a factor of ten on each side of it, and a named line for each margin."""
    axes.plot([low, top], [low, top], color=NEUTRAL, linewidth=0.7)
    if top > 10 * low:
        shorter = [low, top / 10]
        longer = [low * 10, top]
        axes.plot(shorter, longer, longer, shorter, color=FAINT, linewidth=0.6, linestyle="--")
    for word, place in margins.items():
        axes.plot([low, place, place], [place, place, low], color=FAINT, linewidth=0.6)
        _name_line(axes, word, (1, place), (2, 0))


def _name_line(axes: Axes, name: str, place: tuple[float, float], offset: tuple[float, float]) -> None:
    """`place` is a share of the width, and a time. `offset` is in points."""
    axes.annotate(name, place, offset, axes.get_yaxis_transform(), "offset points", va="center", fontsize="small")


def _tick_up_to(axis: Axis, ends: tuple[float, float], top: float) -> None:
    """The margins are no times, so they get no ticks."""
    log_ticks(axis, _MOST_TICKS)
    axis.set_ticks([tick for tick in axis.get_majorticklocs() if ends[0] <= tick <= top * 1.001])
    axis.set_ticks([], minor=True)

"""Figures of two algorithms through the budgets, with a panel for each region."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from whywins.base.labels import Labels
from whywins.report import style
from whywins.report.lettering import line_count, sentence_case
from whywins.report.style import FAINT, FIRST, INK, MARKERS, SECOND, SIDE_COLOURS
from whywins.report.ticks import log_ticks, percent_ticks
from whywins.results.race import Race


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

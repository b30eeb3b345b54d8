"""Figures of what an explanation's experiments found: the gap along each cause, laws of growth, and mechanisms."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from whywins.base.labels import Labels, Naming
from whywins.intervention.claims import Claim, Curve
from whywins.intervention.laws import FAILED, POWER, Growth, Law, Scaling
from whywins.intervention.mechanisms import Histogram, Mechanism, Switch
from whywins.report import style
from whywins.report.experiment_text import slice_text
from whywins.report.gap_text import number_text, percent_text
from whywins.report.lettering import printable, wrapped
from whywins.report.mechanism_text import situations_text
from whywins.report.style import (
    FAINT,
    FIRST,
    INK,
    MARKERS,
    NEUTRAL,
    PALE_FIRST,
    PALE_SECOND,
    SIDE_COLOURS,
    keep_apart,
    log_ticks,
)
from whywins.results.pairs import Scale

MOST_CAUSES = 3
_LEAST_LOG_RANGE = 1.0  # of the gaps, for a ratio to be drawn as a factor and not as a percentage
MOST_KNOBS = 3
_BOUND = "x"
_FARTHEST = 10  # times the largest value, up to which a crossing is drawn
_ROOM = 2  # a factor, above and below the points and the laws that held
_MOST_HISTOGRAMS = 2


def gap_along_causes(causes: Sequence[Claim], scale: Scale, pair: Sequence[str], names: Labels) -> Figure:
    """A panel for each cause, the largest first, all on one axis of the gap.

    A cause that acts only with another gets a panel for each half of that one, which then needs none.
    """
    drawn: list[tuple[Claim, Curve, str]] = []
    shown_already = set()
    for claim in causes:
        if claim.slices and claim.variable not in shown_already:
            drawn += [(claim, part.curve, f"where {slice_text(part, Naming(names))}") for part in claim.slices]
            shown_already.add(claim.slices[0].partner)
        elif claim.curve and not claim.slices:
            note = "" if claim.share is None else f"({percent_text(claim.share)} of the variation)"
            drawn.append((claim, claim.curve, note))
    drawn = drawn[:MOST_CAUSES]
    figure, panels = style.new_panels(len(drawn), 2.9 if len(drawn) > 1 else 3.3)
    share = 1 / style.panel_columns(len(drawn))
    reach = [0.0, *(end for _, curve, _ in drawn for end in (*np.ravel(curve.intervals), *curve.observed))]
    margin = 0.08 * float(np.ptp(reach))
    limits = np.array([min(reach) - margin, max(reach) + margin])
    as_factor = scale.is_ratio and np.abs(limits).max() > _LEAST_LOG_RANGE

    def shown(gaps: object) -> np.ndarray:
        values = np.asarray(gaps, float)
        if not scale.is_ratio:
            return values
        return np.exp(values) if as_factor else 100 * np.sign(values) * np.expm1(np.abs(values))

    level = float(shown(0.0))
    for axes, (claim, curve, note) in zip(panels, drawn, strict=True):
        axes.axhline(level, color=NEUTRAL, linewidth=0.8)
        draw = _draw_curve if curve.is_numeric else _draw_words
        draw(axes, curve, shown(curve.gaps), shown(curve.intervals), shown(curve.observed), level)
        for crossing in claim.crossings:
            axes.axvline(crossing.at, color=INK, linewidth=0.8, linestyle=":")
        axes.set_xlabel(
            "\n".join(style.fitted(line, 0.85 * share) for line in (names.of(claim.variable), note) if line)
        )
        axes.set(yscale="log" if as_factor else "linear", ylim=shown(limits))
        if as_factor:
            log_ticks(axes.yaxis)
    unit = ", as a factor" if as_factor else ", %" if scale.is_ratio else ""
    for axes in panels[:: style.panel_columns(len(drawn))]:
        axes.set_ylabel(wrapped(printable(f"Lead of {pair[0]} in {scale.measure}{unit}"), 32))
    lows, highs = np.vstack([curve.intervals for _, curve, _ in drawn]).T
    for name, colour, leads in zip(pair, (PALE_FIRST, PALE_SECOND), (lows > 0, highs < 0), strict=True):
        if leads.any():
            panels[0].plot(
                [],
                [],
                color=colour,
                linewidth=6,
                solid_capstyle="butt",
                label=style.legend_label(f"{name} clearly ahead"),
            )
    style.add_legend(figure, panels[:1])
    return figure


def _draw_curve(
    axes: Axes, curve: Curve, gaps: np.ndarray, band: np.ndarray, observed: np.ndarray, level: float
) -> None:
    values = np.array(curve.values, float)
    lows, highs = band.T
    axes.fill_between(values, lows, highs, color=FAINT, linewidth=0)
    axes.fill_between(values, lows, highs, where=lows > level, color=PALE_FIRST, linewidth=0)
    axes.fill_between(values, lows, highs, where=highs < level, color=PALE_SECOND, linewidth=0)
    axes.plot(values, observed, "o", color=NEUTRAL, markersize=2.5)
    axes.plot(values, gaps, color=INK, linewidth=1.4)
    if curve.is_log:
        axes.set_xscale("log")
        log_ticks(axes.xaxis, most=5)
    else:
        keep_apart(axes.xaxis)


def _draw_words(
    axes: Axes, curve: Curve, gaps: np.ndarray, band: np.ndarray, observed: np.ndarray, level: float
) -> None:
    places = np.arange(len(gaps))
    lows, highs = band.T
    colours = np.where(lows > level, PALE_FIRST, np.where(highs < level, PALE_SECOND, FAINT))
    axes.bar(places, highs - lows, width=0.4, bottom=lows, color=colours.tolist())
    axes.plot(places, observed, "o", color=NEUTRAL, markersize=2.5)
    axes.hlines(gaps, places - 0.2, places + 0.2, color=INK, linewidth=1.4)
    axes.set_xticks(places, [style.fitted(number_text(word), 0.3 / len(places)) for word in curve.values])
    axes.set_xlim(-0.6, len(places) - 0.4)


def scaling_curves(scalings: Sequence[Scaling], pair: Sequence[str], names: Labels) -> Figure:
    """A panel for each knob. Its axis is the one on which the laws are straight, where they share a form."""
    scalings = scalings[:MOST_KNOBS]
    figure, panels = style.new_panels(len(scalings), 3.0 if len(scalings) > 1 else 3.6)
    for axes, scaling in zip(panels, scalings, strict=True):
        _draw_panel(axes, scaling, pair)
        axes.set_xlabel(style.fitted(names.of(scaling.knob), 0.85 / style.panel_columns(len(scalings))))
    for axes in panels[:: style.panel_columns(len(scalings))]:
        axes.set_ylabel(wrapped(printable(scalings[0].measure), 32))
    if any(point.is_bound for scaling in scalings for growth in scaling.growths for point in growth.points):
        panels[-1].plot([], [], linestyle="", marker=_BOUND, color=NEUTRAL, label="mostly timeouts")
    style.add_legend(figure, panels)
    return figure


def caption(scalings: Sequence[Scaling]) -> str:
    drawn = scalings[:MOST_KNOBS]
    text = (
        f"By {drawn[0].evidence}. Points are geometric means of the runs near each value, with 95% intervals. "
        "A line is solid where its law was fitted."
    )
    if not all(growth.law.held for scaling in drawn for growth in scaling.growths):
        text += " A law that did not hold goes on dashed, where it was challenged."
    if any(map(_drawn_crossings, drawn)):
        text += " A grey band is the 95% interval of a crossing."
    if any(growth.law.held and _end(each) > growth.law.reach for each in drawn for growth in each.growths):
        text += " Dotted lines are extrapolated."
    return text


def _draw_panel(axes: Axes, scaling: Scaling, pair: Sequence[str]) -> None:
    end = _end(scaling)
    heights = []
    for growth in scaling.growths:
        side = pair.index(growth.law.algorithm)
        heights += _draw_points(axes, growth, SIDE_COLOURS[side], MARKERS[side])
        heights += _draw_law(axes, growth.law, scaling, SIDE_COLOURS[side])
    for at, (low, high) in _drawn_crossings(scaling):
        axes.axvspan(max(low, scaling.low), min(high, end), color=NEUTRAL, alpha=0.18, linewidth=0)
        axes.axvline(at, color=INK, linewidth=0.6)
    is_log = all(growth.law.form == POWER for growth in scaling.growths)
    axes.set(xscale="log" if is_log else "linear", yscale="log", ylim=(min(heights) / _ROOM, max(heights) * _ROOM))
    log_ticks(axes.yaxis)
    if is_log:
        log_ticks(axes.xaxis, most=5)
    else:
        keep_apart(axes.xaxis)
    for line, growth in enumerate(reversed(scaling.growths)):
        axes.annotate(
            _law_label(growth.law),
            xy=(0, 1),
            xycoords="axes fraction",
            xytext=(0, 0.5 + 1.25 * line),
            textcoords="offset fontsize",
            color=SIDE_COLOURS[pair.index(growth.law.algorithm)],
        )


def _draw_points(axes: Axes, growth: Growth, colour: str, marker: str) -> list[float]:
    """Returns their heights."""
    means = [point for point in growth.points if not point.is_bound]
    bounds = [point for point in growth.points if point.is_bound]
    sizes = [point.size for point in means]
    label = style.legend_label(growth.law.algorithm)
    axes.vlines(sizes, [point.interval[0] for point in means], [point.interval[1] for point in means], colour, lw=0.8)
    axes.plot(sizes, [point.mean for point in means], marker, color=colour, markersize=3.2, label=label)
    axes.plot([point.size for point in bounds], [point.mean for point in bounds], ls="", marker=_BOUND, color=colour)
    return [point.mean for point in growth.points]


def _draw_law(axes: Axes, law: Law, scaling: Scaling, colour: str) -> list[float]:
    """Returns the heights that the panel must hold."""
    fitted_to = law.reach if law.held else law.split
    further_to = _end(scaling) if law.held else law.reach
    heights = []
    for ends, line in (((scaling.low, fitted_to), "-"), ((fitted_to, further_to), ":" if law.held else "--")):
        sizes = np.linspace(*ends, 100)
        curve = np.exp(np.minimum(law.logs_at(sizes), 200))
        axes.plot(sizes, curve, line, color=colour, linewidth=1.1)
        heights += [curve[0], curve[-1]] if law.held else []
    return heights


def _law_label(law: Law) -> str:
    if not law.held:
        return "no law fits" if law.verdict == FAILED else "law undecided"
    return f"{'power' if law.form == POWER else 'exponential, rate'} {number_text(law.rate, 3)}"


def _drawn_crossings(scaling: Scaling) -> list[tuple[float, tuple[float, float]]]:
    return [(each.at, each.interval) for each in scaling.crossings if each.at <= _FARTHEST * scaling.high]


def _end(scaling: Scaling) -> float:
    return max([scaling.high, *(min(high, 2 * at) for at, (_, high) in _drawn_crossings(scaling))])


def mechanism_figure(switch: Switch, names: Labels) -> Figure:
    """Of the largest mechanism."""
    mechanism = switch.mechanisms[0]
    histograms = mechanism.histograms[:_MOST_HISTOGRAMS]
    figure, panels = style.new_panels(len(histograms) + 1, 2.6)
    share = 0.9 / style.panel_columns(len(panels))
    label = style.legend_label(f"Where {names.in_region(situations_text(mechanism.conditions))}")
    for axes, histogram in zip(panels, histograms, strict=False):
        _draw_histogram(axes, histogram, label)
        axes.set_xlabel(style.fitted(names.of(histogram.indicator), share))
    _draw_shares(panels[-1], mechanism, label)
    style.add_legend(figure, panels)
    return figure


def _draw_histogram(axes: Axes, histogram: Histogram, label: str) -> None:
    axes.stairs(histogram.shares, histogram.edges, fill=True, color=FAINT, label="Other decisions")
    axes.stairs(histogram.inside, histogram.edges, fill=True, color=FIRST, label=label)
    axes.set_ylabel("Share of the decisions")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    keep_apart(axes.xaxis)


def _draw_shares(axes: Axes, mechanism: Mechanism, label: str) -> None:
    heights = np.array([mechanism.decisions, mechanism.share, mechanism.lost])
    lows, highs = np.array([mechanism.interval, mechanism.lost_interval]).T
    axes.axhline(1, color=NEUTRAL, linewidth=0.8)
    axes.bar(
        ["Decisions", "Lead gained\nby the loser", "Lead lost\nby the winner"], heights, 0.6, color=FIRST, label=label
    )
    axes.vlines([1, 2], lows, highs, color=INK, linewidth=1.2)
    axes.yaxis.set_major_formatter(PercentFormatter(1))

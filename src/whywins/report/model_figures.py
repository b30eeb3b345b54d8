"""Figures of a causal model's instances: the map of its regions, and sample trajectories."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from whywins.base.rounding import significant
from whywins.causal.model import CausalModel
from whywins.causal.rules import Rule, matching
from whywins.report import style
from whywins.report.lettering import line_count, sentence_case, wrapped
from whywins.report.style import MARKERS, NEUTRAL, SIDE_COLOURS, linear_part, log_ticks, set_symlog, tick_text

MAPPED = 2  # indicators
_AGREEMENT = 0.8  # of the predictions in a cell of the map, for it to be shaded
_UNCLEAR = len(SIDE_COLOURS)
_MOST_LEVELS = 8  # an indicator with so few values would hide its points behind each other
_BAND = 0.7  # of the distance between levels, over which each one's points are spread
_LEAST_LOG_SPAN = 8  # the greatest value over the least
_SYMLOG_GAIN = 0.6  # a scale that is partly linear is harder to read, so it must cut the unevenness to this share
_LABEL_LETTERS = 40  # as many as fit beside the map
_PANEL_LETTERS = 24  # as many as fit beside a panel


@dataclass(frozen=True, order=True)
class _Span:
    low: float
    high: float

    def holds(self, places: np.ndarray) -> np.ndarray:
        return (places > self.low) & (places <= self.high)

    def contains(self, other: "_Span") -> bool:
        return self.low <= other.low and other.high <= self.high


@dataclass(frozen=True)
class _Direction:
    """An indicator along one axis. One with few values has a band for each of its `levels`."""

    indicator: str
    places: np.ndarray  # of the instances
    levels: np.ndarray | None = None

    @classmethod
    def of(cls, indicator: str, values: np.ndarray, rng: np.random.Generator) -> "_Direction":
        levels = np.unique(values[~np.isnan(values)])
        if len(levels) > _MOST_LEVELS:
            return cls(indicator, values)
        bands = np.where(np.isnan(values), np.nan, np.searchsorted(levels, values))
        return cls(indicator, bands + _BAND * (rng.random(len(values)) - 0.5), levels)

    def span(self, rule: Rule, view: _Span) -> _Span:
        """The part of the view that a rule covers."""
        low = view.low
        high = view.high
        for condition in rule.conditions:
            if condition.indicator != self.indicator:
                continue
            if condition.above is not None:
                low = min(max(self._place(condition.above), low), high)
            if condition.up_to is not None:
                high = min(max(self._place(condition.up_to), low), high)
        return _Span(low, high)

    def _place(self, cut: float) -> float:
        return cut if self.levels is None else float(np.searchsorted(self.levels, cut, side="right")) - 0.5


def region_map(model: CausalModel) -> Figure:
    rng = np.random.default_rng(0)
    points = {name: np.array(values, float) for name, values in model.points.items()}
    directions = [_Direction.of(name, points[name], rng) for name in list(points)[:MAPPED]]
    is_strip = len(directions) == 1
    across = directions[0]
    up = _Direction("", rng.random(len(model.outcomes))) if is_strip else directions[1]
    figure = style.new_figure(2.3 if is_strip else 3.9)
    axes = figure.subplots()
    _draw_instances(axes, model, across, up)
    _fit_axis(axes, axes.xaxis, across, model)
    axes.set_xlabel(style.fitted(_title(model, across), 0.8))
    if is_strip:
        axes.set_yticks([])
    else:
        _fit_axis(axes, axes.yaxis, up, model)
        axes.set_ylabel(wrapped(_title(model, up), _LABEL_LETTERS))
    _draw_regions(axes, model.rules, matching(model.rules, points, len(model.outcomes)), across, up)
    style.add_legend(figure, [axes], markerscale=1.8)
    return figure


def _title(model: CausalModel, direction: _Direction) -> str:
    name = direction.indicator
    if choice := model.names.choice(name):
        return f"{sentence_case(choice.subject)} is {choice.word}"
    return sentence_case(model.labels[name]) if name in model.labels else model.names.introduced(name)


def _draw_instances(axes: Axes, model: CausalModel, across: _Direction, up: _Direction) -> None:
    for side, label in enumerate((f"{model.a} wins", f"{model.b} wins", "Tie")):
        if (shown := np.equal(model.outcomes, side)).any():
            axes.scatter(
                across.places[shown],
                up.places[shown],
                s=8 if style.is_narrow() else 18,
                color=SIDE_COLOURS[side],
                marker=MARKERS[side],
                alpha=0.8,
                linewidths=0,
                label=style.legend_label(label),
                zorder=3,
            )


def _draw_regions(axes: Axes, rules: Sequence[Rule], matched: np.ndarray, across: _Direction, up: _Direction) -> None:
    """The rules' outlines part the map into cells. A cell is shaded where its instances' rules agree on a winner."""
    width = _Span(*axes.get_xlim())
    height = _Span(*axes.get_ylim())
    boxes = [(across.span(rule, width), up.span(rule, height)) for rule in rules]
    for x, y in sorted(set(boxes)):
        axes.add_patch(_rectangle(x, y)).set(fill=False, edgecolor=NEUTRAL, linewidth=0.6)
    sides = np.array([rule.side if rule.clear else _UNCLEAR for rule in rules])
    for x, y in product(_cells([box[0] for box in boxes]), _cells([box[1] for box in boxes])):
        inside = x.holds(across.places) & y.holds(up.places)
        covering = [wide.contains(x) and tall.contains(y) for wide, tall in boxes]
        voters = sides[matched[inside]] if inside.any() else sides[covering]
        votes = np.bincount(voters, minlength=1)
        if votes.max() > _AGREEMENT * votes.sum() and votes.argmax() != _UNCLEAR:
            axes.add_patch(_rectangle(x, y)).set(facecolor=SIDE_COLOURS[votes.argmax()], alpha=0.13, linewidth=0)
    axes.set(xlim=(width.low, width.high), ylim=(height.low, height.high))


def _cells(spans: Sequence[_Span]) -> list[_Span]:
    edges = sorted({edge for span in spans for edge in (span.low, span.high)})
    return [_Span(low, high) for low, high in pairwise(edges)]


def _rectangle(x: _Span, y: _Span) -> Rectangle:
    return Rectangle((x.low, y.low), x.high - x.low, y.high - y.low)


def _fit_axis(axes: Axes, axis: Axis, direction: _Direction, model: CausalModel) -> None:
    if direction.levels is None:
        _fit_scale(axes, axis, direction.places[~np.isnan(direction.places)])
        return
    if model.names.choice(direction.indicator):
        labels = ["yes" if level else "no" for level in direction.levels]
    else:
        labels = [tick_text(significant(level, 4)) for level in direction.levels]
    axis.set_ticks(range(len(labels)), labels)
    set_limits = axes.set_xlim if axis is axes.xaxis else axes.set_ylim
    set_limits(-0.5, max(len(labels), 1) - 0.5)


def _fit_scale(axes: Axes, axis: Axis, values: np.ndarray) -> None:
    """A logarithmic scale where it spreads the points more evenly than a linear one."""
    if values.min() > 0:
        is_wide = values.max() >= _LEAST_LOG_SPAN * values.min()
        if not is_wide or _unevenness(np.log(values)) >= _unevenness(values):
            return
        set_scale = axes.set_xscale if axis is axes.xaxis else axes.set_yscale
        set_scale("log")
    else:
        if _unevenness(np.arcsinh(values / linear_part(values))) >= _SYMLOG_GAIN * _unevenness(values):
            return
        set_symlog(axes, axis, values)
    axes.autoscale_view()
    log_ticks(axis)


def _unevenness(values: np.ndarray) -> float:
    """How far the values lie, on average, from an even spread over their range."""
    places = (np.sort(values) - values.min()) / np.ptp(values)
    return float(np.abs(places - np.linspace(0, 1, len(values))).mean())


def trajectories(model: CausalModel) -> Figure:
    instances = {sample.winner: sample.instance for sample in model.trajectories}
    share = 0.8 / style.panel_columns(len(instances))
    titles = [style.fitted(f"{winner} wins on {instance}", share) for winner, instance in instances.items()]
    figure, panels = style.new_panels(len(titles), 2.1 + style.text_height(max(map(line_count, titles))))
    for axes, winner, title in zip(panels, instances, titles, strict=True):
        samples = [sample for sample in model.trajectories if sample.winner == winner]
        for sample in samples:
            is_second = sample.algorithm == model.b
            axes.plot(
                sample.steps,
                sample.fitness,
                linestyle="--" if is_second else "-",
                color=style.SIDE_COLOURS[is_second],
                linewidth=1.1,
                marker="o" if len(sample.steps) == 1 else "",  # a line through one point would not show
                label=style.legend_label(sample.algorithm),
            )
        quantity = sentence_case(samples[0].label)
        axes.set(title=title, xscale="log", xlabel="Solutions accepted", ylabel=wrapped(quantity, _PANEL_LETTERS))
        log_ticks(axes.xaxis)
    style.add_legend(figure, panels)
    return figure

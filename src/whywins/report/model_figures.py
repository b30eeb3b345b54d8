"""Figures of a causal model: the map of its regions, and sample trajectories."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from whywins.causal.model import CausalModel
from whywins.causal.rules import Rule, matching
from whywins.report.style import (
    NEUTRAL,
    SIDE_COLOURS,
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

_AGREEMENT = 0.8  # of the predictions in a cell of the map, for it to be shaded
_UNCLEAR = len(SIDE_COLOURS)
_LEAST_LOG_SPAN = 8  # the greatest value over the least
_LEAST_FOR_LOG_SCALE = 10  # points
_BUNCHED = 0.2  # the middle half of the points lies within this share of their range


def region_map(model: CausalModel) -> Figure:
    """The instances on the two indicators that decide the most."""
    names = list(model.points)[:2]
    outcomes = np.array(model.outcomes)
    columns = [np.array(model.points[name], float) for name in names]
    figure = new_figure(4.2 if len(names) == 2 else 2.6)
    axes = figure.subplots()
    if len(names) == 1:
        columns.append(np.random.default_rng(0).random(len(outcomes)))
        axes.set_yticks([])
    for side, label in enumerate((f"{model.a} wins", f"{model.b} wins", "Tie")):
        if (shown := outcomes == side).any():
            style = {
                "s": 7 if is_narrow() else 16,
                "color": SIDE_COLOURS[side],
                "marker": "o^s"[side],
                "alpha": 0.7,
                "linewidths": 0,
            }
            axes.scatter(columns[0][shown], columns[1][shown], label=legend_label(label), zorder=3, **style)  # type: ignore[arg-type]
    for axis, name, values in zip((axes.xaxis, axes.yaxis), names, columns, strict=False):
        _fit_scale(axes, axis, values[~np.isnan(values)])
        title = sentence_case(model.labels[name]) if name in model.labels else model.names.introduced(name)
        axis.set_label_text(fitted(title, 0.8) if axis is axes.xaxis else wrapped(title, 44))
    limits = axes.get_xlim(), axes.get_ylim()
    points = {name: np.array(values, float) for name, values in model.points.items()}
    sides = np.array([rule.side if rule.clear else _UNCLEAR for rule in model.rules])
    predicted = sides[matching(model.rules, points, len(outcomes))]
    boxes = [_box(rule, names, limits) for rule in model.rules]
    for left, right, bottom, top in sorted(set(boxes)):
        axes.add_patch(
            Rectangle((left, bottom), right - left, top - bottom, fill=False, edgecolor=NEUTRAL, linewidth=0.6)
        )
    across, up = (sorted({edge for box in boxes for edge in box[ends]}) for ends in (slice(2), slice(2, 4)))
    for (left, right), (bottom, top) in product(pairwise(across), pairwise(up)):
        inside = (columns[0] > left) & (columns[0] <= right) & (columns[1] > bottom) & (columns[1] <= top)
        covering = [
            side
            for side, box in zip(sides, boxes, strict=True)
            if box[0] <= left and right <= box[1] and box[2] <= bottom and top <= box[3]
        ]
        votes = np.bincount(predicted[inside] if inside.any() else np.array(covering, int), minlength=1)
        if votes.max() > _AGREEMENT * votes.sum() and votes.argmax() != _UNCLEAR:
            fill = SIDE_COLOURS[votes.argmax()], 0.13
            axes.add_patch(Rectangle((left, bottom), right - left, top - bottom, facecolor=fill, edgecolor="none"))
    axes.set(xlim=limits[0], ylim=limits[1])
    add_legend(figure, axes, markerscale=1.8)
    return figure


def _box(rule: Rule, names: list[str], limits: Sequence[tuple[float, float]]) -> tuple[float, ...]:
    """Left, right, bottom and top of a rule's region on the map."""
    spans = list(limits)
    for condition in (condition for condition in rule.conditions if condition.indicator in names):
        low, high = spans[axis := names.index(condition.indicator)]
        spans[axis] = (
            low if condition.above is None else min(max(condition.above, low), high),
            high if condition.up_to is None else min(max(condition.up_to, low), high),
        )
    return (*spans[0], *spans[1])


def _fit_scale(axes: Axes, axis: Axis, values: np.ndarray) -> None:
    """A logarithmic scale where it spreads the points more evenly than a linear one."""
    if len(values) < _LEAST_FOR_LOG_SCALE or not np.ptp(values):
        return
    set_scale = axes.set_xscale if axis is axes.xaxis else axes.set_yscale
    if values.min() > 0:
        if values.max() < _LEAST_LOG_SPAN * values.min() or _unevenness(np.log(values)) >= _unevenness(values):
            return
        set_scale("log")
    elif len(np.unique(values)) > 3 and np.subtract(*np.quantile(values, [0.75, 0.25])) <= _BUNCHED * np.ptp(values):
        sizes = np.abs(values[values != 0])
        linear_part = 10 ** np.floor(np.log10(min(np.quantile(sizes, 0.15), sizes.max() / 10)))
        set_scale("symlog", linthresh=linear_part, linscale=0.5)
    else:
        return
    axes.autoscale_view()
    log_ticks(axis)


def _unevenness(values: np.ndarray) -> float:
    """How far the values lie, on average, from an even spread over their range."""
    places = (np.sort(values) - values.min()) / np.ptp(values)
    return float(np.abs(places - np.linspace(0, 1, len(values))).mean())


def trajectories(model: CausalModel) -> Figure:
    winners = list(dict.fromkeys(sample["winner"] for sample in model.trajectories))
    figure, panels = new_panels(len(winners), 2.6)
    share = 0.8 / panel_columns(len(winners))
    for axes, winner in zip(panels, winners, strict=True):
        samples = [sample for sample in model.trajectories if sample["winner"] == winner]
        for sample in samples:
            is_second = sample["algorithm"] == model.b
            axes.plot(
                sample["steps"],
                sample["fitness"],
                "--" if is_second else "-",
                color=SIDE_COLOURS[is_second],
                linewidth=1.1,
                marker="o" if len(sample["steps"]) == 1 else "",  # a line through one point would not show
                label=legend_label(sample["algorithm"]),
            )
        axes.set_title(f"{fitted(f'{winner} wins', share, 1)}\n{fitted(samples[0]['instance'], share, 1)}")
        axes.set(xscale="log", xlabel="Solutions accepted")
        axes.set_ylabel(wrapped(sentence_case(samples[0].get("label", "fitness")), 28))
        log_ticks(axes.xaxis)
    add_legend(figure, max(panels, key=lambda axes: len(axes.lines)))
    return figure

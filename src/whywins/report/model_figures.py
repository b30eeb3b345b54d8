"""Figures of a causal model: the map of its regions, and sample trajectories."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from whywins.causal.model import CausalModel
from whywins.causal.rules import Rule, probabilities
from whywins.report.style import NEUTRAL, SIDE_COLOURS, new_figure, wrapped

_AGREEMENT = 0.8  # of the predictions in a cell of the map, for it to be shaded
_LEAST_LOG_SPAN = 8  # the greatest value over the least; it holds two or more of the ticks 1, 2, 5, 10


def region_map(model: CausalModel) -> Figure:
    """The instances on the two indicators that decide the most."""
    names, outcomes = list(model.points)[:2], np.array(model.outcomes)
    columns = [np.array(model.points[name], float) for name in names]
    figure = new_figure(4.6 if len(names) == 2 else 2.6)
    axes = figure.subplots()
    if len(names) == 1:
        columns.append(np.random.default_rng(0).random(len(outcomes)))
        axes.set_yticks([])
    for side, label in enumerate((f"{model.a} wins", f"{model.b} wins", "Tie")):
        if (shown := outcomes == side).any():
            style = {"s": 13, "color": SIDE_COLOURS[side], "marker": "o^s"[side], "alpha": 0.7, "linewidths": 0}
            axes.scatter(columns[0][shown], columns[1][shown], label=" " + wrapped(label, 40), zorder=3, **style)  # type: ignore[arg-type]
    for axis, name, values in zip((axes.xaxis, axes.yaxis), names, columns, strict=False):
        _fit_scale(axes, axis, values[~np.isnan(values)])
        meaning = model.meanings.get(name)
        axis.set_label_text(wrapped(f"{name}: {meaning}" if meaning else name, 100 if axis is axes.xaxis else 52))
    limits = axes.get_xlim(), axes.get_ylim()
    points = {name: np.array(values, float) for name, values in model.points.items()}
    predicted = probabilities(model.rules, points, len(outcomes)).argmax(axis=1)
    boxes = {_box(rule, names, limits) for rule in model.rules}
    for left, right, bottom, top in sorted(boxes):
        axes.add_patch(
            Rectangle((left, bottom), right - left, top - bottom, fill=False, edgecolor=NEUTRAL, linewidth=0.6)
        )
    across, up = (sorted({edge for box in boxes for edge in box[ends]}) for ends in (slice(2), slice(2, 4)))
    for (left, right), (bottom, top) in product(pairwise(across), pairwise(up)):
        inside = (columns[0] > left) & (columns[0] <= right) & (columns[1] > bottom) & (columns[1] <= top)
        votes = np.bincount(predicted[inside], minlength=1)
        if votes.max() > _AGREEMENT * votes.sum():
            fill = SIDE_COLOURS[votes.argmax()], 0.13
            axes.add_patch(Rectangle((left, bottom), right - left, top - bottom, facecolor=fill, edgecolor="none"))
    axes.set(xlim=limits[0], ylim=limits[1])
    figure.legend(loc="outside upper center", ncols=3, markerscale=1.8)
    return figure


def _box(rule: Rule, names: list[str], limits: Sequence[tuple[float, float]]) -> tuple[float, ...]:
    """Left, right, bottom and top of a rule's region on the map."""
    spans = list(limits)
    for condition in (condition for condition in rule.conditions if condition.indicator in names):
        low, high = spans[axis := names.index(condition.indicator)]
        spans[axis] = (
            low if condition.above is None else condition.above,
            high if condition.up_to is None else condition.up_to,
        )
    return (*spans[0], *spans[1])


def _fit_scale(axes: Axes, axis: Axis, values: np.ndarray) -> None:
    """A logarithmic scale where it spreads the points more evenly than a linear one."""
    if len(values) < 10 or not np.ptp(values):
        return
    set_scale = axes.set_xscale if axis is axes.xaxis else axes.set_yscale
    if values.min() > 0:
        if values.max() < _LEAST_LOG_SPAN * values.min() or _unevenness(np.log(values)) >= _unevenness(values):
            return
        set_scale("log")
        if values.max() < 1000 * values.min():  # powers of ten alone might leave one tick, or none
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    elif len(np.unique(values)) > 3 and np.subtract(*np.quantile(values, [0.75, 0.25])) <= 0.2 * np.ptp(values):
        sizes = np.abs(values[values != 0])
        linear_part = 10 ** np.floor(np.log10(min(np.quantile(sizes, 0.15), sizes.max() / 10)))
        set_scale("symlog", linthresh=linear_part, linscale=0.5)
    else:
        return
    plain_ticks(axis)
    axes.autoscale_view()


def _unevenness(values: np.ndarray) -> float:
    """How far the values lie, on average, from an even spread over their range."""
    places = (np.sort(values) - values.min()) / np.ptp(values)
    return float(np.abs(places - np.linspace(0, 1, len(values))).mean())


def plain_ticks(axis: Axis) -> None:
    axis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axis.set_minor_formatter(NullFormatter())


def trajectories(model: CausalModel) -> Figure:
    panels = list(dict.fromkeys((sample["winner"], sample["instance"]) for sample in model.trajectories))
    figure = new_figure(3.2)
    for axes, (winner, instance) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for sample in (sample for sample in model.trajectories if sample["winner"] == winner):
            colour = SIDE_COLOURS[sample["algorithm"] == model.b]
            axes.plot(
                sample["steps"],
                sample["fitness"],
                color=colour,
                linewidth=1.1,
                label=" " + wrapped(sample["algorithm"], 30),
            )
        title = f"{wrapped(f'{winner} wins', 45, 1)}\n{wrapped(instance, 45, 1)}"
        axes.set(xscale="log", xlabel="Solutions accepted", ylabel="Fitness", title=title)
        plain_ticks(axes.xaxis)
        axes.legend(loc="upper left")
    return figure

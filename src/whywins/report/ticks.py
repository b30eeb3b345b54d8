"""Scales and ticks that a reader can place a value on."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, FuncFormatter, Locator, LogLocator, MaxNLocator, NullFormatter

from whywins.report.style import LETTER_WIDTH, letters_wide

_SUFFIXES = {1e9: "G", 1e6: "M", 1e3: "k"}
_PLAIN_SIZES = (1e-3, 1e12)  # beyond these, a tick is a power of ten
_LINEAR_SHARE = 0.15  # of the values that are not zero, which may lie in the linear part of a scale
_MOST_DECADES = 6  # beyond that part, or the ticks would crowd
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# An axis of fewer decades than each of these needs ticks between the powers of ten.
_FEW_DECADES = {1.5: (1, 2, 5), 2.2: (1, 3)}
_LEAST_DECADES = 0.7  # from here on, an axis holds two of 1, 2 and 5
_LABEL_GAP = 0.8  # in letters


class _Spaced(Locator):
    """Every tick of another locator, or every second or third, so that the labels of a level axis stay apart."""

    def __init__(self, axis: Axis, ticks: Locator) -> None:
        ticks.set_axis(axis)
        self._axis = axis
        self._ticks = ticks

    def __call__(self) -> Sequence[float]:
        low, high = sorted(self._axis.get_view_interval())
        ticks = [tick for tick in self._ticks() if low <= tick <= high or math.isclose(tick, high)]
        anchor = next((ticks.index(mark) for mark in (0, 1) if mark in ticks), 0)
        thinned = (ticks[anchor % stride :: stride] for stride in range(1, len(ticks)))
        return next(filter(self._are_apart, thinned), ticks[anchor : anchor + 1])

    def _are_apart(self, ticks: list[float]) -> bool:
        axes = self._axis.axes
        pixels = axes.get_xaxis_transform().transform([(tick, 0) for tick in ticks])[:, 0]
        letter = LETTER_WIDTH * float(self._axis.majorTicks[0].label1.get_fontsize()) * axes.figure.dpi
        widths = np.array([letters_wide(label) for label in self._axis.get_major_formatter().format_ticks(ticks)])
        return bool((np.abs(np.diff(pixels)) / letter >= (widths[1:] + widths[:-1]) / 2 + _LABEL_GAP).all())


def keep_apart(axis: Axis) -> None:
    """How much room the ticks have is known only when the figure is drawn."""
    if axis is axis.axes.xaxis:
        axis.set_major_locator(_Spaced(axis, axis.get_major_locator()))


def percent_ticks(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=(1, 2, 2.5, 5), min_n_ticks=3))
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{tick_text(round(100 * share, 8))}%"))
    keep_apart(axis)


def whole_ticks(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(6, steps=(1, 2, 5), integer=True, min_n_ticks=1))


def log_ticks(axis: Axis, most: int = 6) -> None:
    """Plain numbers, and at least two of them, on a logarithmic axis whose data are drawn."""
    low, high = sorted(axis.get_view_interval())
    axis.set_major_formatter(FuncFormatter(lambda value, _: tick_text(value)))
    axis.set_minor_formatter(NullFormatter())
    if axis.get_scale() != "log":
        return
    decades = math.log10(high / low)
    multiples = next((multiples for limit, multiples in _FEW_DECADES.items() if decades < limit), None)
    if decades < _LEAST_DECADES:
        axis.set_major_locator(MaxNLocator(4))
    elif multiples:
        axis.set_major_locator(LogLocator(subs=multiples))
    else:
        stride = math.ceil(decades / most)
        powers = range(math.ceil(math.log10(low)), math.floor(math.log10(high)) + 1)
        axis.set_major_locator(FixedLocator([10.0**power for power in powers if power % stride == 0]))
    keep_apart(axis)


def set_symlog(axes: Axes, axis: Axis, values: np.ndarray) -> None:
    """A logarithmic scale with a linear part round zero, for values of which some are not positive."""
    set_scale = axes.set_xscale if axis is axes.xaxis else axes.set_yscale
    set_scale("symlog", linthresh=linear_part(values), linscale=1)


def linear_part(values: np.ndarray) -> float:
    """The power of ten at which that part ends."""
    sizes = np.abs(values[values != 0])
    end = np.clip(np.quantile(sizes, _LINEAR_SHARE), sizes.max() / 10**_MOST_DECADES, sizes.max() / 10)
    return float(10 ** np.floor(np.log10(end)))


def tick_text(value: float) -> str:
    if value < 0:
        return f"−{tick_text(-value)}"
    if value and not _PLAIN_SIZES[0] <= value < _PLAIN_SIZES[1]:
        digits, power = f"{value:e}".split("e")
        factor = "" if float(digits) == 1 else f"{float(digits):g}×"
        return f"{factor}10{str(int(power)).translate(_SUPERSCRIPTS)}"
    for size, suffix in _SUFFIXES.items():
        if value >= size:
            return f"{value / size:g}{suffix}"
    return f"{abs(value):g}"

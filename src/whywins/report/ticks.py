"""Scales and ticks that a reader can place a value on."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, MaxNLocator, NullFormatter

_SUFFIXES = {1e9: "G", 1e6: "M", 1e3: "k"}
_PLAIN_SIZES = (1e-3, 1e12)  # beyond these, a tick is a power of ten
_LINEAR_SHARE = 0.15  # of the values that are not zero, which may lie in the linear part of a scale
_MOST_DECADES = 6  # beyond that part, or the ticks would crowd
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# An axis of fewer decades than each of these needs ticks between the powers of ten.
_FEW_DECADES = {1.5: (1, 2, 5), 2.2: (1, 3)}


def percent_ticks(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=(1, 2, 2.5, 5), min_n_ticks=3))
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{tick_text(round(100 * share, 8))}%"))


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
    if decades < 1:
        axis.set_major_locator(MaxNLocator(4))
    elif multiples:
        axis.set_major_locator(LogLocator(subs=multiples))
    else:
        stride = math.ceil(decades / most)
        powers = range(math.ceil(math.log10(low)), math.floor(math.log10(high)) + 1)
        axis.set_major_locator(FixedLocator([10.0**power for power in powers if power % stride == 0]))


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

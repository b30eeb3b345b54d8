"""One look for every figure: colours that stay distinct for colour-blind readers, panels, scales and ticks."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextToPath
from matplotlib.ticker import FixedLocator, FuncFormatter, Locator, LogLocator, MaxNLocator, NullFormatter

from whywins.report.lettering import line_count, printable, wrapped

FIRST = "#0072b2"
SECOND = "#e69f00"
NEUTRAL = "#8a8f98"
SIDE_COLOURS = (FIRST, SECOND, NEUTRAL)
PALE_FIRST = "#8cc1e3"
PALE_SECOND = "#f6d48a"
INK = "#1d2530"
FAINT = "#c3c9d1"
PALETTE = (FIRST, SECOND, "#009e73", "#cc79a7", "#d55e00", "#56b4e9", INK, NEUTRAL)
MARKERS = "o^sD"  # so that series differ in grey too
VERDICT_COLOURS = {
    "cleared": "#3f5873",
    "confirmed": "#007a5a",
    "refuted": "#c43c00",
    "inconclusive": "#6b7280",
    "not testable": "#6b7280",
}
PAGE_WIDTH = 8.6  # in inches
_NARROW = 5.0  # below this, panels stand one above the other
_PAGE_TYPE = 9.5  # in points
_COLUMN_TYPE = 7.5
LETTER_WIDTH = 0.57 / 72  # in inches, for each point of the type's size
LINE_HEIGHT = 1.2 / 72
_MOST_PANEL_COLUMNS = 3
_LEGEND_HANDLE = 6  # in letters, with the space to the next column
_ROW_LABEL_SHARE = 0.45  # of a figure's width
_REMEMBERED_LABELS = 4096  # ticks are measured again at every pass of the layout

_SETTINGS = {
    "text.parse_math": False,  # a $ in a user's name is text
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.color": INK,
    "axes.edgecolor": NEUTRAL,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "figure.labelsize": "medium",
    "legend.frameon": False,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.2,
    "svg.fonttype": "none",
    "svg.hashsalt": "whywins",
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
}
_SUFFIXES = {1e9: "G", 1e6: "M", 1e3: "k"}
_PLAIN_SIZES = (1e-3, 1e12)  # beyond these, a tick is a power of ten
_LINEAR_SHARE = 0.15  # of the values that are not zero, which may lie in the linear part of a scale
_MOST_DECADES = 6  # beyond that part, or the ticks would crowd
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# An axis of fewer decades than each of these needs ticks between the powers of ten.
_FEW_DECADES = {1.5: (1, 2, 5), 2.2: (1, 3)}
_LEAST_DECADES = 0.7  # from here on, an axis holds two of 1, 2 and 5
_LABEL_GAP = 0.8  # in letters


@contextmanager
def styled(width: float = PAGE_WIDTH) -> Iterator[None]:
    """Figures made inside are laid out for this width, so that none need be scaled down to fit a column."""
    sizes = {"figure.figsize": (width, width), "font.size": _COLUMN_TYPE if width < _NARROW else _PAGE_TYPE}
    with matplotlib.rc_context(_SETTINGS | sizes), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def figure_width() -> float:
    return float(matplotlib.rcParams["figure.figsize"][0])


def is_narrow() -> bool:
    return figure_width() < _NARROW


def letters(share: float = 1.0) -> int:
    """About how many fit in this share of a figure's width."""
    return int(share * figure_width() / (LETTER_WIDTH * matplotlib.rcParams["font.size"]))


@lru_cache(_REMEMBERED_LABELS)
def letters_wide(label: str) -> float:
    """Its widest line as it is drawn, in letters of the usual width."""
    font = FontProperties(size=1)
    points = max(TextToPath().get_text_width_height_descent(line, font, ismath=False)[0] for line in label.split("\n"))
    return float(points / 72 / LETTER_WIDTH)


def fitted(text: str, share: float) -> str:
    """In lines that fit this share of a figure's width. Capitals take more room than most letters."""
    text = printable(text)
    stretch = max(letters_wide(text) / len(text), 1) if text else 1
    return wrapped(text, int(letters(share) / stretch))


def text_height(lines: float) -> float:
    """In inches on a page, as `new_figure` takes it."""
    return lines * LINE_HEIGHT * _PAGE_TYPE


def new_figure(height: float) -> Figure:
    """`height` is for a page, and without a legend. It shrinks with the type."""
    return Figure((figure_width(), _scaled(height)), layout="constrained")


def new_panels(count: int, height: float) -> tuple[Figure, list[Axes]]:
    """Side by side on a page, and stacked in a column. `height` is that of a row."""
    columns = panel_columns(count)
    rows = math.ceil(count / columns)
    figure = new_figure(0.3 + height * rows)
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def panel_columns(count: int) -> int:
    """Rows are filled evenly: four panels stand two by two."""
    rows = count if is_narrow() else math.ceil(count / _MOST_PANEL_COLUMNS)
    return math.ceil(count / rows)


def row_label(text: str) -> str:
    return fitted(text, _ROW_LABEL_SHARE)


def new_rows(labels: Sequence[str], row_height: float, width_ratios: Sequence[float] = (1,)) -> Figure:
    """Panels side by side with a row for each label, from the top. A row grows to hold the tallest label."""
    row_height = max(row_height, text_height(max(map(line_count, labels)) + 0.4))
    figure = new_figure(0.8 + row_height * len(labels))
    figure.subplots(1, len(width_ratios), sharey=True, width_ratios=width_ratios)
    figure.axes[0].set_yticks(range(len(labels)), labels)
    figure.axes[0].set_ylim(len(labels) - 0.5, -0.5)
    return figure


def label_below(figure: Figure, *texts: str) -> None:
    """A label for each panel of `new_rows`, in the room that the rows' labels leave."""
    taken = max(letters_wide(label.get_text()) for label in figure.axes[0].get_yticklabels())
    labels = [fitted(text, (0.92 - taken / letters()) / len(texts)) for text in texts]
    for axes, label in zip(figure.axes, labels, strict=False):
        axes.set_xlabel(label)
    _heighten(figure, text_height(max(map(line_count, labels)) - 1))


def legend_label(text: str) -> str:
    """The invisible mark keeps a name that starts with an underscore, which a legend would leave out."""
    return ("\u200b" if text.startswith("_") else "") + fitted(text, 0.96 - _LEGEND_HANDLE / letters())


def add_legend(figure: Figure, axes: Sequence[Axes], markerscale: float = 1.0) -> None:
    """What these axes hold, each thing once, in as many columns as fit. The figure grows by its height."""
    handles: dict[str, Artist] = {}
    for panel in axes:
        drawn, labels = panel.get_legend_handles_labels()
        handles.update(zip(labels, drawn, strict=True))
    if not handles:
        return
    widths = [letters_wide(label) + _LEGEND_HANDLE for label in handles]
    columns = len(handles) if sum(widths) <= letters() else max(int(letters() / max(widths)), 1)
    figure.legend(handles.values(), handles, loc="outside upper center", ncols=columns, markerscale=markerscale)
    rows = math.ceil(len(handles) / columns)
    _heighten(figure, rows * text_height(max(map(line_count, handles)) + 0.4))


def _scaled(height: float) -> float:
    return height * float(matplotlib.rcParams["font.size"]) / _PAGE_TYPE


def _heighten(figure: Figure, height: float) -> None:
    figure.set_figheight(figure.get_figheight() + _scaled(height))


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

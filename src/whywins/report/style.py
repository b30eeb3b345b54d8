"""One look for every figure. The colours stay distinct for colour-blind readers."""

import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

FIRST, SECOND, NEUTRAL = SIDE_COLOURS = ("#0072b2", "#e69f00", "#8a8f98")
INK = "#1d2530"
FAINT = "#c3c9d1"
PALETTE = (FIRST, SECOND, "#009e73", "#cc79a7", "#d55e00", "#56b4e9", INK, NEUTRAL)
VERDICT_COLOURS = {
    "cleared": "#3f5873",
    "confirmed": "#007a5a",
    "refuted": "#c43c00",
    "inconclusive": "#6b7280",
    "not testable": "#6b7280",
}
PAGE_WIDTH = 8.6  # in inches
_NARROW = 5.0  # below this, panels stand one above the other
_PAGE_TYPE, _COLUMN_TYPE = 9.5, 7.5  # in points
_LETTER_WIDTH = 0.56 / 72  # in inches, for each point of the type's size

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
    "legend.handletextpad": 0.2,
    "svg.fonttype": "none",
    "svg.hashsalt": "whywins",
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
}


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


def new_figure(height: float) -> Figure:
    """`height` is for a page. It shrinks with the type."""
    return Figure((figure_width(), height * matplotlib.rcParams["font.size"] / _PAGE_TYPE), layout="constrained")


def new_panels(count: int, height: float, most_columns: int = 3) -> tuple[Figure, list[Axes]]:
    """Side by side on a page, and stacked in a column. `height` is that of a row."""
    columns = panel_columns(count, most_columns)
    rows = -(-count // columns)
    figure = new_figure(0.6 + height * rows)
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def panel_columns(count: int, most_columns: int = 3) -> int:
    return 1 if is_narrow() else min(count, most_columns)


def add_legend(figure: Figure, axes: Axes, markerscale: float = 1.0) -> None:
    """Above the figure, in as many columns as fit."""
    handles, labels = axes.get_legend_handles_labels()
    handle_letters = 7
    widest = max(len(line) for label in labels for line in label.splitlines()) + handle_letters
    is_one_row = sum(map(len, labels)) + handle_letters * len(labels) <= letters()
    columns = len(labels) if is_one_row else max(letters() // widest, 1)
    figure.legend(
        handles, labels, loc="outside upper center", ncols=columns, markerscale=markerscale, columnspacing=1.2
    )


def letters(share: float = 1.0) -> int:
    """About how many fit in this share of a figure's width."""
    return int(share * figure_width() / (_LETTER_WIDTH * matplotlib.rcParams["font.size"]))


def fitted(text: str, share: float, lines: int = 3) -> str:
    return wrapped(text, letters(share), lines)


def sentence_case(text: str) -> str:
    """With a capital, unless it opens with a symbol such as `n` or `pH`."""
    word = text.partition(" ")[0]
    return text[0].upper() + text[1:] if len(word) > 2 and word.isascii() and word.islower() else text


def legend_label(text: str, lines: int = 2) -> str:
    """The space keeps a name that starts with an underscore, which a legend would leave out."""
    return " " + fitted(text, 0.8, lines)


def log_ticks(axis: Axis) -> None:
    """Plain numbers, and at least two of them, on a logarithmic axis whose data are drawn."""
    low, high = sorted(axis.get_view_interval())
    decades = np.log10(high / low) if low > 0 else np.inf
    if decades < 1:
        axis.set_major_locator(MaxNLocator(4))
    elif decades < 2.2:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 1.5 else (1, 3)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: _tick_text(value)))
    axis.set_minor_formatter(NullFormatter())


def _tick_text(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1000 * size:
            return f"{value / size:.6g}{suffix}"
    return f"{value:.6g}"


def wrapped(text: str, width: int, lines: int = 3) -> str:
    """A label that fits. Control characters, which SVG cannot hold, are dropped."""
    printable = "".join(character for character in text if character.isprintable())
    bound = re.sub(r" ([≤>]) ", "\u00a0\\1\u00a0", printable)  # a cut stays on the line of its indicator
    filled = textwrap.fill(bound, width, max_lines=lines, placeholder="…", break_on_hyphens=False)
    return filled.replace("\u00a0", " ")

"""One look for every figure. The colours stay distinct for colour-blind readers."""

import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
from matplotlib.figure import Figure

FIRST, SECOND, NEUTRAL = SIDE_COLOURS = ("#0072b2", "#e69f00", "#8a8f98")
INK, FAINT = "#1d2530", "#c3c9d1"
PALETTE = (FIRST, SECOND, "#009e73", "#cc79a7", "#d55e00", "#56b4e9", INK, NEUTRAL)
VERDICT_COLOURS = {"confirmed": "#007a5a", "refuted": "#c43c00", "inconclusive": "#6b7280", "not testable": "#6b7280"}
WIDTH = 8.6

_SETTINGS = {
    "text.parse_math": False,  # a $ in a user's name is text
    "font.size": 9.5,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.color": INK,
    "axes.edgecolor": NEUTRAL,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "whywins",
    "pdf.fonttype": 42,
    "savefig.dpi": 160,
}


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def new_figure(height: float) -> Figure:
    return Figure((WIDTH, height), layout="constrained")


def wrapped(text: str, width: int, lines: int = 3) -> str:
    """A label that fits. Control characters, which SVG cannot hold, are dropped."""
    printable = "".join(character for character in text if character.isprintable())
    return textwrap.fill(printable, width, max_lines=lines, placeholder="…", break_on_hyphens=False)

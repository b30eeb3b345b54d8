"""A table as a LaTeX tabular that needs only booktabs, and fits the text of a page."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from whywins.report.lettering import joints, label_lines, printable
from whywins.report.table_text import Column, TextTable

# Widths are in letters, of half an em each. The page's text is 6.5 inches wide, and set in 10 points.
_LETTER = 0.5
_PAGE = 90
_PAGE_IN_SMALL_TYPE = 104
_GAP = 2.4  # between columns
_NARROW_GAP = 1.9
_MOST_LINES = 2  # of a cell or, roughly, of a heading
_LEAST_WRAPPED = 9  # no column is wrapped to less
_LEAST_REGION = 25
_LEAST_HEADING = 7
_LONGEST_WHOLE_WORD = 14  # of a heading
_SMALL_TYPE = r"\footnotesize\setlength{\tabcolsep}{4pt}"

# The Greek letters that look like Latin ones have no command.
_LIKE_LATIN = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))  # noqa: RUF001


def _greek(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    return "\\" + (name.capitalize() if letter.isupper() else name)


_MATHS = {
    **{letter: _greek(letter) for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"},
    "ς": r"\varsigma",
    "ϵ": r"\epsilon",
    "ϕ": r"\phi",
    "\N{SCRIPT SMALL L}": r"\ell",
    "≤": r"\le",
    "≥": r"\ge",
    "≠": r"\ne",
    "≈": r"\approx",
    "∞": r"\infty",
    "√": r"\surd",
    "−": "-",
    "<": "<",
    ">": ">",
    **{digit: f"_{unicodedata.digit(digit)}" for digit in "₀₁₂₃₄₅₆₇₈₉"},
    **{digit: f"^{unicodedata.digit(digit)}" for digit in "⁰⁴⁵⁶⁷⁸⁹"},  # LaTeX knows the other three
}
_ESCAPES = str.maketrans(
    {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "–": r"\textendash{}",
        # After the line break that ends a row, these three would be read as its options.
        **{character: f"{{{character}}}" for character in "[]*"},
        **{character: "\\" + character for character in "&%$#_{}"},
        **{character: f"${command}$" for character, command in _MATHS.items()},
        **_LIKE_LATIN,
    }
)
_EXPONENT = re.compile(r"e\+?(-?)0*(\d+)")


def tabular(table: TextTable) -> str:
    columns = table.columns
    widths = [max(len(column.heading), _widest(column)) for column in columns]
    if sum(widths) + _GAP * len(columns) <= _PAGE:
        return _environment(columns, widths) + "\n"
    return f"{{{_SMALL_TYPE}\n{_narrowed(columns)}}}\n"


def _narrowed(columns: list[Column]) -> str:
    """Texts are wrapped. If that squeezes them, a single pair's names, and then the regions, go across the table."""
    above = []
    sides = [column for column in columns if column.heading in ("A", "B")]
    if _is_squeezed(columns) and sides and all(len(set(side.cells)) == 1 for side in sides):
        above = [f"{side.heading}: {side.cells[0]}" for side in sides]
        columns = [column for column in columns if column not in sides]
    if columns[0].is_region and _regions_go_across(columns):
        return _environment(columns[1:], _fitted_widths(columns[1:]), above, regions=columns[0].cells)
    return _environment(columns, _fitted_widths(columns), above)


def _is_squeezed(columns: list[Column]) -> bool:
    widths = _fitted_widths(columns)
    return any(_widest(column) > _MOST_LINES * width for column, width in zip(columns, widths, strict=True))


def _regions_go_across(columns: list[Column]) -> bool:
    regions = columns[0]
    width = _fitted_widths(columns)[0]
    are_repeated = any(one == other for one, other in pairwise(regions.cells))
    return _widest(regions) > width and (are_repeated or width < _LEAST_REGION)


def _environment(
    columns: list[Column], widths: list[int], above: Sequence[str] = (), regions: Sequence[str] = ()
) -> str:
    kinds = "".join(map(_kind, columns, widths))
    lines = [rf"\begin{{tabular}}{{{kinds}}}"]
    for text in above:
        lines += _across(text, widths)
    lines += [r"\toprule", " & ".join(map(_heading, columns, widths)) + r" \\", r"\midrule"]
    # After \raggedright, \\ would end a line of the last cell rather than the row.
    row_end = r" \tabularnewline" if _widest(columns[-1]) > widths[-1] else r" \\"
    for place, row in enumerate(zip(*map(_cells, columns, widths), strict=True)):
        if regions and (place == 0 or regions[place] != regions[place - 1]):
            lines += [r"\addlinespace", *_across(regions[place], widths)]
        lines.append(" & ".join(row) + row_end)
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _across(text: str, widths: list[int]) -> list[str]:
    letters = max(int(sum(widths) + _NARROW_GAP * len(widths)), _PAGE)
    return [
        rf"\multicolumn{{{len(widths)}}}{{l}}{{\itshape {_escaped(line)}}} \\" for line in label_lines(text, letters)
    ]


def _widest(column: Column) -> int:
    return max(map(len, column.cells), default=0)


def _fitted_widths(columns: list[Column]) -> list[int]:
    """The widest column of text gives way, a letter at a time, until the table fits."""
    widths = [max(_stacked_width(column.heading), _widest(column)) for column in columns]
    least = [max(_stacked_width(column.heading), _least_width(column)) for column in columns]
    while sum(widths) + _NARROW_GAP * len(columns) > _PAGE_IN_SMALL_TYPE:
        can_shrink = [place for place, width in enumerate(widths) if width > least[place]]
        if not can_shrink:
            break
        widths[max(can_shrink, key=lambda place: widths[place])] -= 1
    return widths


def _least_width(column: Column) -> int:
    """Numbers are never wrapped, and text only between its pieces."""
    if column.is_numeric:
        return _widest(column)
    pieces = [len(line) for cell in set(column.cells) for line in label_lines(cell, _LEAST_WRAPPED)]
    return max(pieces, default=0) + 1  # digits and capitals are wider than most letters


def _stacked_width(heading: str) -> int:
    word = min(max(map(len, heading.split()), default=0), _LONGEST_WHOLE_WORD)
    lines = label_lines(heading, max(len(heading) // (_MOST_LINES + 1), word, _LEAST_HEADING))
    return max(map(len, lines))


def _kind(column: Column, width: int) -> str:
    if _widest(column) > width:
        return f"p{{{width * _LETTER:g}em}}"
    return "r" if column.is_numeric else "l"


def _heading(column: Column, width: int) -> str:
    lines = [_escaped(line) for line in label_lines(column.heading, width)]
    if len(lines) == 1:
        return lines[0]
    stacked = r"\\".join(rf"\vphantom{{Ag}}{line}" for line in lines[:-1])
    return rf"\shortstack[{'r' if column.is_numeric else 'l'}]{{{stacked}\\\vphantom{{A}}\smash{{{lines[-1]}}}}}"


def _cells(column: Column, width: int) -> list[str]:
    if column.is_numeric:
        return [_EXPONENT.sub(r"$\\times 10^{\1\2}$", _escaped(cell)) for cell in column.cells]
    if _widest(column) <= width:
        return [_escaped(cell) for cell in column.cells]
    return [rf"\raggedright {_breakable(cell, width)}" for cell in column.cells]


def _breakable(text: str, width: int) -> str:
    """TeX parts words at spaces and hyphens only, which a long setting may lack."""
    words = []
    for word in text.split():
        pieces = [line for piece in joints(word) for line in label_lines(piece, width)] if len(word) > width else [word]
        words.append(r"\allowbreak{}".join(map(_escaped, pieces)))
    return re.sub(r"(?<=\$) (?=[\d$-])", "~", " ".join(words))  # a cut stays with its sign


def _escaped(text: str) -> str:
    composed = unicodedata.normalize("NFC", printable(text))  # LaTeX knows ü, but not u with a combining mark
    escaped = composed.translate(_ESCAPES)
    return re.sub("-(?=-)", "-{}", escaped)  # two hyphens would make a dash

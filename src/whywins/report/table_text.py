"""Tables as a reader sees them, on a page or in LaTeX: in words, and with an interval to a column."""

from dataclasses import dataclass

import pandas as pd

from whywins.base.findings import cell_text
from whywins.base.intervals import joined_intervals
from whywins.base.labels import Labels

_OF_REGIONS = ("where", "wider where", "region", "group")  # columns
_OF_INDICATORS = ("variable", "also moved", "from", "to")
_LATEX = str.maketrans(
    {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "≤": r"$\le$",
        "<": "$<$",
        ">": "$>$",
        "−": "$-$",
        "–": "--",
        "\n": " ",
        "\r": " ",
        # After the line break that ends a row, these three would be read as its options.
        **{character: f"{{{character}}}" for character in "[]*"},
        **{character: "\\" + character for character in "&%$#_{}"},
    }
)


@dataclass(frozen=True)
class TextTable:
    head: list[str]
    body: list[list[str]]
    numeric: list[bool]
    hidden: int  # rows

    @classmethod
    def of(cls, numbers: pd.DataFrame, names: Labels, most_rows: int | None = None) -> "TextTable":
        table = joined_intervals(numbers.iloc[:most_rows])
        for columns, rename in ((_OF_REGIONS, names.in_region), (_OF_INDICATORS, names.of)):
            for column in table.columns.intersection(columns):
                table[column] = [rename(cell) if isinstance(cell, str) else cell for cell in table[column]]
        return cls(
            head=list(map(str, table.columns)),
            body=[list(map(cell_text, row)) for row in table.itertuples(index=False)],
            numeric=[dtype.kind in "iuf" for dtype in table.dtypes],
            hidden=len(numbers) - len(table),
        )

    def latex(self) -> str:
        """A tabular for booktabs."""
        head, *body = (" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in (self.head, *self.body))
        columns = "".join("r" if numeric else "l" for numeric in self.numeric)
        lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
        return "\n".join([*lines, r"\end{tabular}", ""])

"""Reports, figures and tables as files."""

import io
import json
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from matplotlib.figure import Figure

from whywins.base.documents import digest, plain
from whywins.base.errors import unknown
from whywins.base.files import FilePath, check_writable, distinct_identifiers, replacing, write_text
from whywins.base.findings import Findings, cell_text
from whywins.causal.model import CausalModel
from whywins.intervention.verdicts import Verification
from whywins.report.layout import Block, blocks, chapters, summary
from whywins.report.style import styled
from whywins.tabular.spreadsheet import write_csv

FIGURE_FORMATS: tuple[str, ...] = ("svg", "pdf", "png")
_MOST_ROWS = 200
_OPTIONS = ("runs", "seed", "subsamples")
_UNDATED = {
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None},
    "png": {},
}
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "≤": r"$\le$", "<": "$<$",
          ">": "$>$", "−": "$-$", "–": "--", "[": "{[}", "]": "{]}", **{c: "\\" + c for c in "&%$#_{}"}}  # fmt: skip


def write_report(
    result: Findings | Mapping[str, Findings],
    path: FilePath,
    title: str | None = None,
    record: Mapping[str, Any] | None = None,
) -> Path:
    """One self-contained HTML page of a result, or of several by title. The conclusions come first."""
    parts = (
        [c for name, part in result.items() for c in chapters(part, name)]
        if isinstance(result, Mapping)
        else chapters(result)
    )
    environment = Environment(
        loader=PackageLoader("whywins.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    with styled():
        page = environment.get_template("report.html").render(
            title=title or parts[0][0],
            record=_record_rows(record or {}),
            chapters=[
                {
                    "title": name,
                    "lines": lines,
                    "summary": summary(part, lines),
                    "blocks": [_rendered(block) for block in blocks(part)],
                    "record": _record_rows(_provenance(part)),
                }
                for name, lines, part in parts
            ],
        )
    return write_text(path, page)


def figures(result: Any) -> dict[str, Figure]:
    """A result's matplotlib figures, by name."""
    parts = [part for _, _, part in chapters(result)] if isinstance(result, Findings) else [result]
    drawn = [(block.title, block.draw) for part in parts for block in blocks(part) if block.draw]
    with styled():
        return {name: draw() for name, (_, draw) in zip(_stems([title for title, _ in drawn]), drawn, strict=True)}


def save_figures(
    result: Any, folder: FilePath, formats: Sequence[str] = FIGURE_FORMATS, prefix: str = ""
) -> list[Path]:
    """Write each of a result's figures as SVG, PDF and PNG."""
    stems = {f"{prefix}-{name}" if prefix else name: figure for name, figure in figures(result).items()}
    files = {Path(folder, f"{stem}.{kind}"): figure for stem, figure in stems.items() for kind in formats}
    for file in files:
        check_writable(file)
    return [save_figure(figure, file) for file, figure in files.items()]


def save_figure(figure: Figure, path: FilePath) -> Path:
    path = Path(path)
    if (kind := path.suffix.lower()[1:]) not in FIGURE_FORMATS:
        raise unknown("figure format", kind, FIGURE_FORMATS)
    with styled(), replacing(path) as scratch:
        figure.savefig(scratch, format=kind, metadata=_UNDATED[kind])
    return path


def save_tables(result: Findings, folder: Path, prefix: str) -> list[Path]:
    tables = result.tables()
    stems = [f"{prefix}-{stem}" if prefix else stem for stem in _stems(list(tables))]
    files = [folder / f"{stem}.{kind}" for stem in stems for kind in ("csv", "tex")]
    for file in files:
        check_writable(file)
    for stem, table in zip(stems, tables.values(), strict=True):
        rows = (
            [cell_text(cell) if isinstance(cell, tuple) else cell for cell in row]
            for row in table.itertuples(index=False)
        )
        write_csv(folder / f"{stem}.csv", table.columns, rows)
        write_text(folder / f"{stem}.tex", _latex(table))
    return files


def _latex(table: pd.DataFrame) -> str:
    escapes = str.maketrans(_LATEX)
    head, *body = (" & ".join(cell.translate(escapes) for cell in row) + r" \\" for row in _cells(table, len(table)))
    columns = "".join("r" if numeric else "l" for numeric in _numeric(table))
    return "\n".join(
        [
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            head,
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}",
            "",
        ]
    )


def _stems(titles: list[str]) -> list[str]:
    return [stem.lower().replace("_", "-") for stem in distinct_identifiers(titles)]


def _cells(table: pd.DataFrame, most: int) -> list[list[str]]:
    return [
        list(map(str, table.columns)),
        *([cell_text(cell) for cell in row] for row in table.head(most).itertuples(index=False)),
    ]


def _numeric(table: pd.DataFrame) -> list[bool]:
    return [dtype.kind in "iuf" for dtype in table.dtypes]


def _rendered(block: Block) -> dict[str, Any]:
    content: dict[str, Any] = {"title": block.title, "caption": block.caption, "folded": block.folded}
    if block.draw:
        buffer = io.StringIO()
        block.draw().savefig(buffer, format="svg", metadata=_UNDATED["svg"])
        content["svg"] = Markup(
            re.sub(r"(?s)^.*?(?=<svg)| xmlns(:\w+)?=\"[^\"]*\"| id=\"\w+_\d+\"(?=>)", "", buffer.getvalue())
        )
    if block.table is not None:
        head, *body = _cells(block.table, _MOST_ROWS)
        content |= {
            "head": head,
            "body": body,
            "numeric": _numeric(block.table),
            "hidden": len(block.table) - len(body),
        }
    return content


def _provenance(result: Any) -> dict[str, Any]:
    if isinstance(result, Verification):
        return {
            **_provenance(result.model),
            "verification": {k: v for k, v in result.provenance.items() if k != "versions"},
        }
    about = dict(getattr(getattr(result, "comparison", result), "provenance", {}))
    for private in ("code", "uses", "instance_forms", "provable"):
        about.pop(private, None)
    if keys := about.pop("instance_keys", None):
        about["digest of the instances"] = digest(sorted(keys))
    if isinstance(result, CausalModel) and about["collection"]:
        options = {"on": about["collection"], "method": result.method} | {k: about[k] for k in _OPTIONS if k in about}
        words = [word for key, value in options.items() for word in (f"--{key}", str(value))]
        words += [word for name in about.get("own_indicators", ()) for word in ("--indicators", name)]
        return {"command": shlex.join(["whywins", "explain", result.a, result.b, *words]), **about}
    return about


def _record_rows(record: Mapping[str, Any]) -> list[tuple[str, str]]:
    shown = {key: value for key, value in plain(record).items() if (value or key == "seed") and key != "cautions"}
    return [
        (key.replace("_", " "), value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for key, value in shown.items()
    ]

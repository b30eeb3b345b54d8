"""Results as pages, figures and tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

import whywins.binpacking.figures  # noqa: F401  (it adds bin packing's figures to reports)
from whywins.base.files import FilePath, overwriting
from whywins.base.findings import Findings
from whywins.binpacking.solution import Solution
from whywins.report import output
from whywins.report.style import PAGE_WIDTH


def write_report(
    result: Findings | Mapping[str, Findings],
    path: FilePath,
    title: str | None = None,
    record: Mapping[str, object] | None = None,
    overwrite: bool = False,
) -> Path:
    """Write one self-contained HTML page, with the answer first.

    Parameters
    ----------
    result
        A result, or several by title.
    path, title
        The file, and the page's heading.
    record
        Further facts to list under "To reproduce this".
    overwrite
        Replace the file even if whywins did not write it.

    Returns
    -------
    The path.

    Examples
    --------
    >>> whywins.write_report(whywins.compare("ffd", "djd", on="small"), "ffd-djd.html").name
    'ffd-djd.html'
    """
    with overwriting(overwrite):
        return output.write_report(result, path, title, record)


def figures(result: Findings | Solution, width: float = PAGE_WIDTH) -> dict[str, Figure]:
    """Draw a result's figures.

    Parameters
    ----------
    result
        Any result, or a packing.
    width
        In inches. Type and panels are laid out for it: 3.4 suits one column of a journal.

    Returns
    -------
    Matplotlib figures, by name.

    Examples
    --------
    >>> list(whywins.figures(whywins.solve(whywins.Instance([6, 5, 4], 10))))
    ['packing']
    """
    return output.figures(result, width)


def save_figures(
    result: Findings | Solution,
    folder: FilePath,
    formats: Sequence[str] = output.FIGURE_FORMATS,
    prefix: str = "",
    overwrite: bool = False,
    width: float = PAGE_WIDTH,
) -> list[Path]:
    """Write each of a result's figures.

    Parameters
    ----------
    result, folder
        What to draw, and where.
    formats
        Some of `svg`, `pdf` and `png`.
    prefix
        What each file's name starts with.
    width
        In inches, as for `figures`.
    overwrite
        Replace files even if whywins did not write them.

    Returns
    -------
    The files.

    Examples
    --------
    >>> solution = whywins.solve(whywins.Instance([6, 5, 4], 10))
    >>> [file.name for file in whywins.save_figures(solution, "figures", ["pdf"])]
    ['packing.pdf']
    """
    with overwriting(overwrite):
        return output.save_figures(result, folder, formats, prefix, width)


def save_figure(figure: Figure, path: FilePath, overwrite: bool = False) -> Path:
    """Write one figure.

    Parameters
    ----------
    figure, path
        What to write, and where. The ending gives the format: SVG, PDF or PNG.
    overwrite
        Replace the file even if whywins did not write it.

    Returns
    -------
    The path.

    Examples
    --------
    >>> solution = whywins.solve(whywins.Instance([6, 5, 4], 10))
    >>> whywins.save_figure(whywins.figures(solution)["packing"], "bins.svg").name
    'bins.svg'
    """
    with overwriting(overwrite):
        return output.save_figure(figure, path)


def save_tables(result: Findings, folder: FilePath, prefix: str = "", overwrite: bool = False) -> list[Path]:
    """Write each of a result's tables as CSV, and as a LaTeX tabular for booktabs.

    Parameters
    ----------
    All are as for `save_figures`.

    Returns
    -------
    The files.

    Examples
    --------
    >>> files = whywins.save_tables(whywins.compare("ffd", "djd", on="small"), "tables")
    >>> sorted({file.suffix for file in files})
    ['.csv', '.tex']
    """
    with overwriting(overwrite):
        return output.save_tables(result, Path(folder), prefix)

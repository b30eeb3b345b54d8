import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from whywins.base.labels import Labels
from whywins.report.latex import tabular
from whywins.report.table_text import TextTable

NAMES = ["(μ+λ)-ES with x&y at 50%", "a_b {c} #1 ~^\\ [ΑΩ₂] Müller--Łukasz", "ts:" + "parameter=0.125," * 8]


def cells(**columns):
    return {column.heading: column.cells for column in TextTable.of(pd.DataFrame(columns), Labels()).columns}


def test_a_column_and_its_interval_share_their_decimals():
    assert cells(gap=[-0.2224, 1.2, 0.5], low=[-0.4321, 0.9, -0.0004], high=[-0.0125, 1.5, np.inf]) == {
        "Gap": ["−0.222", "1.200", "0.500"],
        "Interval": ["−0.432 to −0.013", "0.900 to 1.500", "−0.0004 to ∞"],
    }


def test_an_interval_round_a_whole_number_keeps_its_decimals():
    assert cells(ratio=[1.0], low=[0.6], high=[1.4]) == {"Ratio": ["1"], "Interval": ["0.60 to 1.40"]}


def test_p_values_cuts_and_means_keep_the_digits_that_matter():
    found = cells(p=[3.912e-12, 0.0742], mean=[88.262, 88.271], **{"cut 1": [0.04135, 16612.5]})
    assert found == {"p": ["3.9e-12", "0.074"], "Mean": ["88.26", "88.27"], "Cut 1": ["0.04135", "16,612.5"]}


def wide_table(pairs):
    rows = [
        {"region": f"the number of variables in the largest block > {cut} and λ ≤ 0.5", "a": a, "b": b}
        | {f"effort to target {number}": 12345.6 for number in range(5)}
        | {"p": 1e-12, "remark": "a sentence that is too long for the last column " * 2}
        for cut in (10, 20)
        for a, b in pairs
    ]
    return TextTable.of(pd.DataFrame(rows), Labels())


def test_latex_has_commands_for_greek_letters_and_powers():
    text = tabular(TextTable.of(pd.DataFrame({"name": ["λ_1"], "p": [1.5e-8]}), Labels()))
    assert r"$\lambda$\_1 & 1.5$\times 10^{-8}$ \\" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_wide_tables_compile_and_fit_a_page():
    tables = [wide_table([NAMES[:2]] * 2), wide_table([NAMES[:2], NAMES[1:]])]
    preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern,booktabs}\textwidth=6.5in"
    body = "".join(rf"\par\noindent{tabular(table)}" for table in tables)
    Path("paper.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}", encoding="utf-8")
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "paper.tex"], capture_output=True, text=True, errors="replace"
    )
    assert done.returncode == 0, done.stdout
    assert not re.findall(r"Overfull \\hbox.*", done.stdout)

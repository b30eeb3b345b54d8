import doctest
import re
import sqlite3
import time
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import whywins

FIGURE = re.compile(r"(-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?)")
LEEWAY = 0.02  # of a figure, which another version of a library may move


def stored_runs(path="whywins.db"):
    """Everything about every run that should not depend on where or when it ran."""
    with closing(sqlite3.connect(path, timeout=60)) as connection:
        rows = connection.execute(
            "SELECT identity, key, seed, value, evaluations, fitness, failure, behaviour FROM runs "
            "JOIN versions ON version = versions.id JOIN subjects ON subject = subjects.id"
        ).fetchall()
    assert len({row[:3] for row in rows}) == len(rows)
    return set(rows)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def duel(features, a_wins, behaviour=None):
    """A results table in which `a` wins exactly where asked."""
    index = pd.Index([f"i{row}" for row in range(len(a_wins))], name="instance")
    values = pd.DataFrame({"a": np.where(a_wins, 1.0, 3.0), "b": 2.0}, index)
    columns = pd.DataFrame({**features, **(behaviour or {})}).set_axis(index)
    return whywins.read_results(values, columns, behaviour=list(behaviour or ()))


def run_example(example):
    """Check a docstring's example, given as itself or as its owner. Returns the variables that it left."""
    if not isinstance(example, doctest.DocTest):
        example = doctest.DocTestParser().get_doctest(example.__doc__, {}, example.__name__, None, None)
    assert not any(line.options.get(doctest.SKIP) for line in example.examples)
    example.globs["whywins"] = whywins
    differences = []
    outcome = doctest.DocTestRunner(verbose=False).run(example, out=differences.append, clear_globs=False)
    assert not outcome.failed, "".join(differences)
    return example.globs


def says_the_same(shown, real):
    """In the same words, and with nearly the same figures. Only the layout is free."""
    shown_words, shown_figures = words_and_figures(shown)
    real_words, real_figures = words_and_figures(real)
    return shown_words == real_words and shown_figures == pytest.approx(real_figures, rel=LEEWAY)


def words_and_figures(text):
    pieces = FIGURE.split(text.replace("─", ""))
    return [piece.split() for piece in pieces[::2]], [float(piece.replace(",", "")) for piece in pieces[1::2]]

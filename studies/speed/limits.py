"""The largest requests, in CPU seconds and peak memory."""

from pathlib import Path

import numpy as np
import pandas as pd
from timing import SEED, command, cpu_seconds, write_table

import whywins

_PROBLEM = """
import whywins


class Sums(whywins.Problem):
    knobs = {"spread": (1.0, 2.0)}

    def generate(self, rng, spread):
        return {"numbers": spread * rng.random(500_000)}

    def evaluate(self, instance, answer):
        return instance["numbers"][answer]


def first(instance, seed):
    return 0


def least(instance, seed):
    return int(instance["numbers"].argmin())
"""


def many_algorithms():
    rng = np.random.default_rng(SEED)
    levels = pd.MultiIndex.from_product([range(400), range(40)], names=["instance", "algorithm"]).to_frame(index=False)
    families = levels["instance"] % 40
    effects = rng.normal(size=(40, 40))[families, levels["algorithm"]]
    costs = 100 + 5 * rng.normal(size=400)[levels["instance"]] + effects + rng.normal(size=len(levels))
    names = {"instance": "i" + levels["instance"].astype(str), "algorithm": "a" + levels["algorithm"].astype(str)}
    table = whywins.read_results(pd.DataFrame({**names, "family": "f" + families.astype(str), "cost": costs}))
    whywins.compare(*table.algorithms[:3], on=table)
    spent = cpu_seconds(lambda: whywins.compare(on=table))
    yield "`compare`, 40 algorithms on 400 instances in 40 families", f"{spent:.2f} CPU s"


def large_collections():
    Path("sums.py").write_text(_PROBLEM)
    peaks = {}
    for count in (20, 200):
        shared = ("--store", f"{count}.db", "--jobs", 1)
        steps = {
            "generate": ("--collection", "c", "--problem", "sums.py:Sums", "--count", count),
            "compare": ("sums.py:first", "sums.py:least", "--on", "c", "--runs", 1, "--no-independent"),
        }
        for name, arguments in steps.items():
            peaks.setdefault(name, []).append(command(name, *arguments, *shared))
    for name, ((_, few, _), (_, many, spent)) in peaks.items():
        yield (
            f"Peak memory of `{name}`, from 20 to 200 instances of half a million numbers",
            f"{many / few:.2f} × ({few:,.0f} MB to {many:,.0f} MB; {spent:.1f} CPU s)",
        )


def wide_selection():
    table = _wide_table()
    whywins.select(on=table.rows(np.arange(50)), jobs=1)
    found = []
    spent = cpu_seconds(lambda: found.append(whywins.select(on=table, jobs=1)))
    closed = found[0].scores["default"]["gap_closed"]
    yield "`select`, 10,000 rows of 200 features", f"{spent:.1f} CPU s, and {closed:.3f} of the gap closed"


def wide_selection_by_asf():
    """ASF's random forest on the first of the same ten folds, which all take as long."""
    from asf.selectors import PairwiseClassifier

    from whywins.results.folds import make_folds

    table = _wide_table()
    training, test = next(make_folds(table.instances))

    def one_fold():
        selector = PairwiseClassifier()
        selector.fit(table.features.iloc[training], table.values.iloc[training])
        selector.predict(table.features.iloc[test])

    yield "ASF's forest, ten times one fold of that table", f"{10 * cpu_seconds(one_fold):.0f} CPU s"


def _wide_table():
    return whywins.read_results(write_table("table.csv", 10_000, 200), algorithms=["a", "b"])


CASES = [many_algorithms, large_collections, wide_selection, wide_selection_by_asf]

"""Tabucol against PartialCol on generated graphs: python studies/colouring/run.py [--out DIR] [--jobs N]"""

import argparse
from functools import partial
from pathlib import Path

from colouring import Colouring
from searches import dsatur, search

import whywins


def study(out, graphs=200, runs=5, budget=1000, jobs=None):
    """The results by title. They are also written to `out`, where runs are kept for next time."""
    out.mkdir(parents=True, exist_ok=True)
    store = out / "study.db"
    whywins.generate("graphs", problem=Colouring(), count=graphs, store=store, jobs=jobs)
    shared = {"on": "graphs", "runs": runs, "store": store, "jobs": jobs}
    tabucol = partial(search, method="tabucol", budget=budget)
    partialcol = partial(search, method="partialcol", budget=budget)
    equal_time = {"Tabucol": tabucol, "PartialCol": partialcol}
    equal_moves = {"Tabucol": tabucol, "PartialCol at equal moves": partial(partialcol, effort="moves")}
    results = {
        "Why, at equal time": whywins.explain(equal_time, **shared),
        "Beside DSatur": whywins.compare(equal_time | {"DSatur": dsatur}, independent=False, win="quality", **shared),
        "At equal moves": whywins.compare(equal_moves, independent=False, **shared),
    }
    whywins.write_report(results, out / "report.html", title="Tabucol against PartialCol")
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "out")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    for title, result in study(options.out, jobs=options.jobs).items():
        print(f"\n{title}", *result.conclusions(), sep="\n- ")


if __name__ == "__main__":
    main()

"""gcol's Tabucol and PartialCol as two settings of one solver, and its DSatur as the baseline."""

import io
import random
import re
from contextlib import redirect_stdout

import gcol
from colouring import to_networkx

METHODS = {"tabucol": 2, "partialcol": 3}  # gcol's numbers for them
MOVE_PRICES = {"tabucol": 1, "partialcol": 0.55}  # in CPU time; the study measures what each then takes
_IMPROVEMENT = re.compile(r"with (?P<colours>\d+) colors\. Total local search iterations = (?P<moves>\d+)")
_EXHAUSTION = re.compile(r"Iteration limit of (?P<moves>\d+)")


class _Listener(io.TextIOBase):
    """gcol tells its progress only in print. This passes each line on to `report` as it comes."""

    def __init__(self, report, price):
        self.report = report
        self.price = price
        self.line = ""

    def write(self, text):
        self.line += text
        if self.line.endswith("\n"):
            if found := _IMPROVEMENT.search(self.line):
                self.report.evaluations = round(int(found["moves"]) * self.price)
                self.report(int(found["colours"]))
            elif found := _EXHAUSTION.search(self.line):
                self.report.evaluations = round(int(found["moves"]) * self.price)
            self.line = ""
        return len(text)


def search(instance, seed, report, method="tabucol", budget=1000, effort="time"):
    """From DSatur's colouring, remove a colour and repair, until the budget is spent or a clique proves it optimal.

    Effort is counted in Tabucol's moves. With `effort="time"` a move is priced at its usual CPU time, which keeps the
    budget fair and the runs repeatable. With `effort="moves"` every move costs the same.
    """
    price = MOVE_PRICES[method] if effort == "time" else 1
    graph = to_networkx(instance)
    random.seed(seed)  # gcol draws from the shared generator
    with redirect_stdout(_Listener(report, price)):
        colours = gcol.node_coloring(graph, opt_alg=METHODS[method], it_limit=round(budget / price), verbose=1)
    return [colours[vertex] for vertex in graph]


search.parameters = {"method": list(METHODS)}


def dsatur(instance, seed, report):
    """The start of both searches, before any move."""
    report.evaluations = 0
    graph = to_networkx(instance)
    colours = gcol.node_coloring(graph, strategy="dsatur")
    return [colours[vertex] for vertex in graph]


dsatur.deterministic = True

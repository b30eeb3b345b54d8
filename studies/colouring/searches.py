"""gcol's Tabucol and PartialCol as two settings of one solver, and its DSatur as the baseline."""

import io
import random
import re
from contextlib import redirect_stdout

import gcol
from colouring import to_networkx

METHODS = {"tabucol": 2, "partialcol": 3}  # gcol's numbers for them
MOVE_PRICES = {"tabucol": 1, "partialcol": 0.55}  # in CPU time; the study measures what each then takes
_IMPROVEMENT = re.compile(r"with (\d+) colors\. Total local search iterations = (\d+)")


def search(instance, seed, report, method="tabucol", budget=1000, effort="time"):
    """From DSatur's colouring, remove a colour and repair, until the budget is spent or a clique proves it optimal.

    Effort is counted in Tabucol's moves. With `effort="time"` a move is priced at its usual CPU time, which keeps the
    budget fair and the runs repeatable. With `effort="moves"` every move costs the same.
    """
    price = MOVE_PRICES[method] if effort == "time" else 1
    graph = to_networkx(instance)
    random.seed(seed)  # gcol draws from the shared generator
    with redirect_stdout(io.StringIO()) as log:  # gcol tells its progress only in print
        colours = gcol.node_coloring(graph, opt_alg=METHODS[method], it_limit=round(budget / price), verbose=1)
    for count, moves in _IMPROVEMENT.findall(log.getvalue()):
        report.evaluations = round(int(moves) * price)
        report(int(count))
    if "Iteration limit" in log.getvalue():
        report.evaluations = budget
    return [colours[vertex] for vertex in graph]


search.parameters = {"method": list(METHODS)}


def dsatur(instance, seed):
    graph = to_networkx(instance)
    colours = gcol.node_coloring(graph, strategy="dsatur")
    return [colours[vertex] for vertex in graph]


dsatur.deterministic = True

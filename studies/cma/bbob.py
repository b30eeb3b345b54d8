"""Diagonal against full CMA-ES on the 24 BBOB functions, logged by IOHprofiler."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import ioh
import pandas as pd
from ellipsoids import search

FUNCTIONS = range(1, 25)
DIMENSIONS = (5, 10)
INSTANCES = range(1, 6)
RUNS = 3
CLASSES = {
    "separable": range(1, 6),
    "moderate": range(6, 10),
    "ill-conditioned": range(10, 15),
    "multimodal": range(15, 20),
    "weakly-structured": range(20, 25),
}


def write_logs(
    folder: Path, matrix: str, functions: Sequence[int] = FUNCTIONS, dimensions: Sequence[int] = DIMENSIONS
) -> None:
    logger = ioh.logger.Analyzer(root=str(folder), folder_name=matrix, algorithm_name=matrix)
    for number, (function, dimension, instance) in enumerate(product(functions, dimensions, INSTANCES)):
        problem = ioh.get_problem(function, instance, dimension)
        problem.attach_logger(logger)
        for run in range(RUNS):
            _solve(problem, matrix, seed=number * RUNS + run)
            problem.reset()
        problem.detach_logger()
    logger.close()


def _solve(problem: ioh.ProblemType, matrix: str, seed: int) -> None:
    best_possible = problem.optimum.y
    strategy = search([0.0] * problem.meta_data.n_variables, seed, matrix=matrix)
    strategy.run(lambda point: problem(point) - best_possible)


def classes() -> pd.DataFrame:
    """The suite's own five classes, as a feature of each function."""
    return pd.DataFrame({"function": f"f{number}", "class": name} for name in CLASSES for number in CLASSES[name])

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import whywins
from whywins import InputError
from whywins.api.access import imported_table
from whywins.results.curves import Horizon
from whywins.results.horizons import table_at

EFFORTS = [10, 100, 1000]


def checkpoints(values):
    levels = {"instance": ["p", "q"], "algorithm": ["a", "b"], "run": [1, 2], "evaluations": EFFORTS}
    return pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False).assign(best=values.ravel())


@given(st.integers(0, 999), st.booleans(), st.sampled_from(EFFORTS))
def test_a_curve_holds_the_best_so_far(seed, maximise, budget):
    rng = np.random.default_rng(seed)
    values = rng.integers(9, size=(2, 2, 2, 3))
    rows = checkpoints(values).sample(frac=1, random_state=seed)
    table = whywins.read_results(rows, progress="evaluations", maximise=maximise)
    seen = values[..., : EFFORTS.index(budget) + 1]
    expected = (seen.max(axis=3) if maximise else seen.min(axis=3)).mean(axis=2)
    assert table_at(table, Horizon(budget)).values[["a", "b"]].to_numpy().tolist() == expected.tolist()
    assert set(table.runs["time"]) == {1000}


def test_checkpoints_are_recognised_and_stored():
    rows = checkpoints(np.arange(24, 0, -1)).assign(time_ms=lambda rows: 2 * rows["evaluations"])
    found = whywins.import_results(rows, "c")
    assert (found.columns["evaluations"], found.columns["time_ms"], found.runs) == ("progress", "progress", 8)
    assert table_at(imported_table(None, "c"), Horizon(seconds=0.2)).values.loc["p", "a"] == (23 + 20) / 2


def test_doubtful_checkpoints_are_refused():
    rows = checkpoints(np.arange(24))
    with pytest.raises(InputError, match="--maximise"):
        whywins.read_results(rows)
    with pytest.raises(InputError, match="--run-column"):
        whywins.read_results(rows.drop(columns="run"), progress="evaluations")


def test_repeated_runs_with_their_own_efforts_are_no_checkpoints():
    rng = np.random.default_rng(0)
    rows = checkpoints(rng.random(24)).drop(columns="run").assign(evaluations=rng.integers(9999, size=24))
    assert len(whywins.read_results(rows).runs) == 24


@pytest.mark.parametrize("kind", ["BBOB", "PBO"])
def test_iohprofiler_folders(kind):
    ioh = pytest.importorskip("ioh")
    rng = np.random.default_rng(0)
    best = {}
    for algorithm in "ab":
        for function in (1, 2):
            logger = ioh.logger.Analyzer(root=f"logs/{function}", folder_name=algorithm, algorithm_name=algorithm)
            for number in (1, 2):
                problem = ioh.get_problem(function, number, 8, getattr(ioh.ProblemClass, kind))
                problem.attach_logger(logger)
                for _ in range(30):
                    problem(rng.integers(2, size=8).tolist())
                name = f"f{function}_{problem.meta_data.name}_d8_i{number}"
                best[name, algorithm] = problem.state.current_best_internal.y
                problem.reset()
            logger.close()
    table = whywins.read_results("logs")
    assert table.values.stack().to_dict() == pytest.approx(best)
    assert (table.measure.maximise, set(table.runs["time"]), len(table.groups)) == (kind == "PBO", {30}, 2)
    for functions in ([1, 2], ["f1", "f2"]):
        described = whywins.read_results("logs", pd.DataFrame({"function": functions, "peaks": [5, 9]}))
        assert described.features["peaks"].tolist() == [5, 5, 9, 9]


def test_a_run_ends_at_the_final_target():
    ioh = pytest.importorskip("ioh")
    for algorithm, distances in {"early": [1, 1e-5, 1e-6], "deep": [1, 0.1, 0.01, 1e-7]}.items():
        logger = ioh.logger.Analyzer(root="logs", folder_name=algorithm, algorithm_name=algorithm)
        problem = ioh.get_problem("Sphere", 1, 2)
        problem.attach_logger(logger)
        for distance in distances:
            problem(problem.optimum.x + distance)
        problem.reset()
        logger.close()
    runs = whywins.read_results("logs").runs.set_index("algorithm")
    assert runs["value"].tolist() == [1e-8, 1e-8]
    assert runs["time"].to_dict() == {"early": 2, "deep": 4}


def test_coco_folders():
    cocoex = pytest.importorskip("cocoex")
    rng = np.random.default_rng(0)
    gains = {}
    for algorithm in "ab":
        observer = cocoex.Observer("bbob", f"result_folder: {algorithm} algorithm_name: {algorithm}")
        for problem in cocoex.Suite("bbob", "instances: 1,2", "dimensions: 2,3 function_indices: 1,8"):
            problem.observe_with(observer)
            values = [problem(rng.uniform(-5, 5, problem.dimension)) for _ in range(40)]
            name = f"f{problem.id_function}_d{problem.dimension}_i{problem.id_instance}"
            gains[name, algorithm] = values[0] - min(values)
    table = whywins.read_results("exdata")
    assert (table_at(table, Horizon(1)).values - table.values).stack().to_dict() == pytest.approx(gains, rel=1e-5)
    assert (set(table.features["dimension"]), set(table.instances["group"])) == ({2, 3}, {"f1", "f8"})
    next(Path("exdata").rglob("*.dat")).write_text("")
    with pytest.raises(InputError, match="holds 0 runs"):
        whywins.read_results("exdata")

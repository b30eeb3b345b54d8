"""Time as the measure and as the effort, on simulated clocks."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from simulated import Simulated, instances

import whywins
from whywins.report.commands import for_model

ON = instances()


def steep(size, seed):
    return {"seconds": 0.01 * 1.2 ** (size - 10)}


def flat(size, seed):
    return {"seconds": 0.5}


def compared(*solvers, **options):
    return whywins.compare(*solvers, on=ON, independent=False, jobs=1, **options)


def record(pair):
    return pair.wins, pair.ties, pair.losses


@pytest.mark.parametrize("options", [{}, {"win": "time"}, {"measure": "time"}])
def test_seconds_decide_between_solvers_that_count_nothing(options):
    assert record(compared(Simulated("a", steep), Simulated("b", flat), **options).pairs[0]) == (22, 0, 18)


def test_the_clock_can_be_overridden():
    found = compared(Simulated("a", steep), Simulated("b", flat), clock="evaluations")
    assert record(found.pairs[0]) == (0, 40, 0)


def test_evaluations_are_the_effort_where_every_solver_counts_them():
    few = Simulated("few", lambda size, seed: {"seconds": 0.2 * size, "evaluations": size})
    many = Simulated("many", lambda size, seed: {"seconds": 0.1 * size, "evaluations": 3 * size})
    assert compared(few, many).pairs[0].leader == "few"
    assert compared(few, many, clock="seconds").pairs[0].leader == "many"
    assert compared(few, many, clock="seconds").algorithms["few"]["evaluations"] == sum(map(len, ON))


def test_a_timeout_costs_the_limit_and_is_penalised():
    solvers = {"a": Simulated("a", steep), "b": Simulated("b", flat)}
    finished = [seconds for size in range(10, 50) if (seconds := steep(size, 0)["seconds"]) <= 4.5]
    assert len(finished) == 34
    assert compared(solvers, time_limit=4.5).algorithms["a"]["cpu_seconds"] == pytest.approx(sum(finished) + 6 * 4.5)
    totals = compared(solvers, time_limit=4.5, measure="time", par=2).algorithms["a"]
    assert totals["solved"] == 34
    assert totals["mean"] == pytest.approx((sum(finished) + 6 * 2 * 4.5) / 40)


def test_a_run_that_ends_after_the_cutoff_is_a_timeout_in_a_scenario():
    solvers = Simulated("a", steep), Simulated("b", flat, time_limit=4.5)
    table = whywins.results_table(*solvers, on=ON, jobs=1, measure="time")
    whywins.export(on=table, out="scenario", format="aslib")
    runs = whywins.read_results("scenario").runs
    assert set(runs.loc[runs["failed"], "ending"]) == {"timeout"}


def test_exported_and_imported_runs_give_the_same_comparison():
    solvers = Simulated("a", steep, time_limit=4.5), Simulated("b", flat, time_limit=4.5)
    live = compared(*solvers, measure="time", par=2)
    whywins.export(*solvers, on=ON, out="out")
    table = whywins.read_results("out/runs.csv", measure="seconds", cutoff=4.5)
    imported = whywins.compare(on=table, measure="time", par=2)
    assert record(imported.pairs[0]) == record(live.pairs[0])
    assert imported.pairs[0].time.interval == pytest.approx(live.pairs[0].time.interval)
    for key in ("mean", "solved", "shifted_geometric_mean"):
        assert imported.algorithms["a"][key] == pytest.approx(live.algorithms["a"][key])


@pytest.mark.parametrize("options", [{}, {"measure": "time"}])
def test_a_small_steady_bias_of_the_clock_is_no_finding(options):
    first = Simulated("a", lambda size, seed: {"seconds": 0.01 * size})
    copy = Simulated("b", lambda size, seed: {"seconds": 0.01 * size + 0.004})
    (pair,) = compared(first, copy, **options).pairs
    assert record(pair) == (0, 40, 0)
    assert pair.time.interval[0] < 0 < pair.time.interval[1]
    assert pair.effort_interval[0] < 1 < pair.effort_interval[1]
    assert not whywins.explain(first, copy, on=ON, experiments=False, subsamples=2, jobs=1, **options).causes


def test_an_ablation_shares_out_no_bias_of_the_clock():
    def outcome(size, seed, idle):
        return {"seconds": 0.01 * size + 0.004 * idle}

    first = Simulated("a", outcome, spaces={"idle": [0, 1]}, idle=0)
    assert whywins.ablate(first, first.configured(idle=1), on=ON, measure="time", jobs=1).overall.better is None


def test_stored_seconds_are_checked_against_fresh_ones():
    slowness = {"a": 1.0, "b": 1.0}
    solvers = [Simulated(name, lambda size, seed, name=name: {"seconds": 0.1 * slowness[name]}) for name in slowness]
    usual = compared(*solvers).provenance.cautions
    assert compared(*solvers).provenance.cautions == usual
    slowness["a"] = 1.5
    assert len(compared(*solvers).provenance.cautions) == len(usual) + 1


def test_runs_that_could_not_take_turns_bring_a_caution():
    solvers = Simulated("a", steep), Simulated("b", flat)
    together = compared(*solvers, store="together.db").provenance.cautions
    whywins.run(solvers[0], on=ON)
    assert len(compared(*solvers).provenance.cautions) == len(together) + 1


STOPPED_BY_CLOCKS = """
from itertools import count

TICKS = count()

def told_its_limit(instance, seed, report, time_limit=0.2):
    report.evaluations = len(instance)
    return [0] * len(instance)

def counts_otherwise_each_time(instance, seed, report):
    report.evaluations = next(TICKS)
    sum(range(3_000_000))
    return [0] * len(instance)
"""


@pytest.mark.parametrize("name", ["told_its_limit", "counts_otherwise_each_time"])
def test_counts_are_not_the_effort_of_solvers_that_the_clock_stops(name):
    Path("stopped.py").write_text(STOPPED_BY_CLOCKS)
    assert whywins.results_table(f"stopped.py:{name}", on=ON[:4], runs=1, jobs=1).measure.time == "seconds"


def test_at_a_fixed_time_the_better_quality_leads_and_neither_is_faster():
    def stopped(size, seed, step):
        return {"seconds": 0.2 + 0.001 * step, "evaluations": 100 * size // step, "value": 2.0 + step}

    quick, slow = (Simulated("s", stopped, step=1).configured(step=step) for step in (1, 4))
    (pair,) = compared(quick, slow, clock="seconds").pairs
    assert (pair.leader, pair.faster) == (quick.name, None)


def test_a_saved_model_keeps_its_timing(command, pair_store):
    shared = ["--on", "small:gen-triplets", "--runs", 1, "--store", pair_store, "--no-experiments", "--subsamples", 2]
    command("explain", "ts-multi", "ffd", "--measure", "time", "--par", 3, "--save", "m.json", *shared)
    model = whywins.load_model("m.json")
    words = shlex.split(for_model(model)[0])
    assert [words[words.index(option) + 1] for option in ("--measure", "--par")] == ["time", "3.0"]
    assert model.scale.aspect == "time" and model.comparison.is_runtime
    assert command("components", "m.json", "--trials", 1, "--store", pair_store)["unit"] == "log ratio of seconds"
    command("verify", "m.json", "--par", 5, "--store", pair_store, fails=True)


def test_ablation_and_selection_go_by_time():
    def cost(size, seed, heavy, idle):
        return {"seconds": 0.01 * size * (4 if heavy == (size < 30) else 1) * (2 if heavy else 1)}

    plain = Simulated("s", cost, heavy=False, idle=0)
    changed = plain.configured(heavy=True, idle=1)
    first, second = whywins.ablate(plain, changed, on=ON, measure="time", jobs=1).differences
    assert (first.parameter, first.share, second.share) == ("heavy", pytest.approx(1), pytest.approx(0))
    selection = whywins.select(plain, changed, on=ON, measure="time", jobs=1)
    assert selection.scores["default"]["gap_closed"] > 0.5


@pytest.mark.parametrize(
    "options",
    [
        {"measure": "speed"},
        {"par": 2},
        {"clock": "wall"},
        {"measure": "time", "par": 0.5},
        {"measure": "time", "par": np.nan},
        {"measure": "time", "budget": 100},
        {"measure": "time", "clock": "evaluations"},
    ],
)
def test_options_that_make_no_sense_are_refused_before_any_run(options):
    solver = Simulated("a", flat)
    with pytest.raises(whywins.InputError):
        compared(solver, Simulated("b", flat), **options)
    assert not solver.log

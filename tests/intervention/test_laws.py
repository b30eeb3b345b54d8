"""Laws of growth, on solvers whose curves are known."""

from types import SimpleNamespace

import laws as study
import numpy as np
import pandas as pd
import pytest
from planted_causes import Grown, clever, simple

import whywins
from whywins.intervention.scaling.finding import scaling_along, scalings_by_observation
from whywins.intervention.scaling.series import Covariates
from whywins.report import experiment_figures, style
from whywins.report.explanation_text import _telling_scalings
from whywins.results.pairs import QUALITY, TIME, Scale
from whywins.results.table import Measure, ResultsTable

SIZES = np.rint(np.geomspace(10, 1000, 60))


def observed(a, b, measure=None, **columns):
    """From one run of each algorithm at each size."""
    measure = measure or Measure("steps")
    features = pd.DataFrame({"idle": np.arange(60) % 7 + 1, "n": SIZES, "density": SIZES / 7})
    runs = {"instance": np.tile(np.arange(60), 2), "algorithm": np.repeat(["a", "b"], 60), "value": np.append(a, b)}
    instances = pd.DataFrame({"name": "", "family": "", "group": np.arange(60).astype(str)})
    table = ResultsTable(instances, features, pd.DataFrame(runs | {"failed": False} | columns), measure, ("a", "b"))
    return scalings_by_observation(
        table, Scale(TIME if measure.is_runtime or measure.time else QUALITY, measure.name, True)
    )


@pytest.mark.parametrize("censored", study.CENSORED)
def test_the_study_in_miniature(censored):
    tallies = study.law_tallies(study.LAWS["Two exponentials, crossing at 350"], censored, range(4))
    assert all(np.mean(tally) >= 0.75 for tally in tallies.values())
    for curve in list(study.NO_LAWS.values())[:3]:
        assert study.false_holds(curve, censored, range(1)) == [False, False]


@pytest.mark.parametrize("maximise", [False, True])
def test_exact_counts_give_exact_rates_and_the_right_leader(maximise):
    (scaling,) = observed(SIZES**2, 5000 * SIZES, Measure("steps", maximise))
    assert (scaling.knob, scaling.evidence, scaling.held) == ("n", "observation", True)
    assert [growth.law.interval for growth in scaling.growths] == [(2, 2), (1, 1)]
    (crossing,) = scaling.crossings
    assert crossing.at == pytest.approx(5000, rel=1e-3)
    assert crossing.leader == ("a" if maximise else "b")


def test_a_forgiven_miss_widens_the_crossing_until_it_covers():
    (scaling,) = observed(SIZES**2, 5000 / np.log(5000) * SIZES * np.log(SIZES))
    ((low, high),) = (crossing.interval for crossing in scaling.crossings)
    assert low < 5000 < high


def test_laws_are_worded_only_where_they_bear_on_the_gap():
    def worded(other, is_ratio):
        scale = Scale(QUALITY, "steps", is_ratio)
        return bool(_telling_scalings(SimpleNamespace(scale=scale, scalings=observed(SIZES, other))))

    assert worded(2 * SIZES, is_ratio=True) and worded(SIZES**2, is_ratio=False)
    assert not worded(1.01 * SIZES, is_ratio=False)


def test_a_flat_measure_is_crossed_too():
    (scaling,) = observed(SIZES**2, np.full(60, 10_000.0))
    assert scaling.crossings[0].at == pytest.approx(100, rel=1e-3)


@pytest.mark.parametrize("values", [SIZES**0.1, 1 / SIZES, SIZES - 50, 0 * SIZES])
def test_only_a_positive_measure_that_grows_severalfold_gets_laws(values):
    assert observed(values, values) == []


def test_a_timeout_is_a_bound_and_a_crash_is_left_out():
    times = np.append(SIZES**2, SIZES**3)
    crashed = np.arange(120) % 10 == 0
    failed = crashed | (times > 1e7)
    values = np.where(failed, 1e8, times)
    measure = Measure("time", is_runtime=True, cutoff=1e7)
    (scaling,) = observed(*values.reshape(2, 60), measure, failed=failed, ending=np.where(crashed, "crash", "timeout"))
    assert [growth.law.rate for growth in scaling.growths] == pytest.approx([2, 3])
    assert [(growth.timeouts, growth.left_out) for growth in scaling.growths] == [(0, 6), (18, 6)]
    assert scaling.held


def test_explain_finds_laws_along_an_edit_and_saves_them(tmp_path):
    files = [{"n": 10.0, "hardness": hardness} for hardness in np.geomspace(10, 1000, 20).tolist()]
    found = whywins.explain([simple, clever], on=files, problem=Grown(), runs=1, subsamples=2, max_runs=300, jobs=1)
    first, second = laws = found.to_dict()["laws"]
    assert {(law["knob"], law["form"], law["held"], law["evidence"]) for law in laws} == {
        ("n", "power", True, "experiment")
    }
    assert (first["rate"], second["rate"]) == pytest.approx((2, 1), abs=0.05)
    assert first["crossings"][0]["at"] == pytest.approx(300, rel=0.15)
    assert first["crossings"][0]["leader"] == found.b
    assert whywins.load_model(found.save(tmp_path / "model.json")).scalings == found.scalings
    with style.styled():
        (axes,) = experiment_figures.scaling_curves(found.scalings, (found.a, found.b), found.names).axes
    assert axes.get_xlim()[1] > 300


def test_runs_made_here_say_which_were_stopped():
    failure = np.full(120, None)
    failure[[0, 119]] = "ValueError", "ran past its time limit of 1 s"
    runs = {"failed": pd.notna(failure), "failure": failure, "remark": None, "time": np.tile(SIZES**2, 2)}
    (scaling,) = observed(SIZES, SIZES, Measure("cost", time="seconds"), **runs)
    assert [(growth.timeouts, growth.left_out) for growth in scaling.growths] == [(0, 1), (1, 0)]


def along_n(a, b, **others):
    """Each has a row of runs for each size."""
    rows = np.tile(np.repeat(np.arange(60), a.shape[1]), 2)
    runs = {"instance": rows, "algorithm": np.repeat(["a", "b"], a.size), "value": np.append(a, b), "failed": False}
    empty = pd.DataFrame(index=range(60))
    table = ResultsTable(empty, empty, pd.DataFrame(runs), Measure("steps"), ("a", "b"))
    return scaling_along(
        table, Scale(QUALITY, "steps", True), Covariates("n", SIZES, np.arange(60), others), "experiment"
    )


def test_laws_cross_where_the_means_do_however_skewed_the_noise():
    luck = np.random.default_rng(0).exponential(size=(60, 30))
    (crossing,) = along_n(SIZES[:, None] ** 1.5 * luck, 10 * SIZES[:, None] * np.ones((60, 30))).crossings
    assert crossing.at == pytest.approx(100, rel=0.15)


def test_a_rate_that_another_factor_changes_is_a_range_and_gives_no_crossing():
    is_hard = (np.arange(60) % 2)[:, None]
    luck = np.random.default_rng(0).lognormal(0, 0.1, (2, 60, 2))
    found = along_n(SIZES[:, None] ** (1 + 2 * is_hard) * luck[0], 20 * SIZES[:, None] ** 1.5 * luck[1], kind=is_hard)
    varying, steady = (growth.law for growth in found.growths)
    assert (varying.depends_on, steady.depends_on, found.crossings) == (("kind",), (), [])
    assert varying.rates == pytest.approx((1, 3), abs=0.05)

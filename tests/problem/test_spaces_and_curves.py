import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import whywins
from whywins import Choice, InputError, Instance, Range
from whywins.problem.conditions import holds
from whywins.problem.run import thinned
from whywins.problem.spaces import active_settings, read_spaces


@given(st.integers(1, 50), st.integers(0, 1000), st.booleans(), st.booleans(), st.floats(0, 1))
def test_a_range_stays_within_its_ends(low, width, log, whole, place):
    kind = int if whole else float
    value = Range(kind(low), kind(low + width), log).at(place)
    assert type(value) is kind and low <= value <= low + width


def test_what_users_write():
    written = {"a": (1, 5), "b": (0.1, 10, "log"), "c": [1, 5], "d": ("x", "y")}
    assert list(read_spaces(written, "knobs").values()) == [
        Range(1, 5),
        Range(0.1, 10, True),
        Choice((1, 5)),
        Choice(("x", "y")),
    ]
    with pytest.raises(InputError, match="`knobs` gives 7 for a"):
        read_spaces({"a": 7}, "knobs")


def test_conditions_chain_and_are_never_executed():
    spaces = {"c": Range(1, 9, when="b > 1"), "b": Range(1, 9, when="a in ['x']"), "a": Choice(["x", "y"])}
    assert active_settings({"a": "y", "b": 5, "c": 5}, spaces) == {"a": "y"}
    assert len(active_settings({"a": "x", "b": 5, "c": 5}, spaces)) == 3
    with pytest.raises(InputError, match="cannot be worked out"):
        holds("open('ran', 'w')", {})


@given(st.integers(0, 1000), st.integers(10, 99), st.integers(0, 4))
def test_a_thinned_curve_is_exact_at_round_budgets(seed, digits, zeros):
    spent = np.cumsum(np.random.default_rng(seed).integers(1, 40, 20_000))
    curve = np.column_stack([spent, spent / 1e6, -spent])
    budget = max(digits * 10**zeros, spent[0])
    short = thinned(curve)
    assert len(short) < 900
    assert short[short[:, 0] <= budget][-1, 2] == curve[curve[:, 0] <= budget][-1, 2]


@pytest.mark.parametrize(
    ("whole", "cut_off"), [("ta-multi", "ta-multi:fit=off,budget={}"), ("ts-multi", "ts-multi:budget={}")]
)
def test_a_built_in_curve_tells_what_a_shorter_run_would_have_got(whole, cut_off):
    whywins.generate("c", copies=3, families=["triplets"], max_items=120)
    for budget in (1024, 16_384):
        read = whywins.results_table(whole, on="c", runs=2, budget=budget)
        stopped = whywins.results_table(cut_off.format(budget), on="c", runs=2)
        assert (read.runs["value"] - stopped.runs["value"]).between(0, whole == "ts-multi").all()
        assert (read.runs["behaviour asn"] - stopped.runs["behaviour asn"]).between(-2 * (whole == "ts-multi"), 0).all()


def test_a_budget_fits_the_cooling_into_it():
    instance = Instance(np.random.default_rng(0).integers(250, 500, 200), 1000)
    fitted, cut_off = (whywins.solve(instance, f"ta-multi:budget=100000,fit={fit}") for fit in ("on", "off"))
    assert fitted.behaviour["gtn"] == 43 > 3 >= cut_off.behaviour["gtn"]
    assert 99_000 < fitted.evaluations <= 100_000
    assert fitted.fitness > cut_off.fitness

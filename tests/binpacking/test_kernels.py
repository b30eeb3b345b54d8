"""Every solver kernel against its naive reference."""

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whywins import Instance, indicators, solve
from whywins.binpacking.bounds import lower_bound
from whywins.binpacking.lp_bound import lp_bound
from whywins.binpacking.random_packing import random_packings
from whywins.binpacking.selection.neighbours import two_nearest_vote
from whywins.binpacking.solvers.catalogue import BUILT_IN
from whywins.binpacking.solvers.moves import MOVES
from whywins.user_code.reporter import Reporter


@given(naive.instances(60, least_weight=0))
def test_first_and_best_fit(instance):
    assert naive.contents(solve(instance, "ffd")) == sorted(map(sorted, naive.fit_decreasing(instance, best=False)))
    assert sorted(solve(instance, "bfd").loads) == sorted(map(sum, naive.fit_decreasing(instance, best=True)))


@pytest.mark.parametrize(("name", "most", "adaptive"), [("djd", 3, False), ("djt", 5, False), ("adjd", 3, True)])
@given(naive.instances())
def test_djang_finch(name, most, adaptive, instance):
    assert naive.contents(solve(instance, name)) == sorted(map(sorted, naive.djang_finch(instance, most, adaptive)))


@given(naive.instances(8, least_weight=0))
def test_bounds_and_proofs_never_pass_the_optimum(instance):
    optimum = naive.optimum(instance)
    best = solve(instance)
    assert lower_bound(instance) == naive.martello_toth(instance) <= optimum
    if instance.capacity < 10**12:
        assert lp_bound(instance, np.arange(len(instance))) <= optimum
    assert best.lower_bound <= optimum <= best.bins


def test_lp_bound_beats_martello_toth():
    instance = Instance([34] * 9, 100)
    assert (lower_bound(instance), lp_bound(instance, np.arange(9))) == (4, 5)
    assert lp_bound(Instance([340_000_000_001] * 9, 10**12), np.arange(9)) == 5
    assert solve(instance).optimal


@pytest.mark.parametrize("name", BUILT_IN)
@given(naive.instances(25, least_weight=0))
def test_every_algorithm_packs_validly_whatever_the_order(name, instance):
    name += ":budget=3000" if name.startswith("t") else ""
    solution = solve(instance, name)
    assert sorted(item for items in solution.packing for item in items) == list(range(len(instance)))
    assert max(map(sum, naive.contents(solution))) <= instance.capacity
    if name != "best":
        assert naive.contents(solve(Instance(instance.weights[::-1], instance.capacity), name)) == naive.contents(
            solution
        )


@pytest.mark.parametrize("moves", [MOVES, *((move,) for move in MOVES), ("11", "01")])
@pytest.mark.parametrize("method", ["ta", "ts"])
@pytest.mark.parametrize("seed", [1, 2])
def test_local_searches_follow_the_naive_trajectory(method, moves, seed):
    instance = Instance(np.random.default_rng(seed).integers(90, 520, 30), 1009)
    walk = naive.Walk(instance, random_packings(instance.sizes, instance.reduced_capacity, seed, 1)[0], seed, moves)
    if method == "ta":
        expected = naive.threshold_accepting(walk, lower_bound(instance), 0.3, 0.6, 150, 0.001)
        settings = "temperature=0.3,cooling=0.6,equilibrium=5,neighbourhood=30"
    else:
        expected = naive.tabu_search(walk, lower_bound(instance), 15, 4, 40, 120)
        settings = "neighbourhood=15,tenure=4,patience=40,iterations=120"
    solution = solve(instance, f"{method}-multi:moves={'+'.join(moves)},{settings}", seed, trace=True)
    assert solution.trace == pytest.approx(np.array(expected, float), rel=1e-12)
    assert solution.evaluations == len(instance) + walk.evaluations
    assert solution.fitness == pytest.approx(float(expected[-1]))


@pytest.mark.parametrize("name", ["ta-multi", "ts-multi"])
@pytest.mark.parametrize("capacity", [1000, 10**12])
def test_run_indicators_match_the_trace_which_changes_nothing(name, capacity):
    instance = Instance(np.random.default_rng(0).integers(capacity // 4, capacity // 2, 90), capacity)
    plain = solve(instance, name, 3)
    traced = solve(instance, name, 3, trace=True)
    assert len(traced.trace) > 1024  # more than one buffer
    assert (plain.behaviour, plain.packing) == (traced.behaviour, traced.packing)
    assert plain.packing == solve(instance, f"{name}:record=off", 3).packing
    expected = naive.trajectory(traced.trace.tolist())
    assert {key: plain.behaviour[key] for key in expected} == pytest.approx(expected)
    assert plain.behaviour["al"] == pytest.approx(-1 / np.log(abs(expected["ac"])))
    assert traced.trace[-1] == pytest.approx(plain.fitness)


@given(st.lists(st.integers(0, 5), min_size=1, max_size=40))
def test_a_users_trajectory_gets_the_same_indicators(points):
    report = Reporter()
    for point in points:
        report(point)
    behaviour, _ = report.behaviour(1.0)
    expected = naive.trajectory(points)
    assert {key: behaviour[key] for key in expected} == pytest.approx(expected, abs=1e-9)


def test_instance_indicators_by_hand():
    values = indicators(Instance([60, 50, 40, 30, 20, 20], 100))
    expected = {
        "items": 6,
        "oac": 100 / 220,
        "size_mean": 22 / 60,
        "size_spread": np.std([0.6, 0.5, 0.4, 0.3, 0.2, 0.2]),
        "size_ratio": 1 / 3,
        "size_min": 0.2,
        "size_max": 0.6,
        "huge": 1 / 6,
        "large": 2 / 6,
        "medium": 1 / 6,
        "small": 2 / 6,
        "distinct": 5 / 6,
        "slack": 0.8,
        "slack_per_bin": 0.8 / 3,
        "slack_in_items": 0.8 / 1.1,
        "slack_in_smallest": 0.8 / 0.6,
        "bound_gap": 0,
        "overflow": -0.8,
        "ffd_waste": 0,
    }
    assert {name: values[name] for name in expected} == pytest.approx(expected)
    assert values["psv"] > 0 == pytest.approx(indicators(Instance([3] * 9, 10))["psv"])


def test_random_packings_report_their_fitness():
    sizes = np.arange(40, 0, -1)
    bin_of, fitness = random_packings(sizes, 50, 7, 3)
    assert fitness[-1] == pytest.approx(np.mean((np.bincount(bin_of, sizes) / 50) ** 2))


def test_two_nearest_vote_matches_scikit_learn():
    from sklearn.neighbors import KNeighborsClassifier

    rng = np.random.default_rng(0)
    known = rng.random((200, 6)) * np.arange(1, 7)
    queries = rng.random((80, 6)) * 3
    labels = rng.integers(4, size=200)
    span = np.ptp(known, axis=0)
    expected = KNeighborsClassifier(2).fit(known / span, labels).predict(queries / span)
    assert (two_nearest_vote(known.T.copy(), labels, queries.T.copy(), 4) == expected).all()


def test_every_neighbour_tied_for_second_votes():
    known = np.array([[0.0, 1.0, 1.0, 1.0, 4.0]])
    assert two_nearest_vote(known, np.array([0, 2, 2, 1, 0]), np.array([[0.0]]), 3).tolist() == [2]


@given(st.lists(st.integers(1, 100), min_size=2, max_size=30), st.sampled_from([7, 10, 1000]))
def test_no_indicator_depends_on_the_unit(weights, factor):
    scaled = Instance([factor * weight for weight in weights], factor * 100)
    assert indicators(scaled) == pytest.approx(indicators(Instance(weights, 100)))

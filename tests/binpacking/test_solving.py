import json
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest

import whywins
from whywins import InputError, Instance, solve
from whywins.base.documents import digest
from whywins.binpacking.check import InvalidPacking, checked_loads
from whywins.binpacking.generators import generate_instances
from whywins.binpacking.solvers.catalogue import BUILT_IN

SAMPLE = generate_instances(5, 1, ["triplets"])[0]


@pytest.mark.parametrize(
    ("weights", "capacity", "bins"),
    [
        ([0.1, 0.2], 0.3, 1),
        ([Decimal("0.1")] * 10, "1", 1),
        (np.float32([0.1, 0.2]), 0.3, 1),
        ([7, 7], 7, 2),
        ([0, 0], 5, 1),
        ([], 5, 0),
        ([8193, 1], 8193, 2),
        ([10**12 - 1, 1], 10**12, 1),
        ([1.1] * 3, 3.3, 1),
    ],
)
@pytest.mark.parametrize("algorithm", ["ffd", "mbs", "ta-multi", "best"])
def test_edge_cases(weights, capacity, bins, algorithm):
    solution = solve(Instance(weights, capacity), algorithm)
    assert (solution.bins, solution.optimal) == (bins, True)


@pytest.mark.parametrize(
    ("weights", "capacity", "message"),
    [
        ([3, 11], 10, "item 2, of weight 11, is larger"),
        ([-1], 10, "item 1"),
        ([float("nan")], 10, "item 1"),
        ([1], 0, "above zero"),
        ([1], 10**12 + 1, "10\\^12"),
        ([0.1 + 0.2], 1, "Round"),
        (["x"], 3, "plain numbers"),
        (np.zeros(10_000_001, np.int8), 1, "10,000,000"),
    ],
)
def test_bad_instances_are_refused(weights, capacity, message):
    with pytest.raises(InputError, match=message):
        Instance(weights, capacity)


def test_a_solution_as_json_has_null_for_what_is_undefined():
    solution = replace(solve(SAMPLE, "ffd"), behaviour={"ac": np.nan}, trace=np.array([0.5, np.inf]))
    document = json.loads(json.dumps(solution.to_dict(), allow_nan=False))
    assert (document["behaviour"], document["trace"]) == ({"ac": None}, [0.5, None])


def test_identity_ignores_order_and_unit():
    assert Instance([0.25, 0.5], 1).key == Instance([500, 250], 1000).key != Instance([500, 250], 1001).key


@pytest.mark.parametrize("assignment", [[0, 0, 0], [0, 1], [0, 1, -1], [0, 2, 2], [0.0, 1.0, 1.0]])
def test_the_check_rejects_bad_packings(assignment):
    with pytest.raises(InvalidPacking):
        checked_loads(Instance([6, 5, 4], 10), np.array(assignment))


def test_generators_follow_the_recipes():
    instances = generate_instances()
    assert len({i.key for i in instances}) == len({i.name for i in instances}) == 1370
    assert all(i.name.startswith("gen-") for i in instances)
    assert all(i.total == len(i) // 3 * 1000 and i.weights.min() >= 250 for i in instances if "triplets" in i.family)
    assert generate_instances(0, 1)[0].key == instances[0].key != generate_instances(1, 1)[0].key


@pytest.mark.parametrize(
    ("name", "bins", "evaluations"),
    [
        ("ta-single", 37, 170090),
        ("ta-multi", 35, 2053889),
        ("ts-single", 36, 194190),
        ("ts-multi", 35, 754757),
        ("djt", 38, 170),
        ("mbs", 38, 1789),
        ("svc", 38, 77612),
        ("cns:budget=1e7", 35, 10000000),
    ],
)
def test_a_seed_gives_the_same_run_in_every_release(name, bins, evaluations):
    """If this changes on purpose, raise the solver's VERSION, or stores would mix old runs with new."""
    solution = solve(Instance([250 + item * 7919 % 241 for item in range(90)], 1000), name, seed=1)
    assert (solution.bins, solution.evaluations) == (bins, evaluations)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ffd", "c1890d43adbf7cd2"),
        ("ta-multi", "b21eb5ead58dc9f7"),
        ("ts-switch", "267c976a56a59ab6"),
        ("cns", "5997c3644f9705f1"),
        ("best", "51a7f90354e21d82"),
    ],
)
def test_stored_runs_keep_their_identity(name, expected):
    assert digest(BUILT_IN[name].identity) == expected


@pytest.mark.parametrize("method", ["ta", "ts"])
def test_the_budget_is_kept_and_the_start_is_charged(method):
    assert 4990 < solve(SAMPLE, f"{method}-multi:budget=5000").evaluations <= 5000
    assert solve(SAMPLE, f"{method}-multi:start=djt,budget=1").evaluations == solve(SAMPLE, "djt").evaluations


@pytest.mark.parametrize("method", ["ta", "ts"])
def test_a_switch_is_one_parent_or_the_other(method):
    small, large = generate_instances(0, 1, ["triplets"])[0:4:3]
    for instance, parent in ((small, "single"), (large, "multi")):
        assert solve(instance, f"{method}-switch").behaviour == solve(instance, f"{method}-{parent}").behaviour


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ta-mutli", "Did you mean 'ta-multi'"),
        ("ta-multi:coling=1", "Did you mean 'cooling'"),
        ("ta-multi:cooling=1", "between"),
        ("ta-multi:cooling=nan", "between"),
        ("ts-multi:tenure=1.5", "whole number"),
        ("ta-single:swap10=off", "every move is off"),
        ("ffd:x=1", "no parameters"),
        ("ta-multi:0.9", "is set as"),
    ],
)
def test_bad_algorithm_names(name, message):
    with pytest.raises(InputError, match=message):
        solve(SAMPLE, name)


@pytest.mark.parametrize("name", ["djt", "mbs"])
def test_search_work_is_bounded_on_awkward_instances(name):
    rng = np.random.default_rng(0)
    distinct = Instance(rng.choice(np.arange(1000, 400_000), 5000, replace=False), 10**6)
    even = Instance(2 * rng.integers(500, 150_000, 5000), 10**6 + 1)
    for instance in (distinct, even):
        solution = solve(instance, name)
        assert solution.evaluations < 10**9
        assert solution.bins <= 1.1 * solution.lower_bound


def test_table_2_of_sim_hart_and_paechter(classic):
    def totals(part):
        return whywins.compare("paper-pool", on=part, store=classic).algorithms.values()

    sets = {"bin1data": 720, "bin2data": 480, "binpack1+binpack2+binpack3+binpack4": 80}
    optimal = [[row["optimal"] / size for row in totals(f"classic:{name}")] for name, size in sets.items()]
    assert np.round(100 * np.array(optimal), 2).tolist() == [
        [75.83, 79.03, 83.75, 35.83],
        [49.17, 21.04, 44.58, 80.00],
        [7.50, 57.50, 57.50, 53.75],
    ]
    shares = [(r["optimal"] / 1370, r["best_fitness"], r["extra_bins_share"]) for r in totals("classic-1370")]
    assert np.round(100 * np.array(shares), 2).tolist() == [
        [57.52, 27.52, 1.78],
        [52.26, 47.74, 2.00],
        [62.99, 54.96, 0.73],
        [50.00, 53.80, 1.12],
    ]
    assert [row["optimal"] for row in totals("classic-1370:test")] == [393, 356, 430, 336]


def test_proofs_agree_with_the_published_optima(classic):
    chosen = whywins.instances("classic:bin1data", classic)[:120]
    whywins.import_instances([Instance(each.weights, each.capacity, each.name) for each in chosen], "unknown")
    before = whywins.compare("ffd", "djt", on="unknown").to_dict()
    assert before["against"] == "bound"
    assert whywins.prove("unknown").proven == 120
    after, published = (whywins.compare("ffd", "djt", on=chosen, store=store).to_dict() for store in (None, classic))
    assert after["against"] == "optimum"
    assert after["algorithms"]["ffd"]["extra_bins"] == published["algorithms"]["ffd"]["extra_bins"]

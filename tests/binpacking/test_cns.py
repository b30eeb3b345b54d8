from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import whywins
from whywins import Instance, solve
from whywins.base.errors import InputError
from whywins.binpacking.bounds import lower_bound
from whywins.binpacking.generators import generate_instances
from whywins.binpacking.solvers.catalogue import BUILT_IN
from whywins.binpacking.solvers.cns import exchange, partial, subsets
from whywins.binpacking.solvers.cns.algorithm import fix_pairs, shuffled_first_fit
from whywins.binpacking.solvers.cns.exchange import new_split, split_in_two
from whywins.binpacking.solvers.cns.logbook import BEHAVIOUR

CNS = BUILT_IN["cns"]
TRIPLETS = generate_instances(seed=3, copies=2, families=["triplets"])
UNPROVABLE = generate_instances(seed=1, copies=1, families=["fine"])[0]  # its optimum is above L2
PARTS = st.fixed_dictionaries(
    {name: st.sampled_from(space.levels) for name, space in CNS.design.items() if name != "start"}
)


@st.composite
def instances(draw, most=40, least_weight=0):
    capacity = draw(st.sampled_from([6, 10, 37, 100, 8193, 10**12]))
    largest = capacity // draw(st.sampled_from([1, 2, 5]))
    return Instance(draw(st.lists(st.integers(least_weight, largest), min_size=1, max_size=most)), capacity)


def arranged(size, capacity, bin_of):
    state = partial.new_partial(np.array(size), capacity, side=3, bins=max(bin_of), seed=0, spent=0)
    state.bin_of[:] = bin_of
    partial.arrange(state)
    return state


def members(items, subset):
    return [item for place, item in enumerate(items) if subset >> place & 1]


@given(instances(), PARTS, st.integers(0, 2**63 - 1))
def test_any_parts_pack_validly_within_the_budget(instance, parts, seed):
    run = CNS.configured(budget=300_000, **parts).run(instance, seed, keep_answer=True)
    loads = [sum(instance.weights[run.answer == number].tolist()) for number in range(run.value)]
    assert sum(loads) == instance.total
    assert max(loads) <= instance.capacity
    assert lower_bound(instance) <= run.value == len(set(run.answer))
    assert run.evaluations <= 300_000


@pytest.mark.parametrize("instance", TRIPLETS, ids=lambda instance: instance.name)
@pytest.mark.parametrize("name", ["cns", "best"])
def test_triplets_are_solved(name, instance):
    assert solve(instance, name).bins == len(instance) // 3


def test_a_seed_repeats_its_run():
    first, again, other = (solve(TRIPLETS[2], "cns", seed) for seed in (5, 5, 6))
    assert (first.packing, first.evaluations, first.behaviour) == (again.packing, again.evaluations, again.behaviour)
    assert first.packing != other.packing


def test_recording_and_tracing_leave_the_run_alone():
    traced = solve(TRIPLETS[2], "cns", trace=True)
    assert solve(TRIPLETS[2], "cns:record=off").packing == traced.packing
    assert len(traced.trace) == traced.behaviour["asn"] + 1
    assert np.mean(np.diff(traced.trace) < 0) == pytest.approx(traced.behaviour["worsening"])


def test_checkpoints_and_the_curve_are_those_of_shorter_runs():
    search = CNS.configured(budget=5_000_000)
    whole = search.run(UNPROVABLE, 1)
    assert whole.evaluations == 5_000_000
    assert whole.checkpoints[:, 0].tolist() == [4**power for power in range(4, 12)]
    for row in whole.checkpoints:
        behaviour = search.cut_off(int(row[0])).run(UNPROVABLE, 1).behaviour
        assert tuple(behaviour) == BEHAVIOUR
        np.testing.assert_allclose(row[2:], list(behaviour.values()), rtol=1e-5)
    assert len(whole.curve) > 3
    for spent, _, bins in whole.curve[1:-1]:
        assert search.cut_off(int(spent)).run(UNPROVABLE, 1).value <= bins
        assert search.cut_off(int(spent) - 1).run(UNPROVABLE, 1).value > bins


def test_it_gives_up_on_a_small_instance_whose_bound_cannot_be_met():
    solution = solve(Instance([34] * 9, 100), "cns")
    assert solution.bins == 5
    assert solution.evaluations < CNS.budget / 100


@pytest.mark.parametrize(
    ("weights", "capacity", "bins"),
    [
        ([7], 7, 1),
        ([0, 0], 5, 1),
        ([5, 5, 0, 10], 10, 2),
        ([3] * 10_001, 10_000, 4),
        ([10**12 // 3 + 1] * 5, 10**12, 3),
    ],
)
def test_awkward_instances(weights, capacity, bins):
    assert solve(Instance(weights, capacity), "cns:budget=3e6").bins == bins


@pytest.mark.parametrize("spec", ["cns:spare=3", "cns:side=0", "cns:start=none", "cns:budget=0", "best:budget=0"])
def test_bad_parameters_are_refused(spec):
    with pytest.raises(InputError):
        solve(TRIPLETS[0], spec)


def test_best_spends_its_budget_on_one_curve():
    short, long = (BUILT_IN["best"].configured(budget=budget).run(TRIPLETS[4], 0) for budget in (1, 10**9))
    assert long.value < short.value == long.curve[0, 2]
    assert long.curve[0, 0] == short.evaluations
    assert (np.diff(long.curve[:, 0]) >= 0).all()


def test_prove_closes_gaps_from_both_sides(tmp_path):
    receipt = whywins.prove([TRIPLETS[4], Instance([34] * 9, 100)], store=tmp_path / "store.db", time_limit=600)
    assert receipt.proven == 2


@given(st.lists(st.integers(1, 12), max_size=8), st.integers(1, 8), st.integers(1, 40))
def test_subsets_are_each_listed_once_lightest_first(weights, most, capacity):
    size = np.array(sorted(weights, reverse=True), np.int64)
    listed, scratch = np.empty((2, subsets.MOST_SUBSETS), np.int64)
    listed = listed[: subsets.list_subsets(size, np.arange(len(size), dtype=np.int32), most, capacity, listed, scratch)]
    found = [tuple(members(size, subset)) for subset in listed]
    expected = {chosen for count in range(most + 1) for chosen in combinations(size, count) if sum(chosen) <= capacity}
    assert sorted(found) == sorted(expected)
    assert [subsets.weight_of(subset) for subset in listed] == list(map(sum, found)) == sorted(map(sum, found))


@given(st.lists(st.integers(1, 50), min_size=1, max_size=10), st.integers(0, 3))
def test_a_split_is_found_whenever_there_is_one(weights, slack):
    size = np.array(sorted(weights, reverse=True))
    capacity = max(size[0], (size.sum() + 1) // 2 + slack)
    split = new_split(len(size))
    is_possible = any(size.sum() - capacity <= size @ sides <= capacity for sides in product((0, 1), repeat=len(size)))
    assert split_in_two(arranged(size, capacity, [partial.LOOSE] * len(size)), split) == is_possible
    assert not is_possible or size.sum() - capacity <= size[split.is_second].sum() <= capacity


@pytest.mark.parametrize("seed", range(40))
def test_the_best_exchange_is_that_of_a_full_enumeration(seed):
    rng = np.random.default_rng(seed)
    size = np.sort(np.append(rng.integers(5, 35, 9), rng.integers(30, 70, 3)))[::-1].copy()
    inside = [0, *rng.choice(np.arange(3, 12), 3, replace=False)]
    loose = [item for item in range(12) if item not in inside]
    capacity = int(size[inside].sum() + rng.integers(6))
    frozen_until = (rng.random(12) < 0.2).astype(np.int64)
    scores = [
        (size[list(entering)].sum() - size[list(leaving)].sum(), p - q)
        for p, q in exchange.SHAPES
        for leaving, entering in product(combinations(inside, p), combinations(loose, q))
        if size[inside].sum() + size[list(entering)].sum() - size[list(leaving)].sum() <= capacity
        and not np.isin(size[list(leaving)], size[frozen_until > 0]).any()
        and not set(size[list(leaving)]) & set(size[list(entering)])
        and (2 * size[list({*loose, *leaving} - {*entering})] > capacity).sum() <= 2
    ]
    state = arranged(size, capacity, [int(item in inside) for item in range(12)])
    loose_sets, offers = (state.offers[number, : state.bins[number, partial.OFFERS]] for number in (0, 1))
    index = exchange.new_index(12, capacity)
    exchange.fill_index(state, index, loose_sets)
    rules = exchange.Rules(exchange.shape_table(3, is_breaking=False), spare=2)
    tabu = exchange.Tabu(np.isin(size, size[frozen_until > 0]).astype(np.int64), clock=1)
    best = exchange.best_exchange(state, rules, index, loose_sets, 1, offers, tabu, exchange.NO_EXCHANGE)
    assert ((best.gain, best.freed) if best.ties else None) == max(scores, default=None)


@given(instances(least_weight=1), st.integers(0, 100))
def test_first_fit_leaves_no_item_that_fits_an_earlier_bin(instance, seed):
    bin_of = shuffled_first_fit(instance.sizes, instance.reduced_capacity, seed)
    loads = np.bincount(bin_of, instance.sizes)
    assert loads.max() <= instance.reduced_capacity
    assert all(
        (loads[:number] + size > instance.reduced_capacity).all()
        for size, number in zip(instance.sizes, bin_of, strict=True)
    )


@given(instances(least_weight=1))
def test_fixing_pairs_takes_them_all_and_costs_no_bin(instance):
    bin_of = shuffled_first_fit(instance.sizes, instance.reduced_capacity, 0)
    bins = len(set(bin_of))
    is_paired = fix_pairs(instance.sizes, instance.reduced_capacity, bin_of)
    loads = np.bincount(bin_of, instance.sizes)
    assert len(set(bin_of)) <= bins
    assert loads.max() <= instance.reduced_capacity
    assert (loads[bin_of[is_paired]] == instance.reduced_capacity).all()
    assert instance.reduced_capacity not in map(sum, combinations(instance.sizes[~is_paired], 2))

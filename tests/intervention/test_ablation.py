from functools import partial

import numpy as np
import pytest

import whywins

pytestmark = pytest.mark.shared_workers


class Numbers(whywins.Problem):
    knobs = {"size": (1.0, 2.0)}

    def generate(self, rng, size):
        return {"size": size}

    def evaluate(self, instance, answer):
        return answer


def overlapping(instance, seed, x=False, y=False, z=False, idle=False):
    return instance["size"] * (20 - 6 * (x or y) - 2 * z)


def entangled(instance, seed, x=False, y=False):
    return instance["size"] * (20 - 4 * (x and y))


def opposed(instance, seed, helps=False, hurts=False):
    return instance["size"] * (10 - 4 * helps + hurts * (1 + 2 * helps))


def additive(instance, seed, p0=0, p1=0, p2=0, p3=0, p4=0, p5=0, p6=0, p7=0):
    return instance["size"] * (40 - 13 * p0 - p1 - p2 - p3 - p4 - p5 - p6 - p7)


def ordered(instance, seed, low=1, high=2, x=False):
    if low > high:
        raise ValueError("low is above high")
    return instance["size"] * (20 - 4 * x)


def overshooting(instance, seed, x=False, y=False):
    return instance["size"] ** 8 * (1 - 1.05 * x + 0.35 * y)


def ablated(solver, **settings):
    whywins.generate("numbers", problem=Numbers(), count=30)
    return whywins.ablate({"new": partial(solver, **settings), "old": solver}, on="numbers", runs=1, jobs=1)


def by_parameter(ablation, part):
    return {difference.parameter: getattr(difference, part) for difference in ablation.differences}


def test_shares_are_the_hand_worked_shapley_values():
    found = ablated(overlapping, x=True, y=True, z=True, idle=True)
    assert by_parameter(found, "share") == pytest.approx({"x": 3 / 8, "y": 3 / 8, "z": 2 / 8, "idle": 0})
    assert by_parameter(found, "alone") == pytest.approx({"x": 6 / 8, "y": 6 / 8, "z": 2 / 8, "idle": 0})
    assert found.overall.stand_in and not found.overall.need_each_other


def test_differences_that_work_only_together_are_said_to():
    found = ablated(entangled, x=True, y=True)
    assert by_parameter(found, "share") == pytest.approx({"x": 0.5, "y": 0.5})
    assert found.overall.need_each_other and not found.overall.stand_in


def test_a_difference_that_works_against_the_lead_is_no_stand_in():
    found = ablated(opposed, helps=True, hurts=True)
    assert by_parameter(found, "share") == pytest.approx({"helps": 3, "hurts": -2})
    assert by_parameter(found, "interval")["hurts"][1] < 0
    assert not found.overall.stand_in


def test_many_differences_are_sampled():
    found = ablated(additive, **{f"p{number}": 1 for number in range(8)})
    assert found.sampled
    assert [difference.share for difference in found.differences] == pytest.approx([13 / 20] + [1 / 20] * 7)


def test_a_copy_is_refused_as_having_the_same_settings():
    with pytest.raises(whywins.InputError, match="have the same settings"):
        ablated(entangled, x=False)


def test_unrelated_methods_have_no_hybrids():
    whywins.generate("numbers", problem=Numbers(), count=30)
    with pytest.raises(whywins.InputError, match="not two settings of one method"):
        whywins.ablate(overlapping, entangled, on="numbers", runs=1)


def test_a_hybrid_that_crashes_gives_its_differences_no_credit():
    found = ablated(ordered, low=5, high=6, x=True)
    assert by_parameter(found, "share") == pytest.approx({"x": 1, "low": 0, "high": 0}, abs=1e-6)
    assert found.invalid_hybrids == 2


def test_a_hybrid_beyond_zero_is_shared_out_in_units():
    found = ablated(overshooting, x=True, y=True)
    assert by_parameter(found, "share") == pytest.approx({"x": 1.5, "y": -0.5})
    assert found.to_dict()["unit"] == found.overall.unit


class Stated(whywins.Problem):
    """The answer is its own cost."""

    def features(self, instance):
        return {"parity": instance["number"] % 2}

    def evaluate(self, instance, answer):
        return answer


def looked_up(instance, seed, first=False, second=False):
    return instance["costs"][first + 2 * second]


looked_up.deterministic = True


def shares_of(neither, first, second, both):
    """Each argument has the cost of one hybrid on each instance."""
    costs = np.column_stack(np.broadcast_arrays(neither, first, second, both)).astype(float)
    instances = [{"number": number, "costs": row.tolist()} for number, row in enumerate(costs)]
    whywins.import_instances(instances, "stated", problem=Stated())
    solvers = {"new": partial(looked_up, first=True, second=True), "old": looked_up}
    return whywins.ablate(solvers, on="stated", jobs=1).overall


def test_rounding_is_no_lead():
    old = np.linspace(1.1, 2.1, 30)
    new = old * (1 - 1e-13)
    assert shares_of(old, new, old, new).better is None


def test_four_lucky_instances_are_no_lead():
    new = 10.0 - (np.arange(30) < 4)
    assert shares_of(10, new, 10, new).better is None


def test_one_windfall_neither_hides_a_lead_nor_names_its_cause():
    windfall = 1000.0 * (np.arange(30) == 0)
    found = shares_of(11 + windfall, 10 + windfall, 11, 10)
    assert found.better == "new"
    assert found.rivals


def test_a_share_that_is_larger_by_chance_is_not_called_the_largest():
    swing = np.tile([3.0, -3.0], 15) + 0.2
    found = shares_of(20, 19.5 - swing, 19.5 + swing, 19)
    assert [difference.share for difference in found.differences] == pytest.approx([0.7, 0.3])
    assert found.rivals == ["second=on"]


def test_a_gap_that_is_a_ratio_has_that_unit():
    sizes = np.geomspace(1, 1000, 30)
    shares_of(2 * sizes, sizes, 2 * sizes, sizes)
    solvers = {"new": partial(looked_up, first=True, second=True), "old": looked_up}
    document = whywins.ablate(solvers, on="stated", jobs=1).to_dict()
    assert (document["gap"], document["unit"][:12]) == (pytest.approx(np.log(2)), "log ratio of")


def test_a_steadily_larger_share_is_called_the_largest():
    found = shares_of(np.full(30, 20), 19.3, 19.7, 19)
    assert (found.differences[0].setting, found.rivals) == ("first=on", [])


def test_a_ruinous_hybrid_is_the_reason_for_a_huge_share():
    found = shares_of(np.full(30, 20), 20, 70, 19)
    assert found.differences[0].share == pytest.approx(25.5)
    assert (found.differences[1].setting, found.differences[1].interval[1] < 0) == ("second=on", True)

from functools import partial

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


def test_many_differences_are_sampled():
    found = ablated(additive, **{f"p{number}": 1 for number in range(8)})
    assert found.sampled
    assert [difference.share for difference in found.differences] == pytest.approx([13 / 20] + [1 / 20] * 7)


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

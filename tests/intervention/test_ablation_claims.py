"""What `ablate` may say where the truth is known."""

from functools import partial

import numpy as np
import pytest

import whywins

pytestmark = pytest.mark.shared_workers


class Stated(whywins.Problem):
    """The answer is its own cost."""

    def features(self, instance):
        return {"parity": instance["number"] % 2}

    def evaluate(self, instance, answer):
        return answer


def looked_up(instance, seed, first=False, second=False):
    return instance["costs"][first + 2 * second]


looked_up.deterministic = True


def ablated(neither, first, second, both):
    """Each argument has the cost of one hybrid on each instance."""
    costs = np.column_stack(np.broadcast_arrays(neither, first, second, both)).astype(float)
    instances = [{"number": number, "costs": row.tolist()} for number, row in enumerate(costs)]
    whywins.import_instances(instances, "stated", problem=Stated())
    solvers = {"new": partial(looked_up, first=True, second=True), "old": looked_up}
    return whywins.ablate(solvers, on="stated", jobs=1).overall


def test_rounding_is_no_lead():
    old = np.linspace(1.1, 2.1, 30)
    new = old * (1 - 1e-13)
    assert ablated(old, new, old, new).better is None


def test_four_lucky_instances_are_no_lead():
    new = 10.0 - (np.arange(30) < 4)
    assert ablated(10, new, 10, new).better is None


def test_one_windfall_neither_hides_a_lead_nor_names_its_cause():
    windfall = 1000.0 * (np.arange(30) == 0)
    found = ablated(11 + windfall, 10 + windfall, 11, 10)
    assert found.better == "new"
    assert found.rivals


def test_a_share_that_is_larger_by_chance_is_not_called_the_largest():
    swing = np.tile([3.0, -3.0], 15) + 0.2
    found = ablated(20, 19.5 - swing, 19.5 + swing, 19)
    assert [difference.share for difference in found.differences] == pytest.approx([0.7, 0.3])
    assert found.rivals == ["second=on"]


def test_a_steadily_larger_share_is_called_the_largest():
    found = ablated(np.full(30, 20), 19.3, 19.7, 19)
    assert (found.differences[0].setting, found.rivals) == ("first=on", [])


def test_a_ruinous_hybrid_is_the_reason_for_a_huge_share():
    found = ablated(np.full(30, 20), 20, 70, 19)
    assert found.differences[0].share == pytest.approx(25.5)
    assert (found.differences[1].setting, found.differences[1].interval[1] < 0) == ("second=on", True)

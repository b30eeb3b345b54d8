import pandas as pd
import pytest
from problems import Level, reporting, silent_and_good, silent_and_poor

import whywins

pytestmark = pytest.mark.shared_workers


def compared(first, second):
    whywins.generate("levels", problem=Level(), count=40, jobs=1)
    return whywins.compare({"a": first, "b": second}, on="levels", runs=1, independent=False, jobs=1)


def test_solvers_that_report_nothing_have_no_result_at_equal_effort():
    found = compared(silent_and_good, silent_and_poor)
    assert found.pairs[0].equal_effort is None
    assert not found.races


def test_a_quicker_silent_solver_meets_its_rivals_curve_and_is_never_behind_for_its_silence():
    found = compared(silent_and_good, reporting)
    assert found.pairs[0].equal_effort.leader == "a"
    assert {lead.leader for lead in found.races[0].leads} <= {"a", None}


def test_a_timeouts_penalty_is_not_effort():
    times = pd.DataFrame({"instance": ["p", "q", "r"], "slow": [100.0, 100.0, 40.0], "quick": [10.0, 20.0, 50.0]})
    table = whywins.read_results(times, cutoff=100)
    assert whywins.compare(on=table).pairs[0].effort_ratio == pytest.approx(3.0)

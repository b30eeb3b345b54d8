from functools import partial

import pytest
from planted_settings import Layouts, fitter

import whywins
from whywins.base.documents import plain, structured
from whywins.intervention.derived import DerivedRecord

pytestmark = pytest.mark.shared_workers


@pytest.mark.parametrize("mode", ["components", "switch"])
def test_a_branch_on_a_choice_reads_as_one_and_runs_from_the_store(mode):
    whywins.generate("layouts", problem=Layouts(), count=240, jobs=1)
    pair = {"round": fitter, "flat": partial(fitter, suits="strip")}
    model = whywins.explain(pair, on="layouts", subsamples=3, experiments=False, jobs=1)
    found = whywins.redesign(model, "either", mode=mode, jobs=1)
    assert found.algorithm.rule[0].startswith(("if layout = ", "if layout is not "))
    assert (found.comparison.table.values["either"] == 1).all()

    saved = plain(DerivedRecord(found.algorithm.named_branches, [], "layouts", []))
    members = {member.spec: member for member in found.algorithm.members}
    reopened = structured(saved, DerivedRecord).algorithm("either", members.get, found.algorithm.features)
    assert reopened.rule == found.algorithm.rule

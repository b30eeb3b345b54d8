from functools import partial

import pytest

import whywins
from whywins.base.documents import plain, structured
from whywins.intervention.derived import Definition

pytestmark = pytest.mark.shared_workers


class Layouts(whywins.Problem):
    knobs = {"layout": ["ring", "strip"], "idle": (0.0, 1.0)}

    def generate(self, rng, layout, idle):
        return {"layout": layout, "idle": idle}

    def evaluate(self, instance, answer):
        return answer


def fitter(instance, seed, suits="ring"):
    return 1.0 if instance["layout"] == suits else 2.0


fitter.parameters = {"suits": ["ring", "strip"]}
fitter.deterministic = True


@pytest.mark.parametrize("mode", ["components", "switch"])
def test_a_branch_on_a_choice_reads_as_one_and_runs_from_the_store(mode):
    whywins.generate("layouts", problem=Layouts(), count=240, jobs=1)
    pair = {"round": fitter, "flat": partial(fitter, suits="strip")}
    model = whywins.explain(pair, on="layouts", subsamples=3, experiments=False, jobs=1)
    found = whywins.redesign(model, "either", mode=mode, jobs=1)
    assert found.algorithm.rule[0].startswith(("if layout = ", "if layout is not "))
    assert (found.comparison.table.values["either"] == 1).all()

    saved = plain(Definition(found.algorithm.named_branches, [], "layouts", []))
    members = {member.spec: member for member in found.algorithm.members}
    reopened = structured(saved, Definition).algorithm("either", members.get, found.algorithm.features)
    assert reopened.rule == found.algorithm.rule

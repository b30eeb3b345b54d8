import sys
from functools import partial
from pathlib import Path

import pytest
from planted_situations import aside, brittle, gapped, heedless, silent, stairs
from planted_switches import Chores, planted, solve

import whywins
from whywins.intervention.switching.locating import Locator

pytestmark = [pytest.mark.shared_workers, pytest.mark.usefixtures("with_switches")]
QUICK = {"runs": 2, "subsamples": 1, "problem": Chores(), "on": "chores"}
PROGRAM = """
import json, sys
cases = [line.split() for line in open(sys.argv[2])]
total = 0
for step in range(10):
    print("report", json.dumps({"setting": "gain", "situation": {"step": step}}))
    held = [case[1] for case in cases if float(case[3]) < step <= float(case[4])]
    total += int([*held, sys.argv[1]][0])
print(total)
"""


def explained(solver, **options):
    whywins.generate("chores", problem=Chores(), count=40)
    return whywins.explain({rule: partial(solver, rule=rule) for rule in ("plain", "keen")}, **QUICK, **options)


def chores(kind):
    return partial(solve, kind=kind, variant=200, noise=0.05)


def test_two_variables_that_act_together_are_found_saved_and_drawn():
    found = explained(chores("joint"), max_runs=2400)
    (mechanism,) = found.to_dict()["mechanisms"]
    heat, load = mechanism["conditions"]
    ((_, least_load, _), (_, _, most_heat)) = planted("joint", 200)[0]
    assert (heat["indicator"], load["indicator"]) == ("heat", "load")
    assert load["above"] == pytest.approx(least_load, abs=6)
    assert heat["up_to"] == pytest.approx(most_heat, abs=0.07)
    assert min(mechanism["share"], mechanism["lost"]) > 0.85
    assert mechanism["decisions"] == pytest.approx((1 - least_load / 100) * most_heat, abs=0.06)
    assert found.switches[0].winner == "keen"
    assert found.cost.runs <= 2400
    assert len(found.account().paragraph.split()) <= 120
    assert whywins.load_model(found.save("model.json")).switches == found.switches
    assert any("earns" in key for key in whywins.figures(found))


@pytest.mark.parametrize(
    ("solver", "runs", "verdict"),
    [(chores("none"), 1800, "spread"), (heedless, 1200, "outside"), (silent, 1200, "not asked")],
)
def test_no_situation_is_named_where_none_carries_the_lead(solver, runs, verdict):
    found = explained(solver, max_runs=runs)
    assert (found.mechanisms, found.switches[0].verdict) == ([], verdict)


def test_runs_that_break_when_switched_give_no_verdict_on_the_lead():
    (switch,) = explained(brittle, max_runs=1200).switches
    assert (switch.verdict, "KeyError" in switch.failure) == ("fails", True)


def test_a_difference_with_no_part_in_the_lead_is_not_switched():
    whywins.generate("chores", problem=Chores(), count=20)
    pair = {"plain": aside, "keen": partial(aside, rule="keen", idle=2)}
    (switch,) = whywins.explain(pair, **QUICK, max_runs=1600).switches
    assert (switch.parameter, switch.verdict) == ("rule", "not asked")


def test_searched_instances_are_not_switched_and_their_shares_have_no_intervals():
    whywins.generate("chores", problem=Chores(), count=20)
    instances = whywins.instances("chores", problem=Chores())
    for instance in instances:
        instance.searched = True
    pair = {"plain": aside, "keen": partial(aside, rule="keen", idle=2)}
    found = whywins.explain(pair, **QUICK | {"on": instances})
    assert not found.switches
    assert [(each.share, each.interval) for each in found.differences] == [(1, None), (0, None)]
    assert "95%" not in " ".join(found.conclusions())


def test_none_is_a_situation_and_only_unions_of_boxes_are_tried(monkeypatch):
    tried = []
    run = Locator._run
    monkeypatch.setattr(Locator, "_run", lambda self, batch, block: (tried.extend(batch), run(self, batch, block)))
    (mechanism,) = explained(gapped, max_runs=1200).mechanisms
    assert (list(map(str, mechanism.conditions)), mechanism.share) == (["room == None"], 1)
    assert all(rule.value for rules in tried for rule in rules)


def test_a_rule_on_a_variable_that_is_not_given_fails_and_one_that_is_not_asked_for_is_noted():
    whywins.generate("chores", problem=Chores(), count=2)
    options = {"on": "chores", "problem": Chores(), "runs": 1}
    with pytest.raises(whywins.InputError, match="reads stp"):
        whywins.results_table(partial(heedless, rule="keen if stp > 1 else plain"), **options)
    runs = whywins.results_table(partial(silent, rule="keen if step > 1 else plain"), **options).runs
    assert runs["remark"].str.contains("never asked").all()


def test_a_program_reads_its_rules_from_a_table():
    whywins.generate("chores", problem=Chores(), count=1)
    Path("program.py").write_text(PROGRAM)
    command = [sys.executable, "-S", "program.py", "{gain}", "{settings}"]
    Path("program.toml").write_text(f"command = {command}\n[parameters]\ngain = [1, 10, 100]\n")
    spec = "program.toml:gain=100 if step > 7 else 10 if 2 < step <= 8 else 1"
    runs = whywins.results_table(spec, on="chores", problem=Chores(), runs=1).runs
    assert runs["value"].tolist() == [253]
    assert runs["remark"].isna().all()


def test_a_redesign_sets_a_parameter_by_the_situation_and_runs_under_its_name():
    whywins.generate("chores", problem=Chores(), count=60)
    pair = {"middle": stairs, "slow": partial(stairs, pace=0)}
    model = whywins.explain(pair, **QUICK, experiments=False, win="quality")
    found = whywins.redesign(model, "paced", max_runs=1500, effort=float("inf"), problem=Chores())
    assert found.baseline("best single setting").quality == "better"
    assert len(found.algorithm.rule) == 3
    assert whywins.results_table("paced", on="chores", problem=Chores()).values["paced"].max() == 0

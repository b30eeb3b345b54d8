from pathlib import Path

import pytest

import whywins
from whywins import InputError

pytestmark = pytest.mark.shared_workers

PLANTED = Path(__file__).with_name("planted_settings.py")


def planted(a, b, experiments=False, **options):
    whywins.generate("c", problem=f"{PLANTED}:Dial", count=60)
    pair = {"a": f"{PLANTED}:turner:{a}", "b": f"{PLANTED}:turner:{b}"}
    return whywins.explain(pair, on="c", runs=1, subsamples=1, experiments=experiments, **options)


def test_a_model_of_time_alone_is_switched_by_time_and_not_tuned_for_quality():
    model = planted("work=40", "work=5", win="time")
    with pytest.raises(InputError, match=r"--win time.*--mode switch"):
        whywins.redesign(model, "new")
    assert [member.name for member in whywins.redesign(model, "new", "switch").algorithm.members] == ["b"]


def test_a_share_of_time_says_nothing_of_quality():
    model = planted("work=5,turn=0.9", "work=10", win="time", experiments=True)
    assert model.ablation.overall.measure == "time"
    assert [(each.parameter, each.share) for each in model.differences] == [("work", 1), ("turn", 0)]


def test_a_copy_is_refused_as_having_the_same_settings():
    whywins.generate("c", problem=f"{PLANTED}:Dial", count=30)
    with pytest.raises(InputError, match="have the same settings"):
        whywins.ablate(f"{PLANTED}:turner", f"{PLANTED}:turner:turn=0.3", on="c")

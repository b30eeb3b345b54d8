from pathlib import Path

import pytest

import whywins
from whywins import InputError

PLANTED = Path(__file__).with_name("planted_settings.py")


def planted(a, b, **options):
    whywins.generate("c", problem=f"{PLANTED}:Dial", count=60)
    pair = {"a": f"{PLANTED}:turner:{a}", "b": f"{PLANTED}:turner:{b}"}
    return whywins.explain(pair, on="c", runs=1, subsamples=1, experiments=False, **options)


def test_a_model_of_time_alone_is_switched_by_time_and_not_tuned_for_quality():
    model = planted("work=40", "work=5", win="time")
    with pytest.raises(InputError, match="--win time.*--mode switch"):
        whywins.redesign(model, "new")
    assert [member.name for member in whywins.redesign(model, "new", "switch").algorithm.members] == ["b"]

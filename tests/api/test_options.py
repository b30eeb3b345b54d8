import inspect

import pytest

import whywins


@pytest.mark.parametrize(
    ("function", "given", "meant"),
    [
        ("compare", "rusn", "runs"),
        ("explain", "max_run", "max_runs"),
        ("redesign", "mesure", "measure"),
        ("read_results", "cut_off", "cutoff"),
        ("predict", "capasity", "capacity"),
    ],
)
def test_a_misspelt_keyword_is_refused_with_the_nearest(function, given, meant):
    with pytest.raises(TypeError, match=f"{function}.*'{given}'.*'{meant}'"):
        getattr(whywins, function)(**{given: 1})


def test_an_option_of_another_function_is_refused():
    with pytest.raises(TypeError, match="'tolerance'"):
        whywins.run("ffd", on="small", tolerance=0.1)


def test_a_signature_shows_the_shared_options_with_their_defaults():
    parameters = inspect.signature(whywins.explain).parameters
    assert [parameters[name].default for name in ("runs", "win", "subsamples")] == [15, "both", 50]

import numpy as np
import pytest
from helpers import duel

from whywins.base.documents import plain, structured
from whywins.causal.conditions import Condition
from whywins.causal.evidence import gather
from whywins.causal.exceptions import ExceptionSearch
from whywins.causal.experience import Experience
from whywins.causal.rule_learning import learn_rules
from whywins.causal.rules import Rule


def rules_on(name, values):
    return learn_rules(gather(duel({name: values.astype(float)}, values > 0), "a", "b"), "a", "b")


def test_a_choice_reads_as_a_choice_even_after_saving():
    rules = rules_on("layout=strip", np.arange(100) % 2)
    assert {rule.where for rule in rules} == {"layout = strip", "layout is not strip"}
    assert tuple(structured(rule, Rule) for rule in plain(rules)) == rules


@pytest.mark.parametrize(("name", "levels"), [("pn[ta-multi:cooling=0.9]", 2), ("cliques(k=3)", 2), ("degree=1", 4)])
def test_an_equals_sign_in_a_numbers_name_makes_no_choice(name, levels):
    assert {rule.where for rule in rules_on(name, np.arange(100) % levels)} == {f"{name} > 0", f"{name} ≤ 0"}


def test_an_exception_names_each_indicator_once():
    x = np.linspace(1.01, 4, 300)
    experience = Experience.of(("x",), x[None], (x > 3.3).astype(int), np.arange(300))
    wide = Condition("x", 1.0, None, takes_missing=False)
    rule = Rule((wide,), ("a", "b", "tie"), counts=(230, 70, 0), on_quality=(230, 70, 0), probabilities=(0.8, 0.2, 0))
    (exception,) = ExceptionSearch(rule, experience).covering(np.array([[3.8]]), np.array([1]))
    assert [(one.indicator, one.above, one.up_to) for one in exception.conditions] == [("x", 3.34, None)]
    assert (exception.side, exception.wins, exception.size) == (1, 66, 66)

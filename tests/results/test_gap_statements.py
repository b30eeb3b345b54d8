from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import whywins
from whywins.base.provenance import Provenance
from whywins.causal.paragraph import gaps
from whywins.causal.rules import Gap, Rule
from whywins.causal.wording import rule_frame
from whywins.results.caveats import caveats
from whywins.results.comparison_text import race_sentence
from whywins.results.race import Lead, Race


@pytest.fixture
def table():
    x = np.linspace(1, 2, 40)
    return whywins.read_results(pd.DataFrame({"p": x, "q": x + 1}).rename(index=str))


def test_a_lead_in_relative_gaps_alone_is_named_as_that(table):
    (pair,) = whywins.compare(on=table).pairs
    assert "relative" not in pair.sentence()
    assert "on gaps relative to each instance's values" in replace(pair, better_mean=None).sentence()
    assert "Yet q is better on average" in replace(pair, better_mean="q", p_value=0.5).sentence()


def test_means_are_said_to_hold_penalties_for_failures(table):
    failing = replace(table, runs=table.runs.assign(failed=np.arange(len(table.runs)) == 0))
    assert any("Means and gaps count it at a penalty" in line for line in caveats(failing, Provenance()))


def test_nobody_leads_by_zero_or_wins_on_time_without_a_win():
    rule = Rule((), ("p", "q", "tie"), (0, 0, 0), (0, 0, 0), (0.6, 0.3, 0.1), gap=Gap(0.0, (-0.5, 0.5)))
    model = SimpleNamespace(a="p", b="q", measure="cost", differ=True, overall=rule, status="one-sided")
    assert gaps(model) == ["On average, the gap in cost is within chance: it is 0 (95% interval -0.5 to 0.5)."]
    assert rule_frame([rule])["on"].isna().all()


def test_a_lead_at_one_budget_is_no_span():
    race = Race("p", "q", None, [Lead(40.0, 1.0, (0.9, 1.0), "p", (0.0, 1.0))], [], [])
    assert race_sentence(race, "evaluations").endswith("is p's, at 40 evaluations.")

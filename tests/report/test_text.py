"""Sentences say what the data show, and no more."""

import math
from dataclasses import replace

from whywins.intervention.baselines import BETTER, OTHER, WORSE, Baseline
from whywins.report import redesign_text
from whywins.report.comparison_text import race_sentence
from whywins.report.gap_text import amount_text
from whywins.results.pairs import QUALITY, Gap, Lead, Race, Scale


def baseline_clause(baseline):
    return redesign_text.baseline_clause(baseline, Gap(Scale(QUALITY, "bins", is_ratio=False), 2.0, (1.5, 2.5), 0.001))


def test_winning_every_instance_at_level_quality_is_called_beating():
    level = replace(Baseline.itself("full", 200), role=OTHER)
    faster = replace(level, beaten=True, wins=200, ties=0, effort_ratio=0.73)
    assert baseline_clause(faster) == "beats full by 200 wins to 0 (not on mean quality) at 73% of its effort"
    assert "beats" not in baseline_clause(level)


def test_an_undecided_gap_is_not_called_absent():
    undecided = replace(Baseline.itself("full", 50), role=OTHER, difference=25.0, interval=(-3.0, 53.0))
    assert baseline_clause(undecided).startswith("is not clearly better than full in bins")


def test_a_mean_that_disagrees_with_the_relative_gaps_is_told():
    level = replace(Baseline.itself("full", 50), role=OTHER)
    assert baseline_clause(replace(level, mean=BETTER)).startswith(
        "has a better mean than full (but no clear difference"
    )
    opposed = replace(level, mean=WORSE, quality=BETTER)
    assert baseline_clause(opposed).startswith("has a worse mean than full (but better quality")
    assert baseline_clause(replace(level, mean=BETTER, quality=BETTER)).startswith(
        "beats full in bins by 2 (1.5 to 2.5)"
    )


def test_a_small_ratio_is_not_rounded_to_none():
    ratio = Scale(QUALITY, "bins", is_ratio=True)
    interval = (math.log(1.03), math.log(2.5))
    assert amount_text(math.log(1.6), ratio, interval) == "a factor of 1.6 (1.03 to 2.5)"


def test_a_lead_at_one_budget_is_no_span():
    race = Race("p", "q", None, [Lead(40.0, 1.0, (0.9, 1.0), "p", (0.0, 1.0))], [], [])
    assert race_sentence(race, "evaluations").endswith("is p's, at 40 evaluations.")

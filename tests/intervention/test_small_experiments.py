"""What the instances of an experiment may and may not do to a model."""

from dataclasses import replace

import numpy as np
import pandas as pd
from helpers import duel

import whywins
from whywins.causal.experiments import ExperimentFindings
from whywins.causal.learning import learn_model
from whywins.results.dominance import FIRST, TIE, Duel
from whywins.results.win_rule import WinRule


def opposed(count, edge, seed):
    """Three noisy runs each. `a` is better by `edge` on the first half of the instances, and worse on the rest."""
    rng = np.random.default_rng(seed)
    runs = pd.MultiIndex.from_product([range(count), ["a", "b"], range(3)], names=["instance", "algorithm", "run"])
    frame = runs.to_frame(index=False)
    leads = (frame["instance"] < count / 2) == (frame["algorithm"] == "a")
    return whywins.read_results(frame.assign(cost=100 - edge * leads + rng.normal(size=len(frame))))


def test_only_a_table_with_real_differences_vouches_for_its_experiments():
    assert Duel.of(opposed(300, edge=0.8, seed=0), "a", "b").differs_amid_noise
    assert not Duel.of(opposed(300, edge=0, seed=0), "a", "b").differs_amid_noise


def test_a_small_experiment_keeps_the_differences_that_its_model_showed():
    small = opposed(30, edge=0.8, seed=0)
    assert (Duel.of(small, "a", "b").dominance.outcome == TIE).all()

    vouched = replace(small, win_rule=WinRule(known_to_differ=True))
    wins = Duel.of(vouched, "a", "b").dominance.outcome == FIRST
    is_better = small.instances["name"].astype(int).to_numpy() < 15
    assert wins[is_better].mean() - wins[~is_better].mean() > 0.4


def test_no_rule_or_cause_rests_on_a_region_that_only_experiments_reached():
    rng = np.random.default_rng(0)
    x, spread, x_set, spread_set = rng.random((4, 300))
    table = duel({"x": x, "spread": 1 + spread}, x > 0.5)
    extra = duel({"x": x_set, "spread": 2 * spread_set}, (x_set > 0.5) & (spread_set > 0.4))
    model = learn_model(table, subsamples=3, findings=ExperimentFindings(extra=extra), evaluate=False)
    assert min(rule.count for rule in model.rules) > 0
    assert model.causes == ["x"]

"""Whether the effects of knobs and of parameters hold when runs time out.

python studies/validity/censored_effects.py [TABLES] [SEED]
"""

import sys
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from censoring import NOISES, print_rates, timed_table

from whywins.intervention.causes.curves import EffectCurves
from whywins.intervention.causes.design import Look, Observations
from whywins.intervention.causes.factors import Factor
from whywins.intervention.causes.surface import Surface
from whywins.intervention.claims import KNOB
from whywins.problem.spaces import Range
from whywins.results.dominance import PairedRuns
from whywins.results.gaps import Gaps, losses_on
from whywins.results.pairs import TIME, Scale
from whywins.results.run_times import RunTimes
from whywins.results.statistics import estimate_ratio

SCALE = Scale(TIME, "seconds", is_ratio=True)
KNOBS = np.linspace(0, 1, 200)
EFFECT = 2.0  # of the knob on the log speed-up, which is zero in the middle of its range
GAINS = np.array([0.9, 0.3])  # of two parameters, in log time


@dataclass(frozen=True)
class Setting:
    censored: float
    growth: float  # of the log hardness along the knob
    noise: str = "log-normal"


SETTINGS = {
    f"{censored:.0%} time out, {where}{', exponential times' * (noise == 'exponential')}": Setting(
        censored, growth, noise
    )
    for censored in (0.3, 0.5)
    for where, growth, noise in (
        ("anywhere", 0, "log-normal"),
        ("at one end", 8, "log-normal"),
        ("at one end", 8, "exponential"),
    )
}


def simulated(setting, slowdowns, rng):
    """`slowdowns` has a row for each algorithm, and a column for each instance."""
    hardness = setting.growth * KNOBS + rng.normal(0, 1, len(KNOBS))
    logs = (hardness + slowdowns)[:, :, None]
    times = np.exp(logs + NOISES[setting.noise](rng, (*logs.shape[:2], 2)))
    return timed_table(times, float(np.quantile(times, 1 - setting.censored)))


def covers(interval, truth):
    return interval[0] <= truth <= interval[1]


def curve_coverage(setting, tables, seed):
    """Of the gap along a knob, and of the change that is reported."""
    rng = np.random.default_rng(seed)
    factor = Factor("knob", KNOB, Range(0.0, 1.0), KNOBS.tolist())
    rows = np.arange(len(KNOBS))
    look = Look([None] * len(rows), rows[:, None], frozenset([0]), block_size=1, runs=2)
    counts = Counter()
    for _ in range(tables):
        table = simulated(setting, np.outer([-0.5, 0.5], EFFECT * (KNOBS - 0.5)), rng)
        gaps = Gaps.of_runs(PairedRuns.of_pair(table), SCALE)
        for name, own in {"whywins": gaps, "as if known": replace(gaps, measured=None)}.items():
            surface = Surface.fit(Observations.of([factor], [look], own), rows, [0])
            curve, change = EffectCurves(
                surface.allowing_for_timeouts(), own.values - surface.at(look.places), rng
            ).along(0)
            truths = EFFECT * (np.array(curve.values) - 0.5)
            counts[f"Curve, {name}"] += np.mean(list(map(covers, curve.intervals, truths)))
            counts[f"Change, {name}"] += covers(change.interval, EFFECT * (change.end - change.start))
    return {name: counts[name] / tables for name in sorted(counts, reverse=True)}


def share_coverage(setting, tables, seed):
    """Of an ablation's gap, and of the share that the first of two parameters has in it."""
    rng = np.random.default_rng(seed)
    counts = Counter()
    for _ in range(tables):
        table = simulated(setting, np.array([0, *GAINS, GAINS.sum()])[:, None], rng)
        times = RunTimes.of(table)
        expected = pd.DataFrame({name: times.paired("A", name).expected_gaps()[0] for name in table.algorithms})
        losses = {"whywins": losses_on(SCALE, table), "as if known": expected.to_numpy()}
        for name, own in losses.items():
            best, without_first, without_second, worst = own.T
            saved = (without_first - best + worst - without_second) / 2
            counts[f"Gap, {name}"] += covers(estimate_ratio(worst - best, np.ones(len(own))).interval(), GAINS.sum())
            counts[f"Share, {name}"] += covers(estimate_ratio(saved, worst - best).interval(), GAINS[0] / GAINS.sum())
    return {name: counts[name] / tables for name in sorted(counts, reverse=True)}


def main(tables=60, seed=1):
    print_rates(curve_coverage, SETTINGS, tables // 2, seed)
    print_rates(share_coverage, SETTINGS, tables, seed)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""Whether speed-ups hold when runs time out, on simulated solvers. Run: python censoring.py [tables] [seed]."""

import sys
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import whywins
from whywins.results.comparison import compare_table
from whywins.results.dominance import PairedRuns
from whywins.results.gaps import MEASURE_ALPHA, leading_gaps
from whywins.results.statistics import ALPHA, estimate_mean, mean_interval
from whywins.results.table import Measure, ResultsTable, penalised

CENSORED = 0.3
# The logarithm of a run's time about that of its instance.
NOISES = {
    "log-normal": lambda rng, shape: rng.normal(0, 0.7, shape),
    "exponential": lambda rng, shape: np.log(rng.exponential(size=shape)),
    "Weibull": lambda rng, shape: np.log(rng.weibull(0.6, shape)),
    "Pareto": lambda rng, shape: rng.exponential(1 / 1.2, shape),
    "clock": lambda rng, shape: rng.normal(0, 0.05, shape),
}
# The logarithm of an instance's time.
HARDNESSES = {
    "alike": lambda rng, count: np.zeros(count),
    "log-normal": lambda rng, count: rng.normal(0, 2, count),
    "six decades": lambda rng, count: np.log(10) * rng.uniform(-3, 3, count),
}


@dataclass(frozen=True)
class Setting:
    noise: str = "log-normal"
    hardness: str = "log-normal"
    runs: int = 1
    instances: int = 200
    speed_up: float = 2.0
    families: int = 0  # each has its own hardness and speed-up
    trend: float = 0.0  # of the log speed-up with the log hardness
    noise_of_b: float = 1.0  # times that of A
    crashes: float = 0.0  # the share of A's runs


SETTINGS = {
    **{
        f"{noise} times, {hardness} instances, {runs} run{'s' * (runs > 1)}": Setting(noise, hardness, runs)
        for noise in ("log-normal", "exponential", "Weibull", "Pareto")
        for hardness, runs in (("alike", 1), ("log-normal", 1), ("six decades", 1), ("six decades", 5))
    },
    "Only the clock's noise, six decades": Setting("clock", "six decades"),
    "30 instances": Setting(instances=30),
    "2,000 instances, exponential times, six decades": Setting("exponential", "six decades", instances=2000),
    "A speed-up of 10": Setting(speed_up=10),
    "A speed-up of 100": Setting(speed_up=100),
    "20 families": Setting(families=20),
    "8 families, 3 runs, exponential times": Setting("exponential", families=8, runs=3),
    "The speed-up grows with hardness": Setting(trend=0.3),
    "The same, over six decades": Setting(hardness="six decades", trend=0.3),
    "B is twice as noisy": Setting(noise_of_b=2),
    "A crashes in 10% of its runs": Setting(crashes=0.1),
}
COPIES = {f"{noise} noise": Setting(noise, "six decades", speed_up=1) for noise in ("clock", "exponential")}
CONSTANT = {
    f"{noise} times, {hardness} instances": Setting(noise, hardness, runs=2, speed_up=3)
    for noise in ("clock", "log-normal", "exponential")
    for hardness in ("log-normal", "six decades")
}


def timed_table(times, cutoff, groups=None, steps=None, crashes=None):
    """A table from arrays of shape (algorithms, instances, runs)."""
    names = tuple("ABCD"[: len(times)])
    algorithm, instance, run = np.indices(times.shape).reshape(3, -1)
    index = pd.Index([f"i{number}x" for number in range(times.shape[1])])
    instances = pd.DataFrame({"name": index, "family": "", "group": index if groups is None else groups}, index)
    measure = Measure("seconds", is_runtime=True, cutoff=cutoff, time=None if steps is None else "steps")
    is_crash = np.zeros(times.size, bool) if crashes is None else crashes.ravel()
    values, failed = penalised(times.ravel(), is_crash, measure)
    runs = pd.DataFrame({"instance": index[instance], "algorithm": np.array(names)[algorithm], "run": run})
    runs = runs.assign(value=values, failed=failed, ending=np.where(is_crash, "crash", np.where(failed, "timeout", "")))
    if steps is not None:
        runs["time"] = steps.ravel()
    return ResultsTable(instances, pd.DataFrame(index=index), runs, measure, names)


def simulated(setting, rng):
    """A table, and the log hardness of its instances. The mean log speed-up is that of the setting."""
    shape = (2, setting.instances, setting.runs)
    hardness = HARDNESSES[setting.hardness](rng, setting.instances)
    gap = np.log(setting.speed_up) + setting.trend * hardness
    groups = None
    if setting.families:
        groups = np.arange(setting.instances) % setting.families
        hardness = hardness / 2 + rng.normal(0, 2, setting.families)[groups]
        gap = gap + rng.normal(0, 0.5, setting.families)[groups]
    noise = NOISES[setting.noise](rng, shape) * np.array([1, setting.noise_of_b])[:, None, None]
    times = np.exp(np.stack([hardness, hardness + gap])[:, :, None] + noise)
    crashes = rng.random(shape) < np.array([setting.crashes, 0])[:, None, None]
    return timed_table(times, float(np.quantile(times, 1 - CENSORED)), groups, crashes=crashes), hardness


def baseline_intervals(table):
    """Student's intervals on the same level, and over the same groups."""
    values = table.runs["value"].to_numpy()
    treatments = {
        "PAR10": values,
        "At the limit": np.minimum(values, table.measure.cutoff),
        "Dropped": np.where(table.runs["failed"], np.nan, values),
    }
    intervals = {}
    for name, times in treatments.items():
        gaps = table.means(np.log(times)).diff(axis=1)["B"].to_numpy()
        is_known = ~np.isnan(gaps)
        intervals[name] = mean_interval(gaps[is_known], MEASURE_ALPHA, table.groups.codes[is_known])
    return intervals


def coverage(setting, tables, seed):
    """How often each interval holds the true speed-up, and how often whywins gives a bound, and finds A faster."""
    rng = np.random.default_rng(seed)
    counts = Counter()
    for _ in range(tables):
        table, _ = simulated(setting, rng)
        gap = compare_table(table).pairs[0].time
        for name, (low, high) in {"whywins": gap.interval, **baseline_intervals(table)}.items():
            counts[name] += low <= np.log(setting.speed_up) <= high
        counts["A bound"] += gap.is_bound
        counts["A is faster"] += gap.interval[0] > 0
    return {name: count / tables for name, count in counts.items()}


def null_rates(setting, tables, seed):
    """How often two copies of one solver are told apart."""
    rng = np.random.default_rng(seed)
    pairs = [compare_table(simulated(setting, rng)[0]).pairs[0] for _ in range(tables)]
    return {
        "A leader": np.mean([pair.leader is not None for pair in pairs]),
        "One is faster": np.mean([pair.faster is not None for pair in pairs]),
    }


def false_causes(setting, tables, seed):
    """How often `explain` names a cause for two copies, among hardness and three idle features."""
    rng = np.random.default_rng(seed)
    named = []
    for _ in range(tables):
        table, hardness = simulated(setting, rng)
        features = pd.DataFrame(rng.random((len(table), 3)), table.instances.index, ["x", "y", "z"])
        table = replace(table, features=features.assign(size=np.exp(hardness)))
        named.append(bool(whywins.explain("A", "B", on=table, jobs=1).to_dict()["causes"]))
    return {"A cause": np.mean(named)}


def false_trends(setting, tables, seed):
    """How often a constant speed-up seems to follow hardness, in the gaps that experiments see."""
    rng = np.random.default_rng(seed)
    counts = Counter()
    for _ in range(tables):
        table, hardness = simulated(setting, rng)
        penalised_gaps = np.log(table.values["B"] / table.values["A"]).to_numpy()
        for name, gaps in {"whywins": leading_gaps(PairedRuns.of_pair(table)).values, "PAR10": penalised_gaps}.items():
            counts[name] += estimate_mean((gaps - gaps.mean()) * (hardness - hardness.mean())).excludes_zero(ALPHA)
    return {name: count / tables for name, count in counts.items()}


def print_rates(rates_of, settings, tables, seed):
    rows = {name: rates_of(setting, tables, [seed, number]) for number, (name, setting) in enumerate(settings.items())}
    headings = list(next(iter(rows.values())))
    print(f"\n| | {' | '.join(headings)} |\n|{'---|' * (len(headings) + 1)}")
    for name, rates in rows.items():
        print(f"| {name} | {' | '.join(f'{rates[heading]:.1%}' for heading in headings)} |")


def main(tables=150, seed=1):
    print_rates(coverage, SETTINGS, tables, seed)
    print_rates(null_rates, COPIES, 4 * tables, seed)
    print_rates(false_causes, {"clock noise": COPIES["clock noise"]}, tables // 3, seed)
    print_rates(false_trends, CONSTANT, tables, seed)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

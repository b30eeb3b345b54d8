"""How often `compare` is right on simulated tables whose truth is known. Run: python comparisons.py [tables]."""

import sys
from collections import Counter

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from whywins.results.comparison import compare_table
from whywins.results.table import Measure, ResultsTable


def table_of(values, times, groups=None):
    """A table from arrays of shape (2 algorithms, instances, runs)."""
    algorithm, instance, run = np.indices(values.shape).reshape(3, -1)
    index = pd.Index([f"i{number}x" for number in range(values.shape[1])])
    instances = pd.DataFrame({"name": index, "family": "", "group": index if groups is None else groups}, index)
    runs = pd.DataFrame({"instance": index[instance], "algorithm": np.array(["A", "B"])[algorithm], "run": run})
    runs = runs.assign(value=values.ravel(), time=np.broadcast_to(times, values.shape).ravel(), failed=False)
    return ResultsTable(instances, pd.DataFrame(index=index), runs, Measure("cost", time="evaluations"), ("A", "B"))


def family_table(rng, share, sizes):
    """The winner depends on a random family effect alone."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    gap = share**0.5 * rng.normal(size=len(sizes))[groups] + (1 - share) ** 0.5 * rng.normal(size=len(groups))
    return table_of(100 + np.stack([0 * gap, gap])[:, :, None], 1.0, groups)


def noise_tables(rng, instances=400, runs=5):
    """Tables by name, each with its true leader."""
    shape = (2, instances, runs)
    noise = rng.normal(size=shape)
    only_b = np.array([0, 1])[:, None, None]
    jitter = rng.lognormal(0, 0.2, shape)
    a_fast = jitter * (1 + 99 * only_b)
    large = (np.arange(instances) >= instances / 2)[:, None]
    scales = 10 ** rng.uniform(-3, 6, (instances, 1))
    skewed = np.where(only_b, rng.exponential(size=shape), 1 + 0.1 * noise)
    sparse = np.where(only_b, 0, rng.random((instances, 1)) < 0.05)
    return {
        "B better by 1e-12, A faster": (table_of(100 + 0 * noise - 1e-12 * only_b, a_fast), "A"),
        "Same noisy quality, A faster": (table_of(100 + noise, a_fast), "A"),
        "Noise on large instances only, A faster": (table_of(100 + noise * large, a_fast), "A"),
        "Equal means, B skewed": (table_of(100 + skewed, 1.0), None),
        "The same, values of any scale": (table_of(scales * skewed, 1.0), None),
        "A copy on other seeds": (table_of(np.rint(100 + noise), jitter), None),
        "B better by half a deviation, 3 runs, A faster": (
            table_of((100 + noise - 0.5 * only_b)[:, :, :3], a_fast[:, :, :3]),
            "B",
        ),
        "B better by 1 on 5% of instances, A faster": (table_of(20.0 + sparse + 0 * noise, a_fast), "B"),
    }


def naive_leader(table):
    """The sign test of exact means, with instances taken as independent."""
    quality = (table.values["B"] - table.values["A"]).to_numpy()
    time = (table.means("time")["B"] - table.means("time")["A"]).to_numpy()
    gap = np.where(quality != 0, quality, time)
    if binomtest(int((gap > 0).sum()), int((gap != 0).sum())).pvalue >= 0.05:
        return None
    return "A" if np.sign(gap).sum() > 0 else "B"


def family_rates(share, sizes, tables):
    rng = np.random.default_rng(0)
    counts = Counter()
    for _ in range(tables):
        table = family_table(rng, share, sizes)
        pair = compare_table(table).pairs[0]
        counts["naive"] += naive_leader(table) is not None
        counts["claimed"] += pair.leader is not None
        counts["wins covered"] += pair.effect_interval[0] <= 0 <= pair.effect_interval[1]
        counts["mean covered"] += pair.difference_interval[0] <= 0 <= pair.difference_interval[1]
    return {name: count / tables for name, count in counts.items()}


def noise_rates(tables):
    rng = np.random.default_rng(0)
    counts = {}
    for _ in range(tables):
        for name, (table, truth) in noise_tables(rng).items():
            pair = compare_table(table).pairs[0]
            count = counts.setdefault(name, Counter())
            count["naive"] += naive_leader(table) == truth
            count["right"] += pair.leader == truth
            count["on quality"] += (pair.quality_wins + pair.quality_losses) / len(table)
    return {name: {key: total / tables for key, total in count.items()} for name, count in counts.items()}


def print_row(name, rates):
    print(f"| {name} | " + " | ".join(f"{rate:.1%}" for rate in rates.values()) + " |")


def main(tables):
    print("| Family effect | Naive test claims | `compare` claims | Wins covered | Mean covered |\n" + "|---" * 5 + "|")
    designs = {
        "0, 12 of 40": (0, [40] * 12),
        "10%, 12 of 40": (0.1, [40] * 12),
        "50%, 12 of 40": (0.5, [40] * 12),
        "50%, 48 of 10": (0.5, [10] * 48),
        "50%, 4 of 40": (0.5, [40] * 4),
        "50%, 8 of 5 to 200": (0.5, [200, 100, 50, 20, 20, 10, 5, 5]),
    }
    for name, (share, sizes) in designs.items():
        print_row(name, family_rates(share, sizes, tables))
    print("\n| Truth | Naive leader right | `compare` right | Instances won on quality |\n" + "|---" * 4 + "|")
    for name, rates in noise_rates(tables // 3).items():
        print_row(name, rates)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 600)

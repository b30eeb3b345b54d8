"""The experiment behind Figure 4 of Sim, Hart and Paechter: many runs of the EA at each chromosome length."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import stats

from whywins.base.findings import Findings
from whywins.base.parallel import in_parallel
from whywins.base.provenance import Provenance
from whywins.binpacking.instance import Instance
from whywins.binpacking.selection.evolution import Chromosome, Fitness, evolve
from whywins.binpacking.selection.neighbours import two_nearest_vote
from whywins.binpacking.selection.policy import encoded
from whywins.binpacking.size_ranges import FIXED_CUTS
from whywins.results.caveats import caveats
from whywins.results.folds import make_folds
from whywins.results.statistics import ALPHA
from whywins.results.table import ResultsTable
from whywins.results.totals import optimal_shares

_LEAST_FOR_SHAPIRO = 3  # values, below which the test is undefined
METRICS = ("accuracy", "optimal", "extra_bins")


@dataclass(frozen=True, eq=False, repr=False)
class LengthStudy(Findings):
    described_by = "whywins.binpacking.selection.length_text"

    runs: pd.DataFrame  # length, seed, and the metrics on the test half
    fixed: dict[str, float]  # the same metrics for the fixed attributes
    ten_fold: dict[str, float]  # accuracy over all instances
    best_cuts: Chromosome  # by fitness on the training half
    notes: list[str]
    provenance: Provenance


def length_tests(runs: pd.DataFrame) -> pd.DataFrame:
    """The paper's tests, uncorrected as there: Welch's where both samples pass Shapiro-Wilk, else Mann-Whitney."""
    groups = dict(list(runs.groupby("length")))
    rows = []
    lengths = sorted(groups)
    against_shortest = [(lengths[0], length) for length in lengths[2:]]
    for short, long in [*pairwise(lengths), *against_shortest]:
        for metric in METRICS:
            samples = [groups[length][metric] for length in (short, long)]
            if all(_looks_normal(sample) for sample in samples):
                name = "Welch"
                test = stats.ttest_ind(*samples, equal_var=False)
            else:
                name = "Mann-Whitney"
                test = stats.mannwhitneyu(*samples)
            rows.append((f"{short} against {long}", metric, name, test.pvalue))
    return pd.DataFrame(rows, columns=["lengths", "metric", "test", "p"])


def _looks_normal(sample: pd.Series) -> bool:
    return len(sample) >= _LEAST_FOR_SHAPIRO and sample.nunique() > 1 and stats.shapiro(sample).pvalue > ALPHA


def study_lengths(
    table: ResultsTable,
    instances: Sequence[Instance],
    lengths: Sequence[int],
    repeats: int,
    jobs: int | None,
    provenance: Provenance,
) -> LengthStudy:
    labels = table.means("fitness").to_numpy().argmax(axis=1)
    ((train, test),) = make_folds(table.instances, "alternate")
    fitness = Fitness([instances[row] for row in train], labels[train])
    optimal = optimal_shares(table).to_numpy()
    extra = table.values.sub(table.instances["bound"], axis=0).to_numpy()

    def choices(attributes: np.ndarray, known: np.ndarray, unseen: np.ndarray) -> np.ndarray:
        examples = np.ascontiguousarray(attributes[:, known])
        queries = np.ascontiguousarray(attributes[:, unseen])
        return two_nearest_vote(examples, labels[known], queries, len(table.algorithms))

    def on_test(cuts: Chromosome) -> dict[str, float]:
        chosen = choices(encoded(instances, cuts), train, test)
        return {
            "accuracy": (chosen == labels[test]).mean(),
            "optimal": optimal[test, chosen].sum(),
            "extra_bins": extra[test, chosen].sum(),
        }

    def ten_fold(cuts: Chromosome) -> float:
        attributes = encoded(instances, cuts)
        right = 0
        for known, unseen in make_folds(table.instances, "instances"):
            right += (choices(attributes, known, unseen) == labels[unseen]).sum()
        return right / len(table)

    plan = [(length, provenance.seed + repeat) for length in lengths for repeat in range(repeats)]
    evolved = in_parallel(lambda run: evolve(fitness, *run), plan, jobs, "Evolving")
    runs = pd.DataFrame(
        {"length": length, "seed": seed, "cuts": len(cuts), **on_test(cuts)}
        for (length, seed), cuts in zip(plan, evolved, strict=True)
    )
    fittest = max(evolved, key=fitness)
    folds = {"evolved": ten_fold(fittest), "fixed": ten_fold(FIXED_CUTS)}
    return LengthStudy(
        runs=runs,
        fixed=on_test(FIXED_CUTS),
        ten_fold=folds,
        best_cuts=fittest,
        notes=caveats(table, provenance),
        provenance=provenance,
    )

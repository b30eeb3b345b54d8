"""What the experiment on chromosome lengths has to say."""

from typing import Any

import pandas as pd

from whywins.base.documents import plain
from whywins.base.findings import WHO, Account
from whywins.binpacking.selection.lengths import LengthStudy, length_tests


def account(study: LengthStudy) -> Account:
    runs = study.runs
    lines = [
        f"Over {len(runs)} runs, evolved attributes solve {runs['optimal'].mean():.1f} test instances optimally on "
        f"average, with {runs['extra_bins'].mean():.1f} extra bins. The fixed attributes solve "
        f"{study.fixed['optimal']:.0f}, with {study.fixed['extra_bins']:.0f}.",
        f"The best single figures, picked with hindsight, are {runs['optimal'].max():.0f} optimal and "
        f"{runs['extra_bins'].min():.0f} extra bins.",
        f"Ten-fold accuracy is {study.ten_fold['evolved']:.1%} with the fittest evolved attributes and "
        f"{study.ten_fold['fixed']:.1%} with the fixed ones. As in the paper, those attributes have seen half of "
        "these instances; `select` evolves them inside each fold instead.",
        *study.notes,
    ]
    return Account({WHO: lines})


def tables(study: LengthStudy) -> dict[str, pd.DataFrame]:
    return brief_tables(study) | {"Significance tests": length_tests(study.runs)}


def brief_tables(study: LengthStudy) -> dict[str, pd.DataFrame]:
    wanted = {"accuracy": ["mean", "max"], "optimal": ["mean", "max"], "extra_bins": ["mean", "min"]}
    summary = study.runs.groupby("length").agg(wanted)
    summary.columns = [f"{metric.replace('_', ' ')}, {statistic}" for metric, statistic in summary.columns]
    return {"By chromosome length": summary.reset_index()}


def document(study: LengthStudy) -> dict[str, Any]:
    converted = {"runs": study.runs.to_dict("records"), "provenance": study.provenance.to_dict()}
    return plain(vars(study) | converted | {"conclusions": study.conclusions()})

"""The default selector on large tables, with and without the screening of features. Run: python screening.py."""

import math
import time
from unittest.mock import patch

import numpy as np

import whywins
from whywins.results.statistics import mean_interval

TRAINING = 9000
TEST = 10_000
FEATURES = 200


def tables(rng):
    """Features and losses, by the kind of table."""
    count = TRAINING + TEST
    apart = rng.normal(size=(count, FEATURES))
    related = rng.normal(size=(count, 10)) @ rng.normal(size=(10, FEATURES)) + rng.normal(size=(count, FEATURES))
    weights = rng.normal(size=FEATURES) / math.sqrt(FEATURES)
    x = apart.T
    leads = {
        "Two of related features": (related, related[:, 0] + np.abs(related[:, 1]) - 2),
        "Five, in boxes": (apart, np.where(x[0] > 0, x[1], x[2]) + 2 * (x[3] > 0.5) * x[4]),
        "Thirty, ever weaker": (apart, apart[:, :30] @ (1 / np.arange(1, 31) ** 0.5)),
        "All, related": (related, related @ weights / 2),
        "All, independent": (apart, 2 * apart @ weights),
        "None": (apart, np.full(count, 0.2)),
    }
    for kind, (features, lead) in leads.items():
        yield kind, features, np.column_stack([lead + rng.normal(size=count), np.zeros(count)])


def held_out_losses(features, losses):
    started = time.process_time()
    selector = whywins.RegretSelector().fit(features[:TRAINING], losses[:TRAINING])
    spent = time.process_time() - started
    return losses[TRAINING:][np.arange(TEST), selector.choose(features[TRAINING:])], spent


if __name__ == "__main__":
    whywins.RegretSelector(2).fit(np.eye(9), np.eye(9))
    print("| Features that matter | Unscreened | Gain by screening | Training is faster by |\n|---|---|---|---|")
    for kind, features, losses in tables(np.random.default_rng(11)):
        screened, quick = held_out_losses(features, losses)
        with patch("whywins.selection.regret._MOST_CELLS", math.inf):
            whole, slow = held_out_losses(features, losses)
        single_best = losses[TRAINING:].mean(axis=0).min()
        gap = single_best - losses[TRAINING:].min(axis=1).mean()
        gains = (whole - screened) / gap
        low, high = mean_interval(gains)
        closed = (single_best - whole.mean()) / gap
        print(f"| {kind} | {closed:.3f} | {gains.mean():+.3f} ({low:+.3f} to {high:+.3f}) | {slow / quick:.1f} × |")

"""Optuna and irace on the redesign's task: the fewest bins at no more evaluations than the parent."""

import json
import math
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import optuna

import whywins

MOVES = ["swap10", "swap01", "swap11", "swap12", "swap21", "swap22"]
# The ranges that the built-in searches declare, with each parent's own value.
RANGES = {
    "ta-multi": {
        "temperature": (whywins.Range(0.002, 2.0, log=True), 0.5),
        "cooling": (whywins.Range(0.5, 0.97), 0.85),
        "equilibrium": (whywins.Range(5, 500, log=True), 100),
        "freezing": (whywins.Range(0.0001, 0.3, log=True), 0.001),
    },
    "ts-multi": {
        "tenure": (whywins.Range(1, 50, log=True), 7),
        "neighbourhood": (whywins.Range(10, 1000, log=True), 100),
        "patience": (whywins.Range(30, 10_000, log=True), 1000),
        "iterations": (whywins.Range(500, 30_000, log=True), 4000),
    },
}
INSTANCES_A_TRIAL = 200
BLOCK = 10  # instances between Optuna's chances to prune
PENALTY = 0.5  # bins an instance for twice the parent's evaluations, which is more than they could buy
NO_MOVES = 100.0  # the cost of a setting that cannot run


@dataclass
class Effort:
    runs: int = 0
    own: int = 0
    parent: int = 0

    @property
    def ratio(self):
        return self.own / self.parent

    @property
    def penalty(self):
        """A few runs say little about the ratio, so they get the benefit of the doubt."""
        doubt = max(1 / math.sqrt(self.runs) - 1 / math.sqrt(INSTANCES_A_TRIAL), 0)
        return PENALTY * max(self.ratio - 1 - doubt, 0)


class Target:
    """Runs settings on training instances. As for the redesign, the parent's own first runs are free."""

    def __init__(self, parent, instances):
        self.parent = parent
        self.instances = instances
        self.baseline = [whywins.solve(instance, parent, seed) for seed, instance in enumerate(instances)]
        self.efforts = {}
        self.runs = 0

    def spec(self, settings):
        return f"{self.parent}:" + ",".join(f"{name}={value}" for name, value in settings.items())

    def cost(self, spec, row, seed):
        effort = self.efforts.setdefault(spec, Effort())
        try:
            solution = whywins.solve(self.instances[row], spec, seed)
        except whywins.InputError:
            return NO_MOVES
        self.runs += 1
        effort.runs += 1
        effort.own += solution.evaluations
        effort.parent += self.baseline[row].evaluations
        return solution.bins - self.baseline[row].bins + effort.penalty

    def first_within_effort(self, specs):
        return next((spec for spec in specs if self.efforts[spec].runs and self.efforts[spec].ratio <= 1), specs[0])


def tune_with_optuna(target, max_runs, seed):
    """TPE with the WilcoxonPruner. It returns the runs spent and the best setting after each trial."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    rng = np.random.default_rng(seed)
    rows = rng.choice(len(target.instances), INSTANCES_A_TRIAL, replace=False)
    ranges = RANGES[target.parent]
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=seed), pruner=optuna.pruners.WilcoxonPruner(p_threshold=0.1)
    )
    study.enqueue_trial(dict.fromkeys(MOVES, "on") | {name: own for name, (_, own) in ranges.items()})
    finished = {}
    progress = []
    while target.runs < max_runs:
        trial = study.ask()
        settings = {move: trial.suggest_categorical(move, ["on", "off"]) for move in MOVES}
        for name, (space, _) in ranges.items():
            suggest = trial.suggest_int if space.is_whole else trial.suggest_float
            settings[name] = suggest(name, space.low, space.high, log=space.log)
        spec = target.spec(settings)
        costs = []
        for row in rng.permutation(rows).tolist():
            costs.append(target.cost(spec, row, row))
            trial.report(costs[-1], row)
            if len(costs) % BLOCK == 0 and trial.should_prune():
                break
        mean = float(np.mean(costs))
        if len(costs) == len(rows):
            finished[spec] = mean
        # Optuna's manual advises telling the mean of a pruned trial. It must not become the one to beat.
        if len(costs) == len(rows) or mean > study.best_value:
            study.tell(trial, mean)
        else:
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)
        progress.append((target.runs, target.first_within_effort(sorted(finished, key=finished.get))))
    return progress


def tune_with_irace(target, max_runs, seed):
    """irace asks this process for each run. It returns the runs spent and the best elite after each iteration."""
    ranges = RANGES[target.parent]
    lines = [f'{move} "" c (on, off)' for move in MOVES]
    for name, (space, _) in ranges.items():
        kind = ("i" if space.is_whole else "r") + (",log" if space.log else "")
        lines.append(f'{name} "" {kind} ({space.low}, {space.high:f})')
    own = dict.fromkeys(MOVES, "on") | {name: value for name, (_, value) in ranges.items()}
    start = " ".join(own) + "\n" + " ".join(map(str, own.values()))
    script = Path(__file__).with_name("race.R")
    command = ["Rscript", script, "\n".join(lines), start, *map(str, (len(target.instances), max_runs, seed))]
    specs = {}
    progress = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as irace:
        for line in irace.stdout:
            kind, *words = line.split() or [""]
            if kind == "RUN":
                number, row, run_seed, *values = words
                specs[number] = target.spec(dict(zip(own, map(_plain, values), strict=True)))
                print(target.cost(specs[number], int(row), int(run_seed)), file=irace.stdin, flush=True)
            elif kind == "ELITES":
                progress.append((int(words[0]), target.first_within_effort([specs[number] for number in words[1:]])))
    if irace.returncode:
        raise RuntimeError("irace failed.")
    return progress


def _plain(word):
    return word if word in ("on", "off") else json.loads(word)

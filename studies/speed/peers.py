"""Each path beside the best alternative, in the same run. A case yields (what, result) pairs."""

import ctypes
import os
import random
import subprocess
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from timing import SEED, cpu_seconds, seconds, uniform

import whywins
from whywins.binpacking.bounds import lower_bound
from whywins.binpacking.generators import generate_instances
from whywins.binpacking.random_packing import random_packings
from whywins.binpacking.solvers.catalogue import BUILT_IN
from whywins.binpacking.solvers.moves import move_table, new_rings

INPUTS = {"500 items": (500, 250, 500, 1000), "20,000 items": (20_000, 5000, 60_000, 100_000)}


def local_search():
    """Whole calls of `solve`, start solution and check included, against the bare loop in C."""
    source = Path(__file__).with_name("baseline.c")
    subprocess.run(
        ["cc", "-O3", "-march=native", "-ffp-contract=off", "-shared", "-fPIC", source, "-o", "c.so"], check=True
    )
    library = ctypes.CDLL("./c.so")
    for size, recipe in INPUTS.items():
        instance = uniform(*recipe)
        for name in ("ta-single", "ta-multi", "ts-single", "ts-multi"):
            count = sum(whywins.solve(instance, name, seed).evaluations - len(instance) for seed in range(5))

            def in_c(name=name, instance=instance):
                return sum(
                    _c_run(getattr(library, name[:2]), instance, BUILT_IN[name].moves, seed) for seed in range(5)
                )

            def in_python(algorithm, instance=instance):
                return seconds(lambda: [whywins.solve(instance, algorithm, seed) for seed in range(5)], 7)

            assert in_c() == count, "the C loop has drifted from the kernel"
            ours = in_python(BUILT_IN[name])
            silent = in_python(BUILT_IN[name].configured(record=False))
            c = seconds(in_c, 7)
            yield (
                f"`{name}`, {size}",
                f"{count / ours / 1e6:.0f} M evaluations/s, {c / ours:.2f} × C; recording {ours / silent - 1:.0%}",
            )


def _c_run(loop, instance, moves, seed):
    home = random_packings(instance.sizes, instance.reduced_capacity, seed, 1)[0]
    rings = new_rings(instance.sizes, home, int(home.max()) + 1)
    bins = int(home.max()) + 1
    pointers = np.array([array.ctypes.data for array in rings])
    summary = np.zeros(11)
    table = move_table(tuple(moves.split("+")))
    scale = -(-len(instance) // 1000)
    numbers = (len(instance), instance.reduced_capacity, bins, lower_bound(instance), seed, table.ctypes.data, scale)
    loop.restype = ctypes.c_int64
    return loop(*map(ctypes.c_int64, (pointers.ctypes.data, *numbers, summary.ctypes.data)))


def annealing():
    from simanneal import Annealer

    instance = uniform(*INPUTS["500 items"])
    weights = instance.weights.tolist()
    capacity = instance.capacity

    class Packer(Annealer):
        """One item to another bin, with the change in energy computed incrementally."""

        copy_strategy = "slice"
        steps = 200_000
        updates = 0
        Tmax = 0.5
        Tmin = 0.0005

        def move(self):
            state = self.state
            item = random.randrange(len(weights))
            source = state[item]
            target = state[random.randrange(len(weights))]
            if source == target or state[target] + weights[item] > capacity:
                return 0.0
            gain = 2 * weights[item] * (state[target] - state[source] + weights[item])
            state[source], state[target], state[item] = (
                state[source] - weights[item],
                state[target] + weights[item],
                target,
            )
            return -gain / capacity**2

        def energy(self):
            return -sum(load * load for load in self.state[len(weights) :]) / capacity**2

    theirs = Packer.steps / seconds(Packer([*range(len(weights), 2 * len(weights)), *weights]).anneal)
    for name in ("ta-multi", "ts-multi"):
        ours = whywins.solve(instance, name).evaluations / seconds(lambda name=name: whywins.solve(instance, name), 9)
        yield f"`{name}` against `simanneal`", f"{ours / theirs:,.0f} × ({theirs / 1e6:.2f} M evaluations/s)"


def two_cores():
    instances = generate_instances(SEED, 3)
    whywins.run("ta-multi", on=instances[:3], runs=1)
    one, two = (
        seconds(
            lambda jobs=jobs: whywins.run("ta-multi", "ts-multi", on=instances, runs=8, jobs=jobs, store=f"{jobs}.db"),
            1,
        )
        for jobs in (1, 2)
    )
    yield "Two cores against one, runs stored", f"{one / two:.2f} ×"


def fit_decreasing():
    import lightbinpack

    for capacity in (1000, 100_000):
        weights = uniform(10**6, capacity // 50, capacity * 7 // 10, capacity).weights
        listed = weights.tolist()
        theirs = {
            name: seconds(lambda n=name, w=listed, c=capacity: getattr(lightbinpack, n)(w, c), 2)
            for name in ("ffd", "obfd")
        }
        for name in ("ffd", "bfd"):
            array, from_list = (
                seconds(lambda w=w, n=name, c=capacity: whywins.solve(whywins.Instance(w, c), n), 5)
                for w in (weights, listed)
            )
            best = min(theirs.values())
            yield (
                f"`{name}`, 10⁶ items, capacity {capacity:,}, against the faster of `lightbinpack`'s two",
                f"{best / array:.1f} × from an array ({array:.3f} s), {best / from_list:.1f} × from a list",
            )


def prediction():
    model = whywins.explain(
        "ts-multi", "ts-single", on=generate_instances(SEED, 6), runs=3, subsamples=1, experiments=False
    )
    features = pd.DataFrame([whywins.indicators(instance) for instance in generate_instances(SEED + 1, 108)[:10_000]])
    before_run = [variable for variable in model.network.variables if variable.tier == "instance"]
    levels = pd.DataFrame({v.name: np.array(v.labels)[v.levels(features[v.name].to_numpy())] for v in before_run})
    network = model.to_pgmpy()
    ours = cpu_seconds(lambda: model.predict(features).columns, 5)
    theirs = cpu_seconds(lambda: network.predict(levels.astype(object), n_jobs=1), 5)
    yield "Predicting 10,000 rows against pgmpy's `predict`", f"{theirs / ours:.1f} × ({ours * 1000:.0f} CPU ms)"


def evolution():
    from sklearn.neighbors import KNeighborsClassifier

    from whywins.binpacking.selection.evolution import Fitness
    from whywins.binpacking.selection.neighbours import two_nearest_vote

    instances = generate_instances(SEED)
    rng = np.random.default_rng(SEED)
    labels = whywins.results_table("paper-pool", on=instances).means("fitness").to_numpy().argmax(axis=1)
    fitness = Fitness(instances[::2], labels[::2])
    for length in (3, 10, 50):
        cuts = tuple(np.sort(rng.random(length)))

        def with_library(cuts=cuts):
            known, queries = fitness.encode(cuts)
            span = np.where(np.ptp(known, axis=1) > 0, np.ptp(known, axis=1), np.inf)
            fitted = KNeighborsClassifier(2).fit(known.T / span, fitness.labels[: fitness.known])
            return fitted, queries.T / span, fitted.predict(queries.T / span)

        fitted, queries, predicted = with_library()
        distances = fitted.kneighbors(queries, 3)[0]
        untied = distances[:, 2] - distances[:, 1] > 1e-6  # scikit-learn drops tied neighbours; Weka keeps them
        known, held = fitness.encode(cuts)
        assert (two_nearest_vote(known, fitness.labels[: fitness.known], held, 4) == predicted)[untied].all()
        ours = seconds(lambda cuts=cuts: fitness(cuts), 200)
        theirs = seconds(with_library, 50)
        yield (
            f"One EA fitness, {length} cuts, against scikit-learn",
            f"{theirs / ours:.1f} × ({ours * 1000:.2f} ms), same votes",
        )
    yield "The paper's 210 EA runs", f"{seconds(lambda: whywins.evolve(on=instances), 1):.0f} s"


def selection():
    """ASF's selectors are untuned, on our folds and cost rules. Both sides have one core."""
    from asf import selectors

    from whywins.results.folds import make_folds
    from whywins.results.statistics import mean_interval
    from whywins.selection.charging import charged_costs

    warnings.simplefilter("ignore")
    for name in ("CPMP-2015", "CSP-2010", "MAXSAT12-PMS") if "WHYWINS_REFERENCE_DATA" in os.environ else ():
        table = whywins.read_results(Path(os.environ["WHYWINS_REFERENCE_DATA"], "aslib", name))
        features = table.features.fillna(table.features.median()).fillna(0)
        charged = charged_costs(table)
        rivals = []
        for kind in (selectors.PairwiseClassifier, selectors.PairwiseRegressor, selectors.PerformanceModel):
            costs = np.zeros(len(table))

            def cross_validate(kind=kind, costs=costs, table=table, features=features, charged=charged):
                np.random.seed(0)
                for train, test in make_folds(table.instances):
                    selector = kind()
                    selector.fit(features.iloc[train], table.values.iloc[train])
                    plans = selector.predict(features.iloc[test])
                    firsts = (plans[key][0] for key in features.index[test])
                    costs[test] = charged[
                        test, [table.algorithms.index(f if isinstance(f, str) else f[0]) for f in firsts]
                    ]

            spent = seconds(cross_validate, 1)
            rivals.append((costs.mean(), kind.__name__, spent, costs))
        score, rival, theirs, costs = min(rivals)
        found = whywins.select(on=table)
        ours = seconds(lambda table=table: whywins.select(on=table, jobs=1), 1)
        low, high = mean_interval(found.costs["default"].to_numpy() - costs)
        alone = found.scores.get("default, without presolvers", found.scores["default"])["score"]
        yield (
            f"{name} against ASF's best, {rival}",
            f"PAR10 {found.scores['default']['score']:,.0f} (choice alone {alone:,.0f}) against {score:,.0f}, "
            f"paired difference {low:+,.0f} to {high:+,.0f}; {theirs / ours:.1f} × as fast ({ours:.1f} s)",
        )


CASES = [local_search, annealing, two_cores, fit_decreasing, prediction, evolution, selection]

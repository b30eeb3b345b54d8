"""Whether laws of growth are true, on simulated solvers whose run times follow known curves.

python studies/validity/laws.py [TRIALS] [FIRST_SEED]
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from whywins.intervention.laws import EXPONENTIAL, POWER, Scaling
from whywins.intervention.scaling.finding import scaling_along
from whywins.intervention.scaling.series import Covariates
from whywins.results.pairs import TIME, Scale
from whywins.results.table import Measure, ResultsTable, penalised

INSTANCES = 200
RUNS = 2
SMALLEST, LARGEST = 20, 200
CENSORED = (0.0, 0.3)
FIRST_SEED = 10_000  # the method was settled on seeds below this


@dataclass(frozen=True)
class Curve:
    """The mean logarithm of a solver's time. It has a form and a rate only if it is a law."""

    logs: Callable[[np.ndarray], np.ndarray]
    form: str | None = None
    rate: float | None = None


def power(rate: float, at_100: float = 0.0) -> Curve:
    return Curve(lambda n: at_100 + rate * np.log(n / 100), POWER, rate)


def exponential(rate: float, at_100: float = 0.0) -> Curve:
    return Curve(lambda n: at_100 + rate * (n - 100), EXPONENTIAL, rate)


def normal(rng: np.random.Generator, sizes: np.ndarray) -> np.ndarray:
    return rng.normal(0, 0.3, len(sizes))


def memoryless(rng: np.random.Generator, sizes: np.ndarray) -> np.ndarray:
    """Exponential run times, as those of local search often are."""
    return np.log(rng.exponential(size=len(sizes))) + np.euler_gamma


def widening(rng: np.random.Generator, sizes: np.ndarray) -> np.ndarray:
    return rng.normal(0, 0.1 + 0.9 * sizes / LARGEST)


@dataclass(frozen=True)
class Case:
    a: Curve
    b: Curve
    noise: Callable[[np.random.Generator, np.ndarray], np.ndarray] = normal  # of one run
    hardness: float = 0.3  # the standard deviation of what an instance, or a block, adds to both
    in_blocks: bool = False  # as for an edit
    is_log: bool = False  # whether sizes are drawn evenly in their logarithm

    def crossing_near(self, size: float) -> float:
        """The true crossing nearest this size. NaN if there is none."""

        def gap(n: np.ndarray) -> np.ndarray:
            return self.a.logs(n) - self.b.logs(n)

        grid = np.geomspace(1.01, 1e5, 500)
        roots = [brentq(gap, *grid[place : place + 2]) for place in np.flatnonzero(np.diff(np.sign(gap(grid))))]
        return min(roots, key=lambda root: abs(np.log(root / size)), default=np.nan)


LAWS = {
    "n² and n³, crossing at 100": Case(power(2), power(3)),
    "n² and n³, crossing at 450": Case(power(2, 1.5), power(3), is_log=True),
    "Two exponentials, crossing at 350": Case(exponential(0.04, 2.5), exponential(0.05)),
    "n² and an exponential, crossing at 270": Case(power(2, 3.1), exponential(0.03)),
    "n² twice, never crossing": Case(power(2, 0.5), power(2)),
    "In blocks whose hardness differs widely": Case(power(2), power(3), hardness=1.5, in_blocks=True, is_log=True),
    "Exponential run times": Case(exponential(0.04, 1), exponential(0.06), noise=memoryless),
    "Noise that widens with n": Case(exponential(0.04, 1), exponential(0.06), noise=widening),
}
NO_LAWS = {
    "A hump at 110": Curve(lambda n: 4 * np.exp(-(((n - 110) / 50) ** 2))),
    "n², with a plateau from 90": Curve(lambda n: 2 * np.log(np.minimum(n, 90))),
    "n², turning exponential at 100": Curve(lambda n: 2 * np.log(n) + 0.06 * np.maximum(n - 100, 0)),
    "n³, plus a start-up as long as n = 50 takes": Curve(lambda n: np.log(50**3 + n**3)),
    "n⁴, plus a start-up as long as n = 40 takes": Curve(lambda n: np.log(40.0**4 + n**4)),
}


def simulated(case: Case, censored: float, seed: int, instances: int = INSTANCES) -> Scaling | None:
    """A second knob triples both times. One limit stops the slowest runs, and 2% of runs crash at once."""
    rng = np.random.default_rng(seed)
    size = 4 if case.in_blocks else 1
    groups = np.arange(instances) // size
    places = (np.arange(instances) % size + rng.random(instances)) / size
    sizes = np.rint(
        SMALLEST * (LARGEST / SMALLEST) ** places if case.is_log else SMALLEST + (LARGEST - SMALLEST) * places
    )
    other, idle = rng.uniform(-0.5, 0.5, (2, instances))
    shared = np.log(3) * other + rng.normal(0, case.hardness, instances)[groups]

    rows = np.repeat(np.arange(instances), RUNS)
    logs = [curve.logs(sizes[rows]) + shared[rows] + case.noise(rng, sizes[rows]) for curve in (case.a, case.b)]
    times = np.exp(np.concatenate(logs))
    measure = Measure("time", is_runtime=True, cutoff=float(np.quantile(times, 1 - censored)))
    crashed = rng.random(len(times)) < 0.02
    values, failed = penalised(times, crashed, measure)
    runs = {"instance": np.tile(rows, 2), "algorithm": np.repeat(["a", "b"], len(rows)), "value": values}
    runs |= {"failed": failed, "ending": np.where(crashed, "crash", "timeout")}
    empty = pd.DataFrame(index=range(instances))
    table = ResultsTable(empty, empty, pd.DataFrame(runs), measure, ("a", "b"))
    others = {"other": np.vander(other, 4)[:, :3], "idle": np.vander(idle, 4)[:, :3]}
    covariates = Covariates("n", sizes, groups, others, np.full(instances, case.in_blocks))
    return scaling_along(table, Scale(TIME, "time", is_ratio=True), covariates, "experiment")


def covers(interval: tuple[float, float], truth: float) -> bool:
    return bool(interval[0] <= truth <= interval[1])


def law_tallies(case: Case, censored: float, seeds: range) -> dict[str, list[bool]]:
    """A law that is missing, or of the wrong form, counts against every rate."""
    tallies: dict[str, list[bool]] = {
        title: [] for title in ("Right form", "Held", "Rate covered", "Crossing found", "Crossing covered")
    }
    for seed in seeds:
        scaling = simulated(case, censored, seed)
        laws = {growth.law.algorithm: growth.law for growth in scaling.growths} if scaling else {}
        for name, curve in (("a", case.a), ("b", case.b)):
            is_right = name in laws and laws[name].form == curve.form
            tallies["Right form"].append(is_right)
            tallies["Held"].append(is_right and laws[name].held)
            tallies["Rate covered"].append(is_right and covers(laws[name].interval, curve.rate))
        found = scaling.crossings if scaling else []
        tallies["Crossing found"].append(bool(found))
        tallies["Crossing covered"] += [covers(each.interval, case.crossing_near(each.at)) for each in found]
    return tallies


def false_holds(curve: Curve, censored: float, seeds: range) -> list[bool]:
    scalings = [simulated(Case(curve, curve), censored, seed) for seed in seeds]
    return [growth.law.held for scaling in scalings if scaling for growth in scaling.growths]


def percent(tally: list[bool]) -> str:
    return f"{np.mean(tally):.0%}" if tally else "–"


def print_table(rows: list[dict[str, str]]) -> None:
    print(f"| {' | '.join(rows[0])} |\n{'|---' * len(rows[0])}|")
    print("".join(f"| {' | '.join(row.values())} |\n" for row in rows))


def study(trials: int, first_seed: int) -> None:
    starts = iter(range(first_seed, sys.maxsize, trials))

    def fresh_seeds() -> range:
        start = next(starts)
        return range(start, start + trials)

    for censored in CENSORED:
        tallies = {name: law_tallies(case, censored, fresh_seeds()) for name, case in LAWS.items()}
        titles = next(iter(tallies.values()))
        tallies["**All**"] = {title: [one for own in tallies.values() for one in own[title]] for title in titles}
        heading = f"With {censored:.0%} censored"
        print_table([{heading: name} | {title: percent(own[title]) for title in own} for name, own in tallies.items()])
    print_table(
        [
            {"Said to hold": name}
            | {f"{share:.0%} censored": percent(false_holds(curve, share, fresh_seeds())) for share in CENSORED}
            for name, curve in NO_LAWS.items()
        ]
    )


if __name__ == "__main__":
    study(int(sys.argv[1]) if sys.argv[1:] else 100, int(sys.argv[2]) if sys.argv[2:] else FIRST_SEED)

"""What a search for separating instances found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from whywins.base.documents import plain
from whywins.base.findings import Findings
from whywins.base.labels import Labels
from whywins.base.provenance import Provenance
from whywins.problem.instance import ProblemInstance
from whywins.results.pairs import Scale
from whywins.results.statistics import Interval
from whywins.separation.atlas import Axis


@dataclass(frozen=True)
class Found:
    """An instance of the new collection."""

    name: str
    winner: str
    rival: str  # the best of the others
    gap: float
    interval: Interval | None  # None if there is no noise to allow for
    point: tuple[float, ...]  # on the map


@dataclass(frozen=True)
class Beyond:
    """Found instances that lie outside the benchmark's range of an indicator."""

    indicator: str
    count: int
    is_above: bool
    benchmark: Interval
    furthest: float


@dataclass(frozen=True, kw_only=True)
class Side:
    winner: str
    count: int  # of the instances that it wins
    cells: int  # of the map, that those lie in
    best: str | None = None  # the name of the instance with `best_gap`
    best_gap: float | None
    interval: Interval | None
    values: Mapping[str, float]  # each algorithm's mean on that instance
    tried: int  # instances
    unconfirmed: int  # apparent wins that fresh seeds did not bear out
    untested: int  # apparent wins that the allowance had no fresh seeds for
    closest: float | None  # the largest gap that the search saw, if it never saw a win
    benchmark_wins: int | None  # among the instances that were run; None if single runs are noisy
    benchmark_gap: float | None  # the largest there
    beyond: Sequence[Beyond] = ()  # the largest count first


@dataclass(frozen=True, eq=False, kw_only=True)
class Example:
    winner: str
    rival: str
    gap: float
    interval: Interval | None
    instance: ProblemInstance
    values: Mapping[str, float]  # each algorithm's mean
    answers: Mapping[str, Any]  # of one run each
    seed: int  # of those runs
    minimal: bool  # whether every smaller instance that `shrink` yields was tried, and lost the win


def answer_data(answer: Any) -> Any:
    """As JSON types. A solver may return any object, which is then given as its text."""
    answer = plain(sorted(answer, key=str) if isinstance(answer, set | frozenset) else answer)
    if isinstance(answer, list):
        return list(map(answer_data, answer))
    if isinstance(answer, dict):
        return {key: answer_data(part) for key, part in answer.items()}
    return answer if isinstance(answer, int | float | str | None) else repr(answer)


@dataclass(frozen=True, kw_only=True)
class SearchRequest:
    """What was asked for, beside what the provenance holds."""

    collection: str | None = None
    max_runs: int
    winners: Sequence[str] = ()  # by default, every algorithm
    moves: Sequence[str] = ()  # by default, all that the problem offers
    axes: Sequence[str] = ()
    start: str | None = None  # the name of the one instance to shrink, with no search
    shrink: bool = True


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Separation(Findings):
    """Gaps are the winner's advantage over the best of the others. On a ratio scale they are logarithms."""

    algorithms: Sequence[str]
    scale: Scale
    margin: float  # that a gap must pass to be a win
    sides: Sequence[Side]
    found: Sequence[Found]
    smallest: Sequence[Example]
    members: Sequence[ProblemInstance]  # of the new collection, in the order of `found`
    axes: Sequence[Axis]
    benchmark: pd.DataFrame  # its instances on the map
    benchmark_tried: int
    moves: Sequence[str]
    can_shrink: bool
    evidence: str  # deterministic, repeated or tested
    candidates: int
    runs: int
    executed: int
    failures: Sequence[str]
    request: SearchRequest
    provenance: Provenance = field(default_factory=Provenance)
    labels: Mapping[str, str] = field(default_factory=dict)

    @property
    def instances(self) -> int:
        return len(self.found)

    @property
    def names(self) -> Labels:
        return Labels(self.labels)


DETERMINISTIC = "deterministic"  # as declared
REPEATED = "repeated"  # every win came out exactly the same on fresh seeds
TESTED = "tested"

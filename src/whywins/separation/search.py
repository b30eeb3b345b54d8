"""MAP-Elites (Mouret and Clune): for each algorithm, an archive of its best instance in each cell of a map.

A candidate races the elite of its cell, and gets more runs only while it may still be the better.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from whywins.base.parallel import in_parallel
from whywins.problem.features import Features
from whywins.problem.instance import ProblemInstance
from whywins.separation.atlas import Axis, Cell, Coordinates, Grid, described, point_of
from whywins.separation.gaps import NO_LEAD, InstanceRuns, Margin
from whywins.separation.moves import Ancestry, Move, MoveChooser, moved
from whywins.separation.trials import Evaluator, RunRequest

_GENERATIONS = 300  # about so many, however large the allowance, so that a cluster gets large batches
_LEAST_BATCH = 6  # for each side
_UNIFORM_SHARE = 0.1  # of parents; the others are mostly the best few
_RANK_EXPONENTS = (0.5, 2.5)  # at the start and at the end: it explores first, and then climbs
_RACE_RUNS = 4  # that a noisy candidate needs to become an elite
_MOST_RUNS = 32  # that a noisy elite gathers
_WATCHED = 3  # of each side's best are run twice, to notice noise in solvers that have shown none
_MOST_IDLE = 30  # generations that bring no new instance
_MOST_DIVISIONS = 24
_LEAST_DIVISIONS = 3
_RUNS_A_CELL = 2  # of each algorithm in the allowance, without noise
_NOISY_RUNS_A_CELL = 20


@dataclass(eq=False)
class Offspring:
    sample: InstanceRuns
    ancestry: Ancestry
    point: Coordinates = ()


@dataclass(eq=False)
class Archive:
    """One algorithm's elites. It holds near misses too, which are steps towards a win."""

    winner: int
    chooser: MoveChooser
    elites: dict[Cell, Offspring] = field(default_factory=dict)
    tried: int = 0

    def lead(self, candidate: Offspring) -> Margin:
        return candidate.sample.lead(self.winner)

    def ranked(self) -> list[Offspring]:
        return sorted(self.elites.values(), key=self.lead, reverse=True)

    def wins(self, margin: float) -> list[Offspring]:
        return [elite for elite in self.ranked() if self.lead(elite).gap > margin]

    def bar(self, cell: Cell) -> Margin:
        return self.lead(self.elites[cell]) if cell in self.elites else NO_LEAD

    def offer(self, candidate: Offspring, cell: Cell) -> bool:
        """A tie goes to the newcomer, so that the search can drift across a plateau."""
        is_taken = NO_LEAD < self.lead(candidate) >= self.bar(cell)
        if is_taken:
            self.elites[cell] = candidate
        return is_taken


class _Attempt(NamedTuple):
    archive: Archive
    parent: Offspring
    move: Move
    child: Offspring


class MapElites:
    def __init__(self, trials: Evaluator, winners: Sequence[int], moves: Sequence[Move], features: Features) -> None:
        self.trials = trials
        self.archives = [Archive(winner, MoveChooser(moves)) for winner in winners]
        self.axes: Sequence[Axis] = ()
        self.candidates = 0
        self._moves = moves
        self._features = features
        self._rng = np.random.default_rng([trials.lab.seed, 0])
        self._seen: set[str] = set()
        self._made = 0

    def scatter(self, originals: Sequence[InstanceRuns], count: int, limit: int) -> list[Offspring]:
        """The collection's instances, and some that bold moves reach from them."""
        starts = [Offspring(sample, Ancestry.of(sample.instance)) for sample in originals]
        self._seen.update(self.trials.identity(sample.instance) for sample in originals)
        bold = [move for move in self._moves if move.is_bold]
        plans = [(starts[turn % len(starts)], bold[turn % len(bold)]) for turn in range(count if bold else 0)]
        children = list(filter(None, self._children(plans)))
        starts += children[: self.trials.run([RunRequest(child.sample, 1) for child in children], limit)]
        self.candidates = len(starts)
        return starts

    def cell(self, candidate: Offspring) -> Cell:
        return self._grid.cell(candidate.point)

    def run(self, starts: Sequence[Offspring], axes: Sequence[Axis], limit: Callable[[], int]) -> None:
        """`limit` gives the runs that may have been spent by the end, which falls if noise comes to light."""
        self.axes = axes
        self._runs = limit() / len(self.trials.algorithms) / len(self.archives)
        self._grid = Grid.around([start.point for start in starts], axes, self._divisions())
        for archive in self.archives:
            archive.tried = len(starts)
            for start in starts:
                archive.offer(start, self._grid.cell(start.point))
        batch = max(round(self._runs / _GENERATIONS), _LEAST_BATCH)
        idle = 0
        while self._moves and idle < _MOST_IDLE:
            before = self.trials.spent
            if not self._generation(batch, limit()):
                break
            idle = idle + 1 if self.trials.spent == before else 0
            self._redraw_grid()

    def _generation(self, batch: int, limit: int) -> bool:
        """Whether the allowance lasted."""
        exponent = float(np.interp(self.trials.spent, (0, limit), _RANK_EXPONENTS))
        plans = []
        checks: dict[InstanceRuns, int] = {}
        for archive in self.archives:
            if ranked := archive.ranked():
                parents = self._parents(ranked, batch, exponent)
                moves = archive.chooser.draw(batch, self._rng)
                plans += [(archive, parent, move) for parent, move in zip(parents, moves, strict=True)]
                checks |= self._checks(ranked, parents)
        if self.trials.run([RunRequest(*check) for check in checks.items()], limit) < len(checks):
            return False
        attempts = []
        for (archive, parent, move), child in zip(plans, self._children([plan[1:] for plan in plans]), strict=True):
            if child:
                attempts.append(_Attempt(archive, parent, move, child))
            else:
                archive.chooser.note(move, 0.0)
        finishers, has_lasted = self._race(attempts, limit)
        for attempt in attempts:
            if any(attempt.child.sample.outcomes):
                self.candidates += 1
                attempt.archive.tried += 1
            attempt.archive.chooser.note(attempt.move, self._admit(attempt) if attempt in finishers else 0.0)
        return has_lasted

    def _parents(self, ranked: Sequence[Offspring], count: int, exponent: float) -> list[Offspring]:
        weights = np.arange(1, len(ranked) + 1) ** -exponent
        chances = (1 - _UNIFORM_SHARE) * weights / weights.sum() + _UNIFORM_SHARE / len(ranked)
        return [ranked[place] for place in self._rng.choice(len(ranked), count, p=chances)]

    def _checks(self, ranked: Sequence[Offspring], parents: Sequence[Offspring]) -> dict[InstanceRuns, int]:
        """Further runs for elites, so that a lucky one does not keep its place."""
        if self.trials.is_noisy:
            return {parent.sample: min(parent.sample.runs + 2, _MOST_RUNS) for parent in parents}
        return {elite.sample: 2 for elite in ranked[:_WATCHED] if self.trials.may_be_noisy}

    def _children(self, plans: Sequence[tuple[Offspring, Move]]) -> list[Offspring | None]:
        """None for an instance that has been tried before."""
        lab = self.trials.lab
        names = [axis.name for axis in self.axes]

        def child(place: int) -> Offspring:
            parent, move = plans[place]
            seed = [lab.seed, 1, self._made + place]
            instance, ancestry = moved(lab.domain, parent.sample.instance, parent.ancestry, move, seed)
            point = point_of(described(instance, self._features, names), self.axes) if names else ()
            return Offspring(self.trials.sample(instance), ancestry, point)

        children = in_parallel(child, range(len(plans)), lab.jobs)
        self._made += len(plans)
        return [child if self._is_new(child.sample.instance) else None for child in children]

    def _is_new(self, instance: ProblemInstance) -> bool:
        before = len(self._seen)
        self._seen.add(self.trials.identity(instance))
        return len(self._seen) > before

    def _race(self, attempts: Sequence[_Attempt], limit: int) -> tuple[set[_Attempt], bool]:
        """Those that finish, and whether the allowance lasted. The rival that was closest on the parent runs first."""
        margin = self.trials.measure.margin
        floors = {archive: Margin(margin) if archive.wins(margin) else NO_LEAD for archive in self.archives}
        racing = list(attempts)
        has_lasted = True
        for runs in (0, 1, 2, _RACE_RUNS) if self.trials.is_noisy else (0, 1):
            requests = [
                RunRequest(child.sample, runs)
                if runs
                else RunRequest(child.sample, 1, (archive.winner, parent.sample.closest_rival(archive.winner)))
                for archive, parent, _, child in racing
            ]
            met = self.trials.run(requests, limit)
            has_lasted &= met == len(racing)
            racing = [attempt for attempt in racing[:met] if self._may_enter(attempt, floors[attempt.archive])]
        return set(racing), has_lasted

    def _may_enter(self, attempt: _Attempt, floor: Margin) -> bool:
        lead = attempt.archive.lead(attempt.child)
        return floor < lead >= attempt.archive.bar(self._grid.cell(attempt.child.point))

    def _admit(self, attempt: _Attempt) -> float:
        """Every side may take it. Returns its move's reward, which grows as it comes nearer to the top."""
        archive, _, _, child = attempt
        cell = self._grid.cell(child.point)
        is_gain = archive.lead(child) > archive.bar(cell)
        for other in self.archives:
            other.offer(child, cell)
        rank = sum(archive.lead(elite) >= archive.lead(child) for elite in archive.elites.values())
        return is_gain / max(rank, 1)

    def _divisions(self) -> int:
        cells = self._runs / (_NOISY_RUNS_A_CELL if self.trials.is_noisy else _RUNS_A_CELL)
        return min(max(round(math.sqrt(cells)), _LEAST_DIVISIONS), _MOST_DIVISIONS)

    def _redraw_grid(self) -> None:
        """It grows with the region that the search has reached, so the number of cells stays bounded."""
        points = [elite.point for archive in self.archives for elite in archive.elites.values()]
        grid = Grid.around(points, self.axes, self._divisions())
        if grid.divisions == self._grid.divisions and self._grid.covers(grid):
            return
        self._grid = grid
        for archive in self.archives:
            elites = archive.ranked()
            archive.elites.clear()
            for elite in reversed(elites):
                archive.offer(elite, grid.cell(elite.point))

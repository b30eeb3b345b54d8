"""What a command's runs will cost, how long they have left, and whether a solver's are worth going on with."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from whywins.base.errors import InputError, notice
from whywins.base.findings import counted
from whywins.base.parallel import Lines, pace_clock, progress
from whywins.experiment.tasks import Task
from whywins.problem.run import Run

_SETTLING_SECONDS = 1.0
_SETTLING_RUNS = 4
_SILENT_SECONDS = 3.0
_LONG_SECONDS = 10.0
_HOPELESS_FAILURES = 20  # a solver that ends a fifth of its runs starts so badly once in a hundred times
_SECONDS_WORTH_SAVING = 2.0
_CRASH_SECONDS = 0.5  # for a new worker


class Pace:
    """One for a whole command, whose runs come in batches."""

    def __init__(self, clock: Callable[[], float] = pace_clock) -> None:
        self._clock = clock
        self._lines = Lines(clock)
        self._planned = 0
        self._later = 0  # the most runs that may follow this batch
        self._left = 0  # of this batch
        self._made = 0
        self._seconds = 0.0  # of wall time, within batches
        self._warm_up = (0, 0.0)  # the runs and seconds until the first had ended, which include starting workers
        self._has_told_limit = False
        self._has_told_cost = False

    def expect(self, runs: int) -> None:
        """At most so many runs will follow the next batch."""
        self._planned = runs

    def revise(self, runs: int) -> None:
        """At most so many runs are still to come."""
        self._later = runs

    def skip(self, runs: int) -> None:
        """So many of those to come are no longer needed."""
        self._later = max(self._later - runs, 0)

    @property
    def runs(self) -> int:
        """The most that the command makes."""
        return self._made + self._left + self._later

    @property
    def seconds_left(self) -> float | None:
        """None until the pace is known."""
        runs = self._made - self._warm_up[0]
        seconds = self._seconds - self._warm_up[1]
        if runs < _SETTLING_RUNS or seconds < _SETTLING_SECONDS:
            return None
        return seconds / runs * (self._left + self._later)

    @contextmanager
    def batch(self, runs: int, longest: float | None = None) -> Iterator[Callable[[int], None]]:
        """It yields a function to call every so often with the number of runs that have ended since.

        `longest` is the wall time that each run adds if it reaches its limit.
        """
        self._later = self._planned or max(self._later - runs, 0)
        self._planned = 0
        self._left = runs
        before = self._seconds
        started = self._clock()
        with progress("Running", self.runs if runs else 0, self._lines) as show:

            def advance(ended: int) -> None:
                self._seconds = before + self._clock() - started
                if not self._made:
                    self._warm_up = (ended, self._seconds)
                self._made += ended
                self._left -= ended
                self._tell_cost(longest)
                show(self._made, "" if self.seconds_left is None else f"{self._time_left()} left")

            yield advance

    def _tell_cost(self, longest: float | None) -> None:
        """Once the pace is known. If that is slow in coming, the limits give a first bound."""
        if self._has_told_cost:
            return
        runs = f"{'up to ' if self._later else ''}{counted(self.runs, 'run')}"
        if (self.seconds_left or 0) >= _LONG_SECONDS:
            self._has_told_cost = True
            notice(f"This takes {runs}, and {self._time_left()}. Each is saved as it ends, so you can stop and resume.")
        elif longest and self._made < _SETTLING_RUNS and self._seconds >= _SILENT_SECONDS and not self._has_told_limit:
            self._has_told_limit = True
            notice(f"This takes {runs}: {duration_text(longest * self.runs)}, should each reach its time limit.")

    def _time_left(self) -> str:
        return f"{'up to' if self._later else 'about'} {duration_text(self.seconds_left or 0)}"


def duration_text(seconds: float) -> str:
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(math.ceil(seconds), "second")


class FailureWatch:
    """It stops a batch in which a solver only ever fails, if that saves time."""

    def __init__(self, tasks: Sequence[Task], untried: set[str]) -> None:
        """The `untried` algorithms have no stored runs here. So the same command, given again, carries on."""
        self._suspects = set(untried)
        self._left: Counter[str] = Counter()
        for task in tasks:
            self._left[task.algorithm.name] += len(task.seeds)
        self._failures: dict[str, list[Run]] = {name: [] for name in untried}

    def note(self, name: str, run: Run) -> None:
        self._left[name] -= 1
        if not run.failure:
            self._suspects.discard(name)
        elif name in self._suspects:
            self._failures[name].append(run)

    def check(self) -> None:
        for name in sorted(self._suspects):
            failures = self._failures[name]
            if len(failures) < _HOPELESS_FAILURES:
                continue
            seconds = sum(_CRASH_SECONDS if run.seconds is None else run.seconds for run in failures)
            if seconds / len(failures) * self._left[name] >= _SECONDS_WORTH_SAVING:
                self._suspects.clear()  # the runs that are under way are still to be saved
                raise InputError(
                    f"Every run of {name} failed, so it was stopped after {len(failures):,}. The first: "
                    f"{failures[0].failure}. Correct the solver or its limit. To carry on as it is, give the same "
                    "command again."
                )

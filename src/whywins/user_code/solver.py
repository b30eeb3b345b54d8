"""A user's code as an algorithm."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from whywins.base.errors import InputError, listing, notice
from whywins.problem.algorithm import Algorithm
from whywins.problem.conditions import holds
from whywins.problem.domain import Domain
from whywins.problem.instance import ProblemInstance
from whywins.problem.policy import Policy, possible_settings, possible_values
from whywins.problem.problem import Problem
from whywins.problem.run import Run
from whywins.problem.settings import converted, with_settings
from whywins.problem.spaces import Space, Value, active_settings, default_value
from whywins.problem.versioned import Identity
from whywins.user_code.clock import Limit
from whywins.user_code.code import JOB_LIMIT, UserCode
from whywins.user_code.host import Host
from whywins.user_code.processes import JobFailed, Lost, Overran, Worker
from whywins.user_code.protocol import HANDED_OVER, Order, SolverDescription
from whywins.user_code.solving import overrun

_MOST_SECONDS = 1e8
# Past its limit a solver is interrupted. This much later, which leaves time to score its answer, it is killed.
_GRACE_FACTOR = 1.5
_GRACE_SECONDS = 1.0
# A run that uses no CPU is taken to hang after this long.
_HANG_FACTOR = 10
_HANG_SECONDS = 10
# A solver that takes `time_limit` watches the clock itself, so it is interrupted only well past that.
_OWN_CLOCK_FACTOR = 2
_OWN_CLOCK_SECONDS = 5


@dataclass(frozen=True, repr=False, eq=False)
class OwnSolver(Algorithm):
    name: str
    code: UserCode[SolverDescription]
    domain: Domain
    changes: dict[str, Value] = field(default_factory=dict)
    surveys: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "deterministic", self.code.description.deterministic)
        if not 0 < float(self.parameters["time_limit"]) < _MOST_SECONDS:
            raise InputError(f"{self.name}: set time_limit to some seconds above zero.")
        for condition in self.code.description.forbidden:
            if any(holds(condition, active_settings(each, self.design)) for each in possible_settings(self.parameters)):
                raise InputError(f"{self.name}: these settings are forbidden by {condition}. Choose others.")

    @cached_property
    def identity(self) -> Identity:
        active = active_settings(self.parameters, self.design)
        identity = {"method": "own", "version": self.code.version, "parameters": active}
        problem = self.domain.definition
        return identity if isinstance(problem, Problem) else identity | {"problem": problem.version}

    @cached_property
    def codes(self) -> Sequence[UserCode[Any]]:
        problem = self.domain.definition
        return [self.code, problem] if isinstance(problem, UserCode) else [self.code]

    @property
    def imposed_limit(self) -> float | None:
        return None if "time_limit" in self.code.description.defaults else self._order.limit.seconds

    @property
    def design(self) -> Mapping[str, Space]:
        return self.code.description.spaces

    @property
    def parameters(self) -> dict[str, Value]:
        return self._defaults | self.changes

    def configured(self, **changes: object) -> "OwnSolver":
        free_text = {name for name, value in self._defaults.items() if type(value) is str and name not in self.design}
        fixed = {"time_limit"} | (set() if self.code.description.can_ask else free_text)
        settings = converted(changes, self._defaults, self.design, switchable=set(self._defaults) - fixed)
        for name, setting in settings.items():
            if isinstance(setting, Policy) and not self.code.description.can_ask:
                raise InputError(
                    f"{self.name} cannot follow a rule for {name}. A function must take `report` and call "
                    "report.setting, and a program's command must have {settings}."
                )
            for value in possible_values(setting):
                if name in self.design and value != self._defaults[name]:
                    _question_spelling(name, value, self.design[name])
        return replace(self, name=with_settings(self.name, settings), changes=self.changes | settings)

    def surveying(self) -> "OwnSolver | None":
        return replace(self, surveys=True) if self.code.description.can_ask else None

    def run(self, instance: ProblemInstance, seed: int, keep_answer: bool = False, trace: bool = False) -> Run:
        (run,) = self._runs(instance, [seed], replace(self._order, keep_answer=keep_answer, trace=trace))
        return run

    def runs(self, instance: ProblemInstance, seeds: Sequence[int]) -> Iterator[Run]:
        return self._runs(instance, seeds, self._order)

    @cached_property
    def _defaults(self) -> dict[str, Value]:
        declared = {name: default_value(space) for name, space in self.design.items()}
        defaults = {"time_limit": self.code.description.time_limit} | declared | dict(self.code.description.defaults)
        for name, space in self.design.items():
            if type(defaults[name]) is int and float in map(type, space.levels):
                defaults[name] = float(defaults[name])
        return defaults

    @cached_property
    def _order(self) -> Order:
        settings = self._defaults | self.identity["parameters"]
        seconds = float(settings["time_limit"])
        most_wall = _HANG_FACTOR * seconds + _HANG_SECONDS
        if "time_limit" in self.code.description.defaults:
            seconds = _OWN_CLOCK_FACTOR * seconds + _OWN_CLOCK_SECONDS
            return Order(self.name, settings, Limit(seconds, most_wall, least_wall=seconds), survey=self.surveys)
        del settings["time_limit"]
        return Order(self.name, settings, Limit(seconds, most_wall), survey=self.surveys)

    def _runs(self, instance: ProblemInstance, seeds: Sequence[int], order: Order) -> Iterator[Run]:
        """A worker takes all the seeds at once. If a run costs it its life, another takes the rest."""
        limit = order.limit
        graced = _GRACE_FACTOR * limit.seconds + _GRACE_SECONDS
        last_limit = Limit(graced, limit.most_wall + 2 * _GRACE_SECONDS, graced)
        done = 0
        repeated = None
        while done < len(seeds):
            with self.code.worker(self.domain.definition, new=done == repeated) as worker:
                worker.send(Host.solve, instance, seeds[done:], order)
                while done < len(seeds) and worker.is_alive:
                    try:
                        run = self._next_run(worker, instance, seeds[done], order, last_limit)
                    except JobFailed as failure:
                        worker.stop()
                        if isinstance(failure, Lost) and done != repeated:
                            repeated = done
                            break
                        run = Run(seeds[done], failure=str(failure))
                    for code in self.codes:
                        code.note_named_files()
                    done += 1
                    yield run

    def _next_run(self, worker: Worker, instance: ProblemInstance, seed: int, order: Order, limit: Limit) -> Run:
        try:
            run: Run = self.code.receive(worker, limit)
        except Overran:
            return self._salvaged((worker.scratch / HANDED_OVER).read_bytes(), instance, seed, order)
        if run.timed_out and worker.has_children:
            worker.stop()  # and with it, any process that the run left behind
        return run

    def _salvaged(self, handed_over: bytes, instance: ProblemInstance, seed: int, order: Order) -> Run:
        if handed_over:
            with self.code.worker(self.domain.definition) as worker, suppress(JobFailed):
                worker.send(Host.salvage, instance, seed, order, handed_over)
                return self.code.receive(worker, JOB_LIMIT)
        return overrun(seed, order.limit.seconds, order)


def _question_spelling(name: str, value: Value, space: Space) -> None:
    """A value need not be declared, but code that does not know a word often runs its default without a sign."""
    words = {level.casefold(): level for level in space.levels if isinstance(level, str)}
    if not isinstance(value, str) or value in space.levels:
        return
    if close := get_close_matches(value.casefold(), words, n=1):
        notice(
            f"{name}={value} is run as typed, but is not among the declared values: {listing(space.levels)}. "
            f"Did you mean {words[close[0]]!r}?"
        )

"""A user's code as an algorithm."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property

from whywins.base.errors import InputError, listing
from whywins.base.notices import notice
from whywins.problem.algorithm import Algorithm
from whywins.problem.conditions import holds
from whywins.problem.domain import Domain
from whywins.problem.instance import ProblemInstance
from whywins.problem.problem import Problem
from whywins.problem.run import Run
from whywins.problem.settings import converted, with_settings
from whywins.problem.spaces import Range, Space, Value, active_settings
from whywins.problem.versioned import Code, Identity
from whywins.user_code.code import LOAD_SECONDS, UserCode
from whywins.user_code.host import Host
from whywins.user_code.processes import JobFailed, Overran, Worker
from whywins.user_code.protocol import HANDED_OVER, Order, SolverDescription
from whywins.user_code.solving import STOPPED, overrun_text

_MOST_SECONDS = 1e8  # the longest alarm that every system can set
# Past its limit a solver is interrupted. This much later, which leaves time to score its answer, it is killed.
_GRACE_SHARE = 0.5
_GRACE_SECONDS = 2.0
# A solver that takes `time_limit` watches the clock itself, so it is interrupted only well past that.
_OWN_CLOCK_FACTOR = 2
_OWN_CLOCK_SECONDS = 5


@dataclass(frozen=True, repr=False, eq=False)
class OwnSolver(Algorithm):
    name: str
    code: UserCode[SolverDescription]
    domain: Domain
    changes: dict[str, Value] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "deterministic", self.code.description.deterministic)
        if not 0 < float(self.parameters["time_limit"]) < _MOST_SECONDS:
            raise InputError(f"{self.name}: set time_limit to some seconds above zero.")
        active = active_settings(self.parameters, self.design)
        for condition in self.code.description.forbidden:
            if holds(condition, active):
                raise InputError(f"{self.name}: these settings are forbidden by {condition}. Choose others.")

    @cached_property
    def identity(self) -> Identity:
        active = active_settings(self.parameters, self.design)
        identity = {"method": "own", "version": self.code.version, "parameters": active}
        problem = self.domain.definition
        return identity if isinstance(problem, Problem) else identity | {"problem": problem.version}

    @property
    def codes(self) -> Sequence[Code]:
        return [self.code]  # what the problem uses while it scores a run is noted with the solver

    @property
    def design(self) -> Mapping[str, Space]:
        return self.code.description.spaces

    @property
    def parameters(self) -> dict[str, Value]:
        return self._defaults | self.changes

    def configured(self, **changes: object) -> "OwnSolver":
        settings = converted(changes, self._defaults, self.design)
        for name, value in settings.items():
            if name in self.design and value != self._defaults[name]:
                _question_spelling(name, value, self.design[name])
        return replace(self, name=with_settings(self.name, settings), changes=self.changes | settings)

    def run(self, instance: ProblemInstance, seed: int, keep_answer: bool = False, trace: bool = False) -> Run:
        (run,) = self._runs(instance, [seed], replace(self._order, keep_answer=keep_answer, trace=trace))
        return run

    def runs(self, instance: ProblemInstance, seeds: Sequence[int]) -> Iterator[Run]:
        return self._runs(instance, seeds, self._order)

    @cached_property
    def _defaults(self) -> dict[str, Value]:
        declared = {name: _first_value(space) for name, space in self.design.items()}
        defaults = {"time_limit": self.code.description.time_limit} | declared | dict(self.code.description.defaults)
        for name, space in self.design.items():
            if type(defaults[name]) is int and float in map(type, space.levels):
                defaults[name] = float(defaults[name])
        return defaults

    @cached_property
    def _order(self) -> Order:
        settings = self._defaults | self.identity["parameters"]
        seconds = float(settings["time_limit"])
        if "time_limit" in self.code.description.defaults:
            return Order(self.name, settings, _OWN_CLOCK_FACTOR * seconds + _OWN_CLOCK_SECONDS)
        del settings["time_limit"]
        return Order(self.name, settings, seconds)

    def _runs(self, instance: ProblemInstance, seeds: Sequence[int], order: Order) -> Iterator[Run]:
        """A worker takes all the seeds at once. If a run costs it its life, another takes the rest."""
        done = 0
        while done < len(seeds):
            with self.code.worker(self.domain.definition) as worker:
                worker.send(Host.solve, instance, seeds[done:], order)
                while done < len(seeds) and worker.is_alive:
                    run = self._next_run(worker, instance, seeds[done], order)
                    done += 1
                    yield run

    def _next_run(self, worker: Worker, instance: ProblemInstance, seed: int, order: Order) -> Run:
        try:
            run: Run = self.code.receive(worker, order.seconds * (1 + _GRACE_SHARE) + _GRACE_SECONDS)
        except Overran:
            return self._salvaged((worker.scratch / HANDED_OVER).read_bytes(), instance, seed, order)
        except JobFailed as failure:
            worker.stop()
            return Run(seed, failure=str(failure))
        was_interrupted = run.remark == STOPPED or run.failure == overrun_text(order.seconds)
        if was_interrupted and self.code.starts_programs:
            worker.stop()  # and with it, any process that the run left behind
        return run

    def _salvaged(self, handed_over: bytes, instance: ProblemInstance, seed: int, order: Order) -> Run:
        if not handed_over:
            return Run(seed, failure=overrun_text(order.seconds))
        with self.code.worker(self.domain.definition) as worker:
            worker.send(Host.salvage, instance, seed, order, handed_over)
            try:
                return self.code.receive(worker, LOAD_SECONDS)
            except JobFailed as failure:
                return Run(seed, failure=f"ran past its time limit, and its last answer failed: {failure}")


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


def _first_value(space: Space) -> Value:
    return space.at(0.5) if isinstance(space, Range) else space.levels[0]

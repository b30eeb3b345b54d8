"""One run of a user's solver, inside a worker: timed, stopped at its limit, and scored by the problem."""

import errno
import inspect
import os
import pickle
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from whywins.base.environment import without_values
from whywins.base.errors import InputError, is_out_of_memory
from whywins.problem.instance import ProblemInstance
from whywins.problem.problem import Assessment, Infeasible, Problem
from whywins.problem.run import OVERRAN, STOPPED, Run
from whywins.problem.spaces import Value, read_spaces
from whywins.user_code.clock import TimeIsUp, Timer
from whywins.user_code.files import is_installed, library_of
from whywins.user_code.program import Program
from whywins.user_code.protocol import NO_HANDLES, NO_MEMORY, TIME_LIMIT, Order, SolverDescription
from whywins.user_code.reporter import Reporter
from whywins.user_code.switchboard import Switchboard

OVERCLAIMED = "reported a better value than its answer has"
_COUNTS = ("evaluations", "trajectory", "indicators")
_MOST_EVALUATIONS = 2**63  # what SQLite can hold
_MOST_ERROR_TEXT = 500
_OUR_FOLDER = str(Path(__file__).parents[1])


class Mistake(Exception):
    """The problem's class is at fault, rather than a solver."""


class HostedSolver:
    def __init__(self, code: Any, handed_over: BinaryIO, timer: Timer, variables: Sequence[str]) -> None:
        entry = getattr(code, "solve", code)
        if not callable(entry):
            raise TypeError("it is neither a function nor a class with a solve method")
        self.code = code
        self.takes_report = "report" in inspect.signature(entry).parameters
        self.handed_over = handed_over
        self.timer = timer
        self._variables = variables
        self._hidden: dict[str, Value] = {}  # defaults that hold a variable's value, as they are shown

    def describe(self) -> SolverDescription:
        code = self.code
        if inspect.isclass(code):
            arguments = list(inspect.signature(code).parameters.values())
        else:
            arguments = list(inspect.signature(getattr(code, "solve", code)).parameters.values())[2:]
        spaces = read_spaces(getattr(code, "parameters", {}), "parameters")
        defaults = {
            argument.name: argument.default
            for argument in arguments
            if type(argument.default) in (bool, int, float, str)
            or (argument.default is None and argument.name in spaces)
        }
        for name, value in defaults.items():
            if isinstance(value, str) and name not in spaces and without_values(value, self._variables) != value:
                defaults[name] = self._hidden[name] = without_values(value, self._variables)
        takes_any = any(argument.kind is argument.VAR_KEYWORD for argument in arguments)
        if not takes_any and (strangers := set(spaces) - {argument.name for argument in arguments}):
            raise InputError(f"`parameters` lists {strangers.pop()}, which the solver does not take")
        return SolverDescription(
            uses=declared_texts(code, "uses"),
            writes=declared_texts(code, "writes"),
            defaults=code.defaults if isinstance(code, Program) else defaults,
            spaces=spaces,
            forbidden=declared_texts(code, "forbidden"),
            deterministic=bool(getattr(code, "deterministic", False)),
            can_ask=code.takes_settings if isinstance(code, Program) else self.takes_report,
            time_limit=float(getattr(code, "time_limit", TIME_LIMIT)),
        )

    def run(
        self, problem: Problem, instance: ProblemInstance, seed: int, order: Order, tidy: Callable[[], None]
    ) -> Run:
        switchboard = Switchboard(order.settings, seed if order.survey else None)
        if problem.reports_objective:
            report = Reporter(_sign(problem), order.trace, self._keep, None, switchboard)
        else:
            report = Reporter(-1.0, order.trace, self._keep, partial(problem.evaluate, instance), switchboard)
        given = instance.as_input()
        answer = failure = None
        try:
            answer = self._call(problem, given, seed, order, report)
        except TimeIsUp:
            pass
        except BaseException as error:
            failure = fault_text(error)
        seconds, wall_seconds = self.timer.spent()
        tidy()
        if report.handed_over is not None:
            self.handed_over.truncate(0)
        attempt = SolverCall(problem, instance, seed, order, report, seconds, wall_seconds)
        if self.timer.has_interrupted or order.limit.is_reached(seconds, wall_seconds):
            run = attempt.stopped()
        else:
            run = Run(seed, seconds=seconds, failure=failure) if failure else attempt.scored(answer)
        if order.survey:
            run.decisions = switchboard.decisions()
        return run

    def _call(self, problem: Problem, instance: Any, seed: int, order: Order, report: Reporter) -> Any:
        settings: dict[str, Any] = dict(order.arguments)
        for name, shown in self._hidden.items():
            if settings.get(name) == shown:
                del settings[name]
        self.timer.limit = order.limit
        with self.timer:
            code = self.code
            if inspect.isclass(code):
                code = code(**settings)
                settings = {}
            elif isinstance(code, Program):  # it needs the problem's file formats
                code = code.for_problem(problem)
            if self.takes_report:
                settings["report"] = report
            return getattr(code, "solve", code)(instance, seed, **settings)

    def _keep(self, content: bytes) -> None:
        self.handed_over.seek(0)
        self.handed_over.write(content)


@dataclass
class SolverCall:
    """What a solver has reported and spent, before the problem has scored its answer."""

    problem: Problem
    instance: ProblemInstance
    seed: int
    order: Order
    report: Reporter
    seconds: float  # of CPU
    wall_seconds: float

    def stopped(self) -> Run:
        """It costs at least the limit, and is scored by the best answer that it had handed over."""
        self.seconds = max(self.seconds, self.order.limit.seconds)
        if self.report.handed_over is None:
            return overrun(self.seed, self.seconds, self.order)
        return self.scored(pickle.loads(self.report.handed_over).answer, STOPPED)

    def scored(self, returned: Any, remark: str | None = None) -> Run:
        try:
            return self._finished(returned, remark)
        except Mistake:
            raise
        except Exception as error:
            return Run(self.seed, seconds=self.seconds, failure=fault_text(error))

    def _finished(self, returned: Any, remark: str | None) -> Run:
        report = self.report
        keys = self.problem.answer_keys
        if parts := _parts(returned, keys):
            returned = next(parts[key] for key in keys if key in parts)
        report.add_afterwards(parts.get("trajectory", ()), parts.get("indicators", {}))
        if parts.get("evaluations") is not None:
            report.evaluations = parts["evaluations"]
        if not 0 <= report.evaluations < _MOST_EVALUATIONS:
            raise ValueError(f"{report.evaluations} is not a count of evaluations")
        assessment = self._assessed(returned)
        seconds_a_tick = self.seconds / max(self.wall_seconds, 1e-9)
        behaviour, checkpoints = report.behaviour(seconds_a_tick)
        curve = report.curve(assessment.value, _sign(self.problem), self.seconds, seconds_a_tick)
        return Run(
            seed=self.seed,
            value=assessment.value,
            evaluations=int(report.evaluations) if report.has_counted else None,
            fitness=assessment.fitness,
            seconds=self.seconds,
            remark=remark or _remark_on(report),
            behaviour=behaviour,
            curve=curve,
            checkpoints=checkpoints,
            answer=assessment.answer if self.order.keep_answer else None,
            trace=None if report.trace is None else np.array(report.trace, float),
        )

    def _assessed(self, answer: Any) -> Assessment:
        if answer is None:
            raise Infeasible("the solver returned nothing")
        try:
            return self.problem.assess_answer(self.instance.as_input(), answer)
        except Infeasible:
            raise
        except Exception as error:
            raise Mistake(
                f"{type(self.problem).__name__}.evaluate failed on {self.instance.title}, for an answer of "
                f"{self.order.solver}: {fault_text(error)}. Correct the method. "
                "If the answer is at fault, raise whywins.Infeasible."
            ) from None


def _remark_on(report: Reporter) -> str | None:
    if report.overclaimed:
        return OVERCLAIMED
    unasked = report.switchboard.unasked
    return f"never asked report.setting({unasked[0]!r}), so its rule had no effect" if unasked else None


def overrun(seed: int, seconds: float, order: Order) -> Run:
    text = f"{OVERRAN} of {order.limit.seconds:g} s, and had handed over no answer with report(value, answer)"
    return Run(seed, seconds=seconds, failure=text)


def _sign(problem: Problem) -> float:
    """Times a value, it gives a cost."""
    return -1.0 if problem.maximise else 1.0


def _parts(returned: Any, answer_keys: tuple[str, ...]) -> Mapping[str, Any]:
    """The answer and the counts, if the solver returned them together."""
    if isinstance(returned, Mapping):
        return returned if any(key in returned for key in answer_keys) else {}
    if any(hasattr(returned, key) for key in answer_keys):
        return {key: getattr(returned, key) for key in (*answer_keys, *_COUNTS) if hasattr(returned, key)}
    return {}


def declared_texts(code: object, attribute: str) -> tuple[str, ...]:
    texts = getattr(code, attribute, ())
    return (str(texts),) if isinstance(texts, str | os.PathLike) else tuple(map(str, texts))


def fault_text(error: BaseException) -> str:
    """The error, and the last line of the user's code that it passed through.

    A lack of memory or of files ends the worker instead. Earlier runs may have used them up, so the parent tries again.
    """
    if is_out_of_memory(error):
        os._exit(NO_MEMORY)
    if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE, errno.EAGAIN):
        os._exit(NO_HANDLES)
    text = without_values(str(error))
    if isinstance(error, Infeasible):
        return f"{error.title}: {text}"
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    theirs = [(file, line) for file, line in frames if not file.startswith(("<", _OUR_FOLDER))]
    local = [(file, line) for file, line in theirs if not is_installed(file)]
    local = local or [(file, line) for file, line in theirs if library_of(file)]
    place = f" ({Path(local[-1][0]).name}, line {local[-1][1]})" if local else ""
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return f"{kind}{text[:_MOST_ERROR_TEXT].rstrip('.')}{place}"

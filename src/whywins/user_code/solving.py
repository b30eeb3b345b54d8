"""One run of a user's solver, inside a worker: timed, stopped at its limit, and scored by the problem."""

import inspect
import os
import pickle
import signal
import time
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from whywins.base.errors import InputError
from whywins.problem.instance import ProblemInstance
from whywins.problem.problem import Assessment, Infeasible, Problem
from whywins.problem.run import Run
from whywins.problem.spaces import Value, read_spaces
from whywins.user_code.program import Program
from whywins.user_code.protocol import TIME_LIMIT, Order, SolverDescription
from whywins.user_code.reporter import Reporter

OVERCLAIMED = "reported a better value than its answer has"
STOPPED = "stopped at its time limit"
_COUNTS = ("evaluations", "trajectory", "indicators")
_MOST_EVALUATIONS = 2**63  # what SQLite can hold
_MOST_ERROR_TEXT = 500
_HAS_ALARMS = hasattr(signal, "setitimer")  # Windows has none
_OUR_FOLDER = str(Path(__file__).parents[1])


class TimeIsUp(BaseException):
    """Not an Exception, so that a solver's own handlers let it through."""


class Mistake(Exception):
    """The problem's class is at fault, rather than a solver."""


@dataclass(frozen=True)
class Attempt:
    """What a solver returned and reported, before the problem has scored it."""

    seed: int
    returned: Any
    report: Reporter
    seconds: float  # of CPU
    wall_seconds: float
    remark: str | None = None


class HostedSolver:
    def __init__(self, code: Any, handed_over: BinaryIO) -> None:
        entry = getattr(code, "solve", code)
        if not callable(entry):
            raise TypeError("it is neither a function nor a class with a solve method")
        self.code = code
        self.takes_report = "report" in inspect.signature(entry).parameters
        self.handed_over = handed_over
        self._is_running = False
        if _HAS_ALARMS:
            signal.signal(signal.SIGALRM, self._interrupt)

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
            time_limit=float(getattr(code, "time_limit", TIME_LIMIT)),
        )

    def run(self, problem: Problem, instance: ProblemInstance, seed: int, order: Order) -> Run:
        if problem.reports_objective:
            report = Reporter(_sign(problem), order.trace, self._keep)
        else:
            report = Reporter(trace=order.trace, keep=self._keep, objective_of=partial(problem.evaluate, instance))
        given = instance.as_input()
        remark = None
        started = _cpu_seconds()
        wall_started = time.perf_counter()
        try:
            answer = self._call(problem, given, seed, order, report)
        except TimeIsUp:
            if report.handed_over is None:
                return Run(seed, failure=overrun_text(order.seconds))
            answer = pickle.loads(report.handed_over).answer
            remark = STOPPED
        except BaseException as error:
            return Run(seed, failure=fault_text(error))
        finally:
            if report.handed_over is not None:
                self.handed_over.truncate(0)
        seconds = _cpu_seconds() - started
        wall_seconds = time.perf_counter() - wall_started
        try:
            return finished_run(problem, instance, Attempt(seed, answer, report, seconds, wall_seconds, remark), order)
        except Mistake:
            raise
        except Exception as error:
            return Run(seed, failure=fault_text(error))

    def _call(self, problem: Problem, instance: Any, seed: int, order: Order, report: Reporter) -> Any:
        settings: dict[str, Value | Reporter] = dict(order.settings)
        try:
            self._set_alarm(order.seconds)
            code = self.code
            if inspect.isclass(code):
                code = code(**settings)
                settings = {}
            elif isinstance(code, Program):  # it needs the problem's file formats
                code = code.for_problem(problem)
            if self.takes_report:
                settings["report"] = report
            return getattr(code, "solve", code)(instance, seed, **settings)
        finally:
            self._set_alarm(0)

    def _set_alarm(self, seconds: float) -> None:
        """Where there are no alarms, or the solver is deaf to them, the parent kills the worker a little later."""
        self._is_running = seconds > 0
        if _HAS_ALARMS:
            signal.setitimer(signal.ITIMER_REAL, seconds)

    def _interrupt(self, *_: object) -> None:
        if self._is_running:
            self._is_running = False
            raise TimeIsUp

    def _keep(self, content: bytes) -> None:
        self.handed_over.seek(0)
        self.handed_over.write(content)


def finished_run(problem: Problem, instance: ProblemInstance, attempt: Attempt, order: Order) -> Run:
    report = attempt.report
    parts = _parts(attempt.returned, problem.answer_keys)
    report.add_afterwards(parts.get("trajectory", ()), parts.get("indicators", {}))
    if parts.get("evaluations") is not None:
        report.evaluations = parts["evaluations"]
    if not 0 <= report.evaluations < _MOST_EVALUATIONS:
        raise ValueError(f"{report.evaluations} is not a count of evaluations")
    answer = next((parts[key] for key in problem.answer_keys if key in parts), attempt.returned)
    assessment = _assessed(problem, instance, answer, order.solver)
    seconds_a_tick = attempt.seconds / max(attempt.wall_seconds, 1e-9)
    behaviour, checkpoints = report.behaviour(seconds_a_tick)
    curve = report.curve(assessment.value, _sign(problem), attempt.seconds, seconds_a_tick)
    return Run(
        seed=attempt.seed,
        value=assessment.value,
        evaluations=int(report.evaluations) if report.has_counted else None,
        fitness=assessment.fitness,
        seconds=attempt.seconds,
        remark=attempt.remark or (OVERCLAIMED if report.overclaimed else None),
        behaviour=behaviour,
        curve=curve,
        checkpoints=checkpoints,
        answer=assessment.answer if order.keep_answer else None,
        trace=None if report.trace is None else np.array(report.trace, float),
    )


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


def _assessed(problem: Problem, instance: ProblemInstance, answer: Any, solver: str) -> Assessment:
    if answer is None:
        raise Infeasible("the solver returned nothing")
    try:
        return problem.assess_answer(instance.as_input(), answer)
    except Infeasible:
        raise
    except Exception as error:
        raise Mistake(
            f"{type(problem).__name__}.evaluate failed on {instance.title}, for an answer of {solver}: "
            f"{fault_text(error)}. Correct the method. If the answer is at fault, raise whywins.Infeasible."
        ) from None


def declared_texts(code: object, attribute: str) -> tuple[str, ...]:
    texts = getattr(code, attribute, ())
    return (str(texts),) if isinstance(texts, str | os.PathLike) else tuple(map(str, texts))


def overrun_text(seconds: float) -> str:
    return f"ran past its time limit of {seconds:g} s, and had handed over no answer with report(value, answer)"


def fault_text(error: BaseException) -> str:
    """The error, and the last line of the user's code that it passed through."""
    if isinstance(error, Infeasible):
        return f"{error.title}: {error}"
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith(("<", _OUR_FOLDER))]
    local = [frame for frame in theirs if "-packages" not in frame.filename] or theirs
    place = f" ({Path(local[-1].filename).name}, line {local[-1].lineno})" if local else ""
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return f"{kind}{str(error)[:_MOST_ERROR_TEXT].rstrip('.')}{place}"


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system

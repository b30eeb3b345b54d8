"""The jobs that a worker does for its parent."""

import importlib
import inspect
import math
import os
import pickle
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from whywins.base.files import cache_folder
from whywins.problem.domain import BOUND
from whywins.problem.instance import DataInstance, ProblemInstance
from whywins.problem.problem import Problem
from whywins.problem.run import Run
from whywins.problem.spaces import Value, read_spaces
from whywins.user_code.clock import Timer, has_children
from whywins.user_code.files import is_installed
from whywins.user_code.observer import Observer
from whywins.user_code.pickling import Slot, assign, held_essences, unpickled
from whywins.user_code.protocol import HANDED_OVER, Description, Order, ProblemDescription, SolverDescription
from whywins.user_code.reporter import Reporter
from whywins.user_code.solving import HostedSolver, SolverCall, declared_texts
from whywins.user_code.sources import CALL, Location, restore

_OPTIONAL_METHODS = ("generate", "mutate", "shrink", "read", "features", "bound")


class Host:
    def __init__(self, scratch: Path, observer: Observer) -> None:
        self.scratch = scratch
        self.observer = observer
        self._timer = Timer()
        self._handed_over = (scratch / HANDED_OVER).open("wb", buffering=0)
        self._own_modules = dict(sys.modules)  # which keeps the true `__main__` alive
        self._note_state()

    def load_solver(self, location: Location) -> SolverDescription:
        self.solver = HostedSolver(
            self._loaded(location), self._handed_over, self._timer, location.parts[CALL].variables
        )
        return self.solver.describe()

    def load_indicators(self, location: Location) -> Description:
        self.function = self._loaded(location)
        if not callable(self.function):
            raise TypeError("it is not a function")
        return Description(declared_texts(self.function, "uses"), declared_texts(self.function, "writes"))

    def load_problem(self, location: Location, alone: bool = True) -> ProblemDescription:
        code = self._loaded(location, alone)
        problem = code() if inspect.isclass(code) and issubclass(code, Problem) else code
        if not isinstance(problem, Problem):
            raise TypeError("it is not a class that extends whywins.Problem")
        if type(problem).evaluate is Problem.evaluate:
            raise TypeError(f"{type(problem).__name__} needs a method evaluate(self, instance, answer)")
        if hasattr(problem, "maximize"):
            problem.maximise = problem.maximize
        if problem.edits and not hasattr(problem, "edit"):
            raise TypeError("it declares `edits`, so it needs a method edit(self, instance, rng, **edits)")
        if shared := set(problem.edits) & set(problem.knobs):
            raise TypeError(f"{shared.pop()} is both a knob and an edit. Rename one of them")
        self.problem = problem
        return ProblemDescription(
            uses=declared_texts(problem, "uses"),
            writes=declared_texts(problem, "writes"),
            objective=str(problem.objective),
            maximise=bool(problem.maximise),
            knobs=read_spaces(problem.knobs, "knobs"),
            edits=read_spaces(problem.edits, "edits"),
            labels={str(name): str(label) for name, label in problem.labels.items()},
            meanings={str(name): str(meaning) for name, meaning in problem.meanings.items()},
            methods=frozenset(method for method in _OPTIONAL_METHODS if hasattr(problem, method)),
        )

    def use_problem(self, problem: Problem | Location) -> None:
        if isinstance(problem, Location):
            self.load_problem(problem, alone=False)
        else:
            self.problem = problem
        if self.solver.takes_report:
            self._load_kernels()

    def solve(self, instance: ProblemInstance, seeds: Sequence[int], order: Order) -> Iterator[Run]:
        for seed in seeds:
            yield self.solver.run(self.problem, instance, seed, order, self.tidy)

    def salvage(self, instance: ProblemInstance, seed: int, order: Order, content: bytes) -> Run:
        """The run of a worker that had to be killed, from the answer that it had handed over."""
        report = Reporter()
        report.handed_over = content
        report.evaluations = pickle.loads(content).evaluations
        return SolverCall(self.problem, instance, seed, order, report, 0.0, order.limit.seconds).stopped()

    def essences(self, slots: Collection[Slot]) -> dict[Slot, str]:
        return held_essences(slots)

    def tidy(self) -> None:
        """Undo what a job has changed in the process, so that it leaves no trace in the next."""
        sys.stdout, sys.stderr = self._streams
        os.chdir(self._folder)
        if self.observer.saw_variables_change:
            os.environ.clear()
            os.environ.update(self._environment)
            self.observer.saw_variables_change = False

    def indicators(self, instance: ProblemInstance, name: str) -> dict[str, float]:
        answer = self.function(instance.as_input())
        return _numbers(answer if isinstance(answer, Mapping) else {name: answer})

    def generate(self, seed: Sequence[int], knobs: Mapping[str, Value]) -> DataInstance:
        arguments = _with_inactive(knobs, self.problem.knobs, self.problem.generate)
        return DataInstance(self.problem.generate(np.random.default_rng(seed), **arguments), knobs=knobs)

    def edit(self, instance: ProblemInstance, seed: Sequence[int], edits: Mapping[str, Value]) -> DataInstance:
        arguments = _with_inactive(edits, self.problem.edits, self.problem.edit)
        return DataInstance(self.problem.edit(instance.as_input(), np.random.default_rng(seed), **arguments))

    def mutate(self, instance: ProblemInstance, seed: Sequence[int], steps: int) -> ProblemInstance:
        rng = np.random.default_rng(seed)
        for _ in range(steps):
            instance = DataInstance(self.problem.mutate(instance.as_input(), rng))
        return instance

    def shrink(self, instance: ProblemInstance, first: int, count: int) -> list[ProblemInstance]:
        smaller = self.problem.shrink(instance.as_input())
        if isinstance(smaller, Mapping) or not isinstance(smaller, Iterable):
            raise TypeError(f"it returned {smaller!r:.60}, and is due to yield instances")
        return list(map(DataInstance, islice(smaller, first, first + count)))

    def read(self, file: Path) -> list[ProblemInstance]:
        with self.observer.pause():  # the file becomes an instance, and is no part of the problem's version
            content = self.problem.read(file)
        holds_several = isinstance(content, list) and content
        return list(map(DataInstance, content if holds_several else [content]))

    def measure(self, instance: ProblemInstance, method: str) -> dict[str, float]:
        """By the problem's `features` or its `bound`."""
        if method == BOUND:
            return _numbers({BOUND: self.problem.bound(instance.as_input())})
        values = self.problem.features(instance.as_input())
        if not isinstance(values, Mapping):
            raise TypeError(f"it returned {values!r:.60}, and a dict of numbers is due")
        return _numbers(values)

    def _loaded(self, location: Location, alone: bool = True) -> Any:
        if alone:
            self._forget_modules()
        sys.path[:] = dict.fromkeys([*location.search_path, *sys.path])
        self.observer.sources.update(map(str, location.code_files))
        restore(location.sources, self.scratch / "sources")
        os.environ["NUMBA_CACHE_DIR"] = str(cache_folder("kernels", location.compiled) or self.scratch)
        if numba := sys.modules.get("numba"):
            numba.config.CACHE_DIR = os.environ["NUMBA_CACHE_DIR"]
        for slot, value in (unpickled(location.changes) if location.changes else {}).items():
            assign(slot, value)
        code = unpickled(location.target) if isinstance(location.target, bytes) else self._imported(location)
        self._note_state()
        return code

    def _imported(self, location: Location) -> Any:
        module_name, _, attribute = str(location.target).partition(":")
        module = importlib.import_module(module_name)
        found = Path(module.__file__ or "")
        if not found.is_relative_to(location.home) and not found.is_relative_to(self.scratch):
            raise ImportError(f"another module named {module_name} is in use ({found}). Rename the file")
        return reduce(getattr, attribute.split("."), module)

    def _forget_modules(self) -> None:
        files = {name: inspect.getattr_static(module, "__file__", None) for name, module in list(sys.modules.items())}
        loaded = {name for name in files.keys() - self._own_modules if not name.startswith(("whywins.", "__"))}
        theirs = {name for name in loaded if isinstance(files[name], str) and not is_installed(files[name])}
        if has_children() or not all(files[name].endswith(".py") for name in theirs):
            raise ImportError("compiled modules and other processes cannot be renewed")
        for name in loaded:
            if name in theirs or any(module.startswith(f"{name}.") for module in theirs):
                del sys.modules[name]
        importlib.invalidate_caches()
        sys.modules["__main__"] = ModuleType("__main__")

    def _note_state(self) -> None:
        self._folder = os.getcwd()
        self._environment = dict(os.environ)
        self._streams = sys.stdout, sys.stderr

    def _load_kernels(self) -> None:
        """Now, so that no run is charged for it, and unseen, so that numba is no part of the solver's version."""
        with self.observer.pause():
            report = Reporter()
            report(0.0)
            report.behaviour(1.0)


def _with_inactive(
    active: Mapping[str, Value], declared: Collection[str], method: Callable[..., Any]
) -> dict[str, Any]:
    """A knob or edit whose condition fails takes the method's own default, or else None."""
    parameters = inspect.signature(method).parameters.values()
    required = [each.name for each in parameters if each.name in declared and each.default is each.empty]
    return {**dict.fromkeys(required), **active}


def _numbers(values: Mapping[Any, Any]) -> dict[str, float]:
    numbers = {}
    for name, value in values.items():
        if value is not None and (isinstance(value, str) or np.ndim(value) or not hasattr(value, "__float__")):
            raise TypeError(f"{name} is {value!r:.60}, and a number is due")
        numbers[str(name)] = math.nan if value is None else float(value)
    return numbers

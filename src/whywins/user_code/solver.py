"""A user's code as an algorithm, or as a source of instance indicators."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from whywins.base.errors import InputError
from whywins.binpacking.instance import Instance
from whywins.problem.algorithm import Algorithm, Attempt, RunFailed, with_settings
from whywins.problem.settings import converted
from whywins.user_code.code import UserCode

TIME_LIMIT = 60.0


@dataclass(frozen=True, repr=False, eq=False)
class OwnSolver(Algorithm):
    name: str
    code: UserCode
    changes: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "deterministic", bool(self.code.description.get("deterministic")))
        declared = self.code.description.get("parameters", {})
        if not isinstance(declared, Mapping) or not all(isinstance(v, list | tuple) and v for v in declared.values()):
            raise InputError(
                f"{self.name}: `parameters` must give a list of values for each name, as in {{'tries': [10, 100]}}."
            )
        if not 0 < self.parameters["time_limit"] < 1e9:
            raise InputError(f"{self.name}: set time_limit to some seconds above zero.")

    @property
    def identity(self) -> dict[str, Any]:
        return {"method": "own", "version": self.code.version, "parameters": self.parameters}

    @property
    def design(self) -> Mapping[str, Sequence[Any]]:
        return self.code.description.get("parameters", {})

    @property
    def parameters(self) -> dict[str, Any]:
        described = self.code.description
        defaults = {name: levels[0] for name, levels in self.design.items()} | described["defaults"]
        fractional = {name: float(defaults[name]) for name, levels in self.design.items() if float in map(type, levels)}
        return {"time_limit": float(described.get("time_limit", TIME_LIMIT))} | defaults | fractional | self.changes

    def configured(self, **changes: Any) -> "OwnSolver":
        settings = converted(changes, self.parameters)
        return replace(self, name=with_settings(self.name, settings), changes=self.changes | settings)

    def attempt(self, instance: Instance, seed: int, trace: bool) -> Attempt:
        settings = self.parameters
        seconds = settings.pop("time_limit")
        if "time_limit" in self.code.description["defaults"]:  # it watches the clock itself, so allow a margin
            settings["time_limit"], seconds = seconds, 2 * seconds + 5
        return self.code.call("solve", (instance, seed, settings, trace), seconds)


@dataclass(frozen=True, eq=False)
class OwnIndicators:
    """A function from an instance to a number, or to numbers by name."""

    name: str
    code: UserCode

    def __call__(self, instance: Instance) -> dict[str, float]:
        try:
            return self.code.call("indicators", (instance, self.name.rpartition(":")[2]), TIME_LIMIT)
        except RunFailed as failure:
            raise InputError(f"{self.name} failed on {instance.name}: {failure}. Correct the function.") from None

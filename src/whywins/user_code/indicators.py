"""A user's code as a source of instance indicators."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from whywins.base.errors import InputError
from whywins.problem.features import IndicatorSource
from whywins.problem.instance import ProblemInstance
from whywins.problem.versioned import Code, Identity
from whywins.user_code.code import UserCode
from whywins.user_code.host import Host
from whywins.user_code.processes import JobFailed
from whywins.user_code.protocol import Description, ProblemDescription


@dataclass(frozen=True, eq=False)
class OwnIndicators(IndicatorSource):
    """A function from an instance to a number or to numbers by name, or such a method of a problem."""

    name: str
    code: UserCode[Description] | UserCode[ProblemDescription]
    method: str | None = None

    @property
    def identity(self) -> Identity:
        return {"indicators": self.method or "own", "version": self.code.version}

    @property
    def codes(self) -> Sequence[Code]:
        return [self.code]

    def measure(self, instance: ProblemInstance, wanted: Collection[str] | None = None) -> dict[str, float]:
        try:
            if self.method:
                return self.code.call(Host.measure, instance, self.method)
            return self.code.call(Host.indicators, instance, self.name.rpartition(":")[2])
        except JobFailed as failure:
            raise InputError(f"{self.name} failed on {instance.title}: {failure}. Correct it.") from None

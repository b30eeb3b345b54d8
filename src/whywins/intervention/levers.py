"""One parameter of an algorithm moved at a time, with the others at the algorithm's own settings."""

from dataclasses import dataclass

from whywins.problem.algorithm import Algorithm
from whywins.problem.settings import setting_text
from whywins.problem.spaces import Value


@dataclass(frozen=True, eq=False)
class Lever:
    parameter: str
    level: Value
    algorithm: Algorithm

    @property
    def setting(self) -> str:
        return setting_text(self.parameter, self.level)


def levers_of(algorithm: Algorithm, ends_only: bool = False) -> list[Lever]:
    """With `ends_only`, just the first and last level of each parameter, and none that the algorithm keeps."""
    own = algorithm.parameters
    levers = []
    for parameter, space in algorithm.design.items():
        levels = [level for level in space.levels if level != own[parameter]]
        if ends_only:
            levels = [] if parameter in algorithm.kept else list(dict.fromkeys(levels[:1] + levels[-1:]))
        for level in levels:
            variant = algorithm.variant({parameter: level})
            if variant is not None and variant.identity != algorithm.identity:
                levers.append(Lever(parameter, level, variant))
    return levers

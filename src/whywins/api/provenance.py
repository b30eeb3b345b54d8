"""What a saved model needs in order to find its problem, algorithms and indicators again, and to notice edits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from importlib.metadata import version
from pathlib import Path
from typing import Any

import whywins
from whywins.base.documents import digest
from whywins.base.errors import InputError
from whywins.base.notices import notice
from whywins.binpacking.domain import PACKING, SizeRanges
from whywins.problem.algorithm import Algorithm
from whywins.problem.domain import Domain
from whywins.problem.features import Features
from whywins.problem.problem import Problem
from whywins.problem.versioned import Identity, Uses
from whywins.user_code import trust
from whywins.user_code.finding import locate_code
from whywins.user_code.indicators import OwnIndicators
from whywins.user_code.irace import PROBLEM_NAME
from whywins.user_code.ledger import Ledger
from whywins.user_code.staleness import has_changed

_LIBRARIES = ("numpy", "numba", "scikit-learn", "causal-learn")


@dataclass(frozen=True)
class Origin:
    """The part of a result's provenance that only runs made here have."""

    algorithms: dict[str, Identity]
    runs: int
    seed: int
    collection: str | None = None
    problem: str = PACKING.name
    specs: dict[str, str] = field(default_factory=dict)  # for algorithms that go by another name
    own_indicators: dict[str, str] = field(default_factory=dict)  # their versions
    range_cuts: list[float] = field(default_factory=list)
    knobs: bool = True
    only: list[str] = field(default_factory=list)  # the indicators that it was limited to
    code: list[dict[str, Any]] = field(default_factory=list)  # the whereabouts of each piece of a user's code
    uses: Uses = field(default_factory=dict)
    instance_keys: list[str] = field(default_factory=list)
    instance_forms: list[str] = field(default_factory=list)  # where they were given as a list

    @classmethod
    def of(cls, provenance: Mapping[str, Any]) -> "Origin | None":
        """None for imported results."""
        if "algorithms" not in provenance:
            return None
        return cls(**{part.name: provenance[part.name] for part in fields(cls) if part.name in provenance})

    @property
    def problem_here(self) -> str:
        """The problem's name from the current folder. Its file may be where it was, rather than beside us."""
        file, _, attribute = self.problem.rpartition(":")
        if not file.endswith(".py") or Path(file).exists():
            return self.problem
        places = (Path(code["here"], file) for code in self.code if "here" in code)
        return next((f"{place}:{attribute}" for place in places if place.is_file()), self.problem)

    @staticmethod
    def is_same(now: Identity, then: Identity) -> bool:
        return digest(now) == digest(then)


def versions() -> dict[str, str]:
    return {"whywins": whywins.__version__} | {library: version(library) for library in _LIBRARIES}


def describe(domain: Domain, algorithms: Sequence[Algorithm], features: Features) -> dict[str, Any]:
    """The fields of an `Origin` that come from what was run. Call it after the runs, which show what the code uses."""
    codes = [*(code for algorithm in algorithms for code in algorithm.codes), *features.codes]
    codes += [] if isinstance(domain.definition, Problem) else [domain.definition]
    uses: Uses = {}
    for code in codes:
        uses[code.version] = uses.get(code.version, {}) | code.uses
    own = [source for source in features.sources if isinstance(source, OwnIndicators) and not source.method]
    return {
        "problem": domain.name,
        "algorithms": {algorithm.name: algorithm.identity for algorithm in algorithms},
        "specs": {algorithm.name: algorithm.spec for algorithm in algorithms if algorithm.spec != algorithm.name},
        "own_indicators": {source.name: source.code.version for source in own},
        "range_cuts": [cut for source in features.sources if isinstance(source, SizeRanges) for cut in source.cuts],
        "knobs": features.knobs is not None,
        "code": list({code.version: code.whereabouts() for code in codes}.values()),
        "uses": uses,
    }


def require_unchanged(origin: Origin) -> None:
    """Nothing is run to find out. Code that is not here to look at is taken to be as it was."""
    for then in origin.code:
        if then["name"] == PROBLEM_NAME:
            continue
        try:
            now = locate_code(then["name"]).location
        except InputError:
            changed = has_changed(then, origin.uses) if then.get("files") else None
        else:
            is_same = Ledger("", now.home, now.here).matches(origin.uses.get(then["version"], {}))
            changed = now.version != then["version"] or not is_same
        if changed:
            raise InputError(
                f"{then['name']} has changed since the model was made, or something that it uses has, so the model "
                "may not hold for it. Make the model again."
            )
        if changed is None:
            notice(f"{then['name']} is not here, so whether it has changed since the model was made cannot be checked.")


def require_trusted(origin: Origin) -> None:
    """Code that was never run from here is refused as that, rather than as changed."""
    for then in origin.code:
        try:
            found = locate_code(then["name"])
        except InputError:
            continue  # using it will say what is wrong
        if found.needs_trust and not trust.is_known(found.name, found.location):
            trust.require(found.name, found.location)

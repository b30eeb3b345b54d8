"""Every kind of algorithm by name: built in, a user's own, a saved selector, or derived in a store."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from whywins.api.access import StoreLike, opened, store_exists
from whywins.api.model_files import load_selector
from whywins.api.options import Indicators
from whywins.api.provenance import require_unchanged
from whywins.base.documents import digest, structured
from whywins.base.errors import InputError, unknown
from whywins.base.provenance import Provenance
from whywins.binpacking.domain import PACKING, SizeRanges
from whywins.binpacking.selection.per_bin import PER_BIN, PerBinPacker
from whywins.binpacking.solvers.catalogue import BUILT_IN, POOLS
from whywins.intervention.derived import DerivedRecord
from whywins.problem.algorithm import Algorithm, Renamed
from whywins.problem.domain import Domain
from whywins.problem.features import Features, IndicatorSource
from whywins.problem.settings import split_settings
from whywins.problem.spaces import Value
from whywins.selection.model import SelectorAlgorithm, SelectorModel
from whywins.user_code import trust
from whywins.user_code.finding import find_code, installed_solvers, locate_code, names_code, prefer_files
from whywins.user_code.host import Host
from whywins.user_code.indicators import OwnIndicators
from whywins.user_code.program import Program
from whywins.user_code.solver import OwnSolver

_MOST_NESTING = 20  # of selectors and derived algorithms; any deeper is a cycle


@dataclass(frozen=True)
class Named:
    """An algorithm as the user gave it, and the name that they want to see for it, if any."""

    spec: object
    name: str | None = None


def spread(algorithms: Sequence[object]) -> list[Named]:
    """Algorithms may be given one by one, as one list, or as a dict by name. A pool stands for its members."""
    given = algorithms[0] if len(algorithms) == 1 and isinstance(algorithms[0], list | tuple) else algorithms
    named = []
    for spec in given:
        if isinstance(spec, Mapping):
            named += [Named(algorithm, str(name)) for name, algorithm in spec.items()]
        elif isinstance(spec, str) and spec in POOLS:
            named += map(Named, POOLS[spec])
        else:
            named.append(Named(spec))
    return named


def vouch_for(specs: Sequence[object]) -> None:
    """Code that the user has asked for is trusted, and with it a problem that lives in the same files."""
    for code in filter(None, map(_code_in, specs)):
        with suppress(InputError):  # resolving it will say what is wrong
            found = locate_code(code, tuple(BUILT_IN))
            if found.needs_trust:
                trust.remember(found.name, found.location)
            if isinstance(code, str):
                prefer_files(found.location)


def _code_in(spec: object) -> object:
    """The name or the object of a user's code, without its settings. None for any other algorithm."""
    if isinstance(spec, str):
        name = split_settings(spec.strip())[0]
        return name if names_code(name) else None
    if isinstance(spec, partial):
        return spec.func
    return spec if callable(spec) else None


@dataclass(frozen=True)
class Catalogue:
    store: StoreLike
    domain: Domain = PACKING

    def resolve_all(self, specs: Sequence[Named], time_limit: float | None = None) -> list[Algorithm]:
        algorithms = []
        for named in specs:
            algorithm = self.resolve(named.spec)
            if time_limit is not None:
                algorithm = algorithm.with_time_limit(time_limit)
            algorithms.append(algorithm if named.name is None else Renamed(named.name, algorithm))
        return algorithms

    def resolve(self, spec: object, from_file: bool = False, depth: int = 0) -> Algorithm:
        """`from_file` says that the name was read from a saved file, not typed by the user."""
        if depth > _MOST_NESTING:
            raise InputError(f"{spec} is defined in terms of itself. Save it again under a new name.")
        if isinstance(spec, Algorithm):
            return spec
        if isinstance(spec, SelectorModel):
            return self._selector(f"{spec.selector} selector", spec, depth)
        if not isinstance(spec, str | os.PathLike):
            return self._from_object(spec)
        text = os.fspath(spec).strip()
        if text.lower().endswith(".json"):
            return self._selector(text, load_selector(text), depth)
        name, settings = split_settings(text)
        return self._by_name(name, from_file, depth).configured(**settings)

    def features(
        self, indicators: Indicators = (), range_cuts: Sequence[float] = (), from_file: bool = False
    ) -> Features:
        sources: list[IndicatorSource] = []
        for spec in indicators:
            if isinstance(spec, str) and not from_file and not names_code(spec):
                raise InputError(f"{spec!r} does not name a function. Write module:function or file.py:function.")
            sources.append(OwnIndicators(*find_code(spec, Host.load_indicators, from_file)))
        if range_cuts:
            sources.append(SizeRanges(range_cuts))
        return self.domain.features(sources)

    def saved_features(self, provenance: Provenance) -> Features:
        features = self.features(list(provenance.own_indicators), provenance.range_cuts, from_file=True)
        return Features(features.sources, features.knobs if provenance.knobs else None, only=provenance.only)

    def saved_algorithms(self, provenance: Provenance, depth: int = 0) -> list[Algorithm]:
        """The caller has checked that their code is unchanged."""
        algorithms = []
        for name, identity in provenance.algorithms.items():
            algorithm = self.resolve(provenance.specs.get(name, name), from_file=True, depth=depth + 1)
            if digest(algorithm.identity) != digest(json.loads(algorithm.brought_up_to_date(json.dumps(identity)))):
                raise InputError(
                    f"{name} has changed since the model was made, so the model may not hold for it. "
                    "Make the model again."
                )
            algorithms.append(algorithm if algorithm.name == name else Renamed(name, algorithm))
        return algorithms

    def _by_name(self, name: str, from_file: bool, depth: int) -> Algorithm:
        built_in = BUILT_IN if self.domain is PACKING else {}
        if name.lower() in built_in:
            return built_in[name.lower()]
        definitions = {}
        if store_exists(self.store):
            with opened(self.store) as source:
                definitions = source.definitions()
        if name in definitions:
            return self._derived(name, definitions[name], depth)
        if name.lower() in BUILT_IN:
            raise InputError(
                f"{name} packs bins, and these instances are of {self.domain.name}. Name a solver for that."
            )
        if name.partition(":")[0] in BUILT_IN:
            raise InputError(f"{name}: a parameter is set as in ta-multi:cooling=0.9.")
        if not from_file and not names_code(name):
            known = [*built_in, *installed_solvers(), *definitions]
            raise unknown("algorithm", name, known, "Your own is named as module:function or file.py:function.")
        return OwnSolver(*find_code(name, Host.load_solver, from_file), self.domain)

    def _derived(self, name: str, saved: dict[str, Any], depth: int) -> Algorithm:
        definition = structured(saved, DerivedRecord)
        self._require_own_problem(definition.problem, f"{name} was derived")
        features = self.features(definition.indicators, definition.range_cuts, from_file=True)
        return definition.algorithm(name, partial(self.resolve, from_file=True, depth=depth + 1), features)

    def _require_own_problem(self, problem: str, made: str) -> None:
        """Users' problems cannot be told apart by name, since a name is a path from wherever it was given."""
        if (problem == PACKING.name) != (self.domain is PACKING):
            raise InputError(f"{made} for {problem}, and these instances are of {self.domain.name}.")

    def _from_object(self, code: object) -> Algorithm:
        """A partial that only sets parameters is the same solver with those settings."""
        if isinstance(code, partial) and not code.args and all(isinstance(v, Value) for v in code.keywords.values()):
            with suppress(InputError):
                return self._from_object(code.func).configured(**code.keywords)
        solver = Program(code) if isinstance(code, list | tuple) else code
        return OwnSolver(*find_code(solver, Host.load_solver, taken=tuple(BUILT_IN)), self.domain)

    def _selector(self, name: str, model: SelectorModel, depth: int) -> Algorithm:
        provenance = model.provenance
        if not provenance.runnable:
            raise InputError(f"{name} was trained on imported results, so it cannot be run. Use it with `predict`.")
        self._require_own_problem(provenance.problem, f"{name} was trained")
        if model.selector == PER_BIN:
            return PerBinPacker(name, model)
        require_unchanged(provenance)
        return SelectorAlgorithm(name, model, self.saved_algorithms(provenance, depth), self.saved_features(provenance))

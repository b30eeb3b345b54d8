"""The settings that a redesign may try, and where each lies for the surrogate."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from whywins.base.errors import InputError, unknown
from whywins.problem.algorithm import Algorithm, Renamed
from whywins.problem.spaces import Range, Space, Value, active_settings, are_numbers
from whywins.store.versions import identity_text

Settings = Mapping[str, Value]
_OUTSIDE = 0.5  # how far beyond its range a parent's own value may be placed
_STEPS = (0.05, 0.12, 0.3)  # the sizes of a move in a range, as shares of its width


@dataclass(frozen=True, eq=False)
class Candidate:
    settings: Settings  # of every parameter that may change
    algorithm: Algorithm


def free_parameters(parent: Algorithm, keep: Sequence[str], free: Sequence[str]) -> list[str]:
    """Those that the parent declares, less those that it or the user keeps."""
    if not parent.design:
        raise InputError(
            f"{parent.name} declares no `parameters`, so there is nothing to redesign. Declare some, name the other "
            "algorithm with --parent, or combine the two with --mode switch."
        )
    for name in keep:
        if name not in parent.parameters:
            raise unknown(f"parameter of {parent.name} named", name, parent.design)
    for name in free:
        if name not in parent.design:
            raise unknown("parameter with declared values named", name, parent.design)
        if name in keep:
            raise InputError(f"{name} is named by both --keep and --free. Name it once.")
    names = [name for name in parent.design if name in free or name not in (*keep, *parent.kept)]
    if not names:
        raise InputError(f"Every parameter of {parent.name} is kept. Keep fewer, or use --mode switch.")
    return names


class Restricted(Renamed):
    """An algorithm that offers only some of its parameters to experiments."""

    def __init__(self, algorithm: Algorithm, names: Sequence[str]) -> None:
        super().__init__(algorithm.name, algorithm)
        self.names = names

    @property
    def design(self) -> Mapping[str, Space]:
        return {name: self.algorithm.design[name] for name in self.names}


class SearchSpace:
    def __init__(self, parent: Algorithm, names: Sequence[str]) -> None:
        self.spaces = {name: parent.design[name] for name in names}
        self.parent = Candidate({name: parent.parameters[name] for name in names}, parent)
        self._coordinates = {name: cache(partial(_coordinates, space)) for name, space in self.spaces.items()}
        self._known = {identity_text(parent): self.parent}

    def candidate(self, changes: Settings) -> Candidate | None:
        """The same object for the same algorithm. None if the settings do not go together."""
        parent = self.parent.algorithm
        settings = {name: changes.get(name, own) for name, own in self.parent.settings.items()}
        active = active_settings(parent.parameters | settings, parent.design)
        settings = {name: active.get(name, own) for name, own in self.parent.settings.items()}
        if (algorithm := parent.variant(settings)) is None:
            return None
        return self._known.setdefault(identity_text(algorithm), Candidate(settings, algorithm))

    def changed(self, settings: Settings) -> list[str]:
        return [name for name, own in self.parent.settings.items() if settings[name] != own]

    def drawn(self, rng: np.random.Generator) -> Settings:
        return {name: space.at(rng.random()) for name, space in self.spaces.items()}

    def near(self, settings: Settings, chances: np.ndarray, rng: np.random.Generator) -> Settings:
        """Each parameter moves with its chance, and at least one does."""
        moves = rng.random(len(chances)) < chances
        moves[rng.integers(len(moves))] |= not moves.any()
        step = _STEPS[rng.integers(len(_STEPS))]
        moved = dict(settings)
        for (name, space), is_moved in zip(self.spaces.items(), moves.tolist(), strict=True):
            if is_moved and isinstance(space, Range):
                moved[name] = space.at(min(max(_place(space, settings[name]) + rng.normal(0, step), 0.0), 1.0))
            elif is_moved:
                moved[name] = space.at(rng.random())
        return moved

    def blend(self, candidates: Sequence[Candidate], weights: Sequence[float]) -> Candidate | None:
        """Each range at its weighted mean and each choice at its heaviest level, among those that use it."""
        parent = self.parent.algorithm
        in_use = [active_settings({**parent.parameters, **one.settings}, parent.design) for one in candidates]
        blended: dict[str, Value] = {}
        for name, space in self.spaces.items():
            votes: dict[Value, float] = defaultdict(float)
            for settings, weight in zip(in_use, weights, strict=True):
                if name in settings and weight:
                    votes[settings[name]] += weight
            if isinstance(space, Range) and len(votes) > 1:
                place = np.average([_place(space, value) for value in votes], weights=list(votes.values()))
                blended[name] = space.at(float(np.clip(place, 0, 1)))
            elif votes:
                blended[name] = max(votes, key=votes.__getitem__)
        return self.candidate(blended)

    def points(self, settings: Sequence[Settings]) -> np.ndarray:
        """A row of coordinates for each, mostly between 0 and 1."""
        columns = []
        for name, coordinates_of in self._coordinates.items():
            columns.append(np.array([coordinates_of(row[name]) for row in settings]))
        return np.hstack(columns)

    def by_parameter(self, by_coordinate: np.ndarray) -> np.ndarray:
        """The largest entry among each parameter's coordinates."""
        widths = [len(_coordinates(space, space.levels[0])) for space in self.spaces.values()]
        return np.maximum.reduceat(by_coordinate, np.cumsum(widths) - widths)


def _coordinates(space: Space, value: Value) -> list[float]:
    if isinstance(space, Range):
        return [_place(space, value)]
    if are_numbers(space.levels):
        levels = sorted(map(float, space.levels))
        is_number = isinstance(value, int | float)
        return [float(np.interp(float(value), levels, np.linspace(0, 1, len(levels)))) if is_number else -_OUTSIDE]
    return [float(value == level) for level in space.levels]


def _place(space: Range, value: Value) -> float:
    """Nearly the inverse of `Range.at`."""
    if not isinstance(value, int | float) or (space.log and value <= 0):
        return -_OUTSIDE
    scale = math.log if space.log else float
    width = scale(space.high) - scale(space.low)
    place = (scale(value) - scale(space.low)) / width if width else 0.0
    return min(max(place, -_OUTSIDE), 1 + _OUTSIDE)

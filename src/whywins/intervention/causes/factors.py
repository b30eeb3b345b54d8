"""The knobs and edits of an experiment, each with the values that it is drawn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.stats import chi2_contingency

from whywins.intervention.claims import EDIT, KNOB
from whywins.problem.domain import Domain
from whywins.problem.instance import ProblemInstance
from whywins.problem.spaces import Range, Space, Value, active_settings, are_numbers
from whywins.results.statistics import rank_shares

_EDIT_VALUES = 840  # spread over an edit's range; every number of words up to eight divides it
_DEGREE = 20  # of the polynomials that bound an effect: any shape on 21 values, or about six waves over a range
_PLANNED_DEGREE = 3
_DEPENDENCE_ALPHA = 0.001


@dataclass(frozen=True, eq=False)
class Factor:
    """A setting is a place in `values`, all of which are equally likely."""

    name: str
    kind: str
    space: Space
    values: Sequence[Value]  # in order, with repeats

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def is_numeric(self) -> bool:
        return all(isinstance(value, int | float) and not isinstance(value, bool) for value in self.values)

    @property
    def is_range(self) -> bool:
        """Whether the values between those that were drawn could be set too."""
        return isinstance(self.space, Range)

    @property
    def is_log(self) -> bool:
        return isinstance(self.space, Range) and self.space.log

    @cached_property
    def levels(self) -> np.ndarray:
        """For each place, the number of its distinct value."""
        numbers = {value: number for number, value in enumerate(dict.fromkeys(self.values))}
        return np.array([numbers[value] for value in self.values])

    @cached_property
    def codes(self) -> np.ndarray:
        """For each place, the columns that a regression sees: a rank from 0 to 1, or a flag for each word."""
        if self.is_numeric or self.levels.max() == 1:
            return rank_shares(self.levels)[:, None]
        return np.eye(self.levels.max() + 1)[self.levels] / 2

    @cached_property
    def contrasts(self) -> np.ndarray:
        """For each place, orthonormal polynomials of its rank, or contrasts among the words."""
        if self.is_numeric:
            basis = np.polynomial.legendre.legvander(2 * self.codes[:, 0] - 1, min(_DEGREE, self.levels.max()))
        else:
            basis = np.column_stack([np.ones(len(self)), np.eye(self.levels.max() + 1)[self.levels, 1:]])
        return np.linalg.qr(basis)[0][:, 1:] * np.sqrt(len(self))

    @property
    def planned_contrasts(self) -> np.ndarray:
        """The few that most effects show in."""
        return self.contrasts[:, :_PLANNED_DEGREE] if self.is_numeric else self.contrasts

    def spread(self, rows: int, draws: int, rng: np.random.Generator) -> np.ndarray:
        """Places by row and draw. Each row's draws cover the values evenly, in a random order."""
        strata = rng.permuted(np.tile(np.arange(draws), (rows, 1)), axis=1)
        return ((strata + rng.random((rows, draws))) * len(self) / draws).astype(int)


def knobs_of(domain: Domain, instances: Sequence[ProblemInstance]) -> list[Factor]:
    """The knobs in which these instances differ, with the values that they have."""
    factors = []
    for name, space in domain.knobs.items():
        values = [instance.knobs[name] for instance in instances if name in instance.knobs]
        if len(set(values)) > 1:
            in_order = sorted(values) if are_numbers(values) else sorted(values, key=str)
            factors.append(Factor(name, KNOB, space, in_order))
    return factors


def edits_of(domain: Domain) -> list[Factor]:
    places = ((np.arange(_EDIT_VALUES) + 0.5) / _EDIT_VALUES).tolist()
    factors = []
    for name, space in domain.edits.items():
        values: list[Value] = [space.at(place) for place in places]
        if len(set(values)) > 1:
            factors.append(Factor(name, EDIT, space, sorted(values) if are_numbers(values) else values))
    return factors


def spread_places(factors: Sequence[Factor], count: int, rng: np.random.Generator) -> np.ndarray:
    """A Latin hypercube: so many rows of places, in which each factor covers its values evenly."""
    return np.column_stack([factor.spread(1, count, rng)[0] for factor in factors])


def settings_at(
    factors: Sequence[Factor], places: np.ndarray, spaces: Mapping[str, Space], fixed: Mapping[str, Value]
) -> dict[str, Value]:
    """The values of those factors that are in `spaces`, beside the `fixed` ones, wherever their conditions hold."""
    drawn = {factor.name: factor.values[place] for factor, place in zip(factors, places.tolist(), strict=True)}
    settings = {**fixed, **drawn}
    return active_settings({name: settings[name] for name in spaces if name in settings}, spaces)


def places_of(factors: Sequence[Factor], instances: Sequence[ProblemInstance], rng: np.random.Generator) -> np.ndarray:
    """Each instance's own settings. Where it has none, as for a knob whose condition fails, any place is as true."""
    columns = []
    for factor in factors:
        own = {value: place for place, value in enumerate(factor.values)} if factor.kind == KNOB else {}
        drawn = rng.integers(len(factor), size=len(instances)).tolist()
        columns.append(
            [
                own[instance.knobs[factor.name]] if own and factor.name in instance.knobs else place
                for instance, place in zip(instances, drawn, strict=True)
            ]
        )
    return np.array(columns).T


def are_independent(factors: Sequence[Factor], places: np.ndarray) -> bool:
    """Knobs are not, for example, in a collection that was generated in parts with other ranges."""
    thirds = []
    for factor, column in zip(factors, places.T, strict=True):
        classes = (3 * factor.codes[column, 0]).astype(int) if factor.is_numeric else factor.levels[column]
        thirds.append(np.unique(classes, return_inverse=True)[1])
    pairs = list(combinations(thirds, 2))
    for first, second in pairs:
        counts = np.zeros((first.max() + 1, second.max() + 1))
        np.add.at(counts, (first, second), 1)
        if chi2_contingency(counts).pvalue < _DEPENDENCE_ALPHA / len(pairs):
            return False
    return True

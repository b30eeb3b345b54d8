"""The one role of each column."""

from collections.abc import Iterable
from enum import StrEnum

from whywins.base.errors import InputError


class Role(StrEnum):
    IDENTIFIER = "identifier"
    ALGORITHM = "algorithm"
    RUN = "run"
    PROGRESS = "progress"
    MEASURE = "measure"
    TIME = "time"
    STATUS = "status"
    FAMILY = "family"
    GROUP = "group"
    FILTER = "filter"
    FEATURE = "feature"
    BEHAVIOUR = "behaviour"
    OUTCOME = "outcome"  # known only after a run, and not used
    SETTING = "setting"  # the same for all the runs of an algorithm, and not used
    LABEL = "label"  # row numbers, remarks and free text, not used
    IGNORED = "ignored"


class Roles:
    """Columns, each of which is given a role once."""

    def __init__(self, headings: Iterable[str]) -> None:
        self._headings = list(headings)
        self._given: dict[str, Role] = {}

    def give(self, role: Role, headings: Iterable[str]) -> None:
        for heading in headings:
            if (earlier := self._given.setdefault(heading, role)) != role:
                raise InputError(f"{heading!r} cannot be both {earlier} and {role}. Name it in one option only.")

    def __getitem__(self, role: Role) -> list[str]:
        return [heading for heading, given in self._given.items() if given == role]

    def one(self, role: Role) -> str | None:
        return next(iter(self[role]), None)

    @property
    def free(self) -> list[str]:
        return [heading for heading in self._headings if heading not in self._given]

    def by_heading(self) -> dict[str, str]:
        """Every column's role, in the table's order."""
        return {heading: self._given[heading].value for heading in self._headings}

"""The one role of each column, and those that the options give."""

from collections.abc import Container, Iterable
from enum import StrEnum

from whywins.base.errors import InputError
from whywins.results.readers import headings
from whywins.results.readers.options import TableOptions
from whywins.results.readers.sources import named_columns, split_names
from whywins.tabular.headers import heading_key
from whywins.tabular.sheet import Sheet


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
        self.is_wide = False  # whether the file has a column for each algorithm

    def among(self, headings: Iterable[str], but: Container[str]) -> "Roles":
        """The roles given so far, for a table of other columns."""
        roles = Roles(headings)
        roles._given = {name: role for name, role in self._given.items() if name in roles._headings and name not in but}
        return roles

    def give(self, role: Role, headings: Iterable[str]) -> None:
        for heading in headings:
            if (earlier := self._given.setdefault(heading, role)) != role:
                raise InputError(f"{heading!r} cannot be both {earlier} and {role}. Name it in one option only.")

    def __getitem__(self, role: Role) -> list[str]:
        return [heading for heading, given in self._given.items() if given == role]

    @property
    def free(self) -> list[str]:
        return [heading for heading in self._headings if heading not in self._given]

    def by_heading(self) -> dict[str, str]:
        """Every column's role, in the table's order."""
        return {heading: self._given[heading].value for heading in self._headings}


def stated_roles(sheet: Sheet, options: TableOptions) -> Roles:
    """The status is left for the long table, and so is a measure that is only a name."""
    roles = Roles(sheet.columns)
    roles.give(Role.IDENTIFIER, named_columns(sheet, options["instance_column"]))
    roles.give(Role.ALGORITHM, named_columns(sheet, options["algorithm_column"]))
    roles.give(Role.RUN, named_columns(sheet, options["run_column"]))
    roles.give(Role.PROGRESS, named_columns(sheet, options["progress"]))
    if options["measure"] and sheet.has(options["measure"]):
        roles.give(Role.MEASURE, [sheet.column(options["measure"])])
    if options["time"] and options["time"] != options["measure"]:
        roles.give(Role.TIME, [sheet.column(options["time"])])
    give_shared_roles(sheet, roles, options)
    return roles


def give_shared_roles(sheet: Sheet, roles: Roles, options: TableOptions) -> None:
    """The roles whose columns may be in the results or in the file of features."""
    lists = {
        Role.BEHAVIOUR: options["behaviour"],
        Role.FEATURE: options["feature_columns"],
        Role.IGNORED: options["ignore"],
    }
    for role, names in lists.items():
        roles.give(role, [sheet.column(name) for name in split_names(names, list(sheet.columns)) if sheet.has(name)])
    # A group may also be a part of the identifier, or the family.
    group = [sheet.column(options["group"])] if options["group"] and sheet.has(options["group"]) else []
    if not headings.headed(group, (*headings.INSTANCE, *headings.DIMENSION, "domain", "family")):
        roles.give(Role.GROUP, [name for name in group if name in roles.free])
    roles.give(Role.FAMILY, [name for name in roles.free if heading_key(name) == "family"][:1])
    for role in (Role.GROUP, Role.FAMILY):  # a column headed `group` is the family where another is named as the group
        if not roles[role]:
            roles.give(role, [name for name in roles.free if heading_key(name) == "group"][:1])

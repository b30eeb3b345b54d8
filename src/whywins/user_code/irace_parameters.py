"""irace's file of parameters, and its file of configurations."""

import itertools
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import numpy as np

from whywins.base.errors import InputError, listing, located, unknown
from whywins.problem.conditions import IN_R, holds, names_in
from whywins.problem.r_expressions import evaluate, variable_name, variables_in
from whywins.problem.spaces import Choice, Range, Space, Value, active_settings, default_value

_LINE = re.compile(
    r"""(?P<name>[\w.]+)\s+"(?P<switch>[^"]*)"\s+(?P<kind>[co]|[ir](?P<log>\s*,\s*log)?)\s*"""
    r"""\((?P<domain>(?:"[^"]*"|[^"|])+)\)\s*(?:\|(?P<when>.+))?"""
)
_COMMENT = re.compile(r"""("[^"]*"|'[^']*')|#.*""")
_CHOICE = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^,]+))""")
_DIGITS = 4  # irace's default
_MOST_DIGITS = 15
_MOST_DRAWS = 1000


@dataclass(frozen=True)
class _Decimals(Range):
    """Real numbers, to as many decimal places as irace would give a runner."""

    digits: int = _DIGITS

    def at(self, place: float) -> float:
        value = self.low * (self.high / self.low) ** place if self.log else self.low + (self.high - self.low) * place
        return round(value, self.digits)


@dataclass(frozen=True)
class _Declaration:
    name: str
    switch: str
    kind: str
    log: bool
    domain: list[str]  # the choices, or the two ends as expressions
    when: str | None

    @property
    def bounded_by(self) -> list[str]:
        return [] if self.kind in "co" else sorted(set().union(*map(variables_in, self.domain)))

    @property
    def depends_on(self) -> set[str]:
        return {*self.bounded_by, *variables_in(self.when or "TRUE")}


class Parameters:
    """A range that depends on other parameters is as wide as it can become, and what lies beyond is forbidden."""

    def __init__(self, text: str) -> None:
        self._declared: dict[str, _Declaration] = {}
        self._digits = _DIGITS
        self.forbidden: list[str] = []
        section = ""
        for number, line in _lines(text):
            with located(f"line {number}"):
                if line in ("[forbidden]", "[global]"):
                    section = line
                else:
                    self._read_line(line, section)
        if not self._declared:
            raise InputError("it declares no parameter.")
        spaces: dict[str, Space] = {}
        self._order = self._dependency_order()
        for name in self._order:
            with located(name):
                spaces[name] = self._space(self._declared[name], spaces)
            self.forbidden += _limits(self._declared[name])
        self.spaces = {name: spaces[name] for name in self._declared}

    @property
    def spelling(self) -> dict[str, object]:
        """All that decides how a setting is written."""
        return {
            name: [place, self._declared[name].switch, getattr(space, "digits", None)]
            for place, (name, space) in enumerate(self.spaces.items())
        }

    def switches(self, settings: Mapping[str, Value]) -> str:
        active = active_settings(settings, self.spaces)
        names = [name for name in self._declared if name in active]
        return " ".join(self._declared[name].switch + _spelled(active[name], self.spaces[name]) for name in names)

    def defaults(self, configurations: str = "") -> dict[str, Value]:
        """The first allowed configuration, filled up with first choices and the middles of ranges."""
        candidates = [self._completed(given) for given in self._configurations(configurations)] or [self._completed({})]
        for settings in candidates:
            if not self._broken(settings):
                return settings
        settings = candidates[0]
        rng = np.random.default_rng(0)
        for _ in range(_MOST_DRAWS):
            if not (broken := self._broken(settings)):
                return settings
            name = str(rng.choice(sorted(names_in(broken[0]))))
            settings[name] = self.spaces[name].at(rng.random())
        raise InputError("Every setting that was tried is forbidden. Give an allowed one in a configurationsFile.")

    def _read_line(self, line: str, section: str) -> None:
        if section == "[forbidden]":
            if not variables_in(line):
                raise InputError(f"`{line}` names no parameter.")
            self.forbidden.append(IN_R + line)
        elif section == "[global]":
            match = re.fullmatch(r"digits\s*=\s*(\d+)", line)
            if not match or not 1 <= int(match[1]) <= _MOST_DIGITS:
                raise InputError(f"`{line}` is not read. [global] holds only digits, from 1 to {_MOST_DIGITS}.")
            self._digits = int(match[1])
        else:
            declaration = _declaration(line)
            if declaration.name in self._declared:
                raise InputError(f"{declaration.name} is declared twice. Rename one.")
            self._declared[declaration.name] = declaration

    def _dependency_order(self) -> list[str]:
        needs = {name: declaration.depends_on for name, declaration in self._declared.items()}
        named = set().union(*needs.values(), *map(names_in, self.forbidden))
        if strangers := named - set(needs):
            raise unknown("parameter", min(strangers), needs, "Text in a condition needs quotes.")
        try:
            return list(TopologicalSorter(needs).static_order())
        except CycleError as cycle:
            raise InputError(f"{listing(cycle.args[1][1:])} depend on themselves. Break the circle.") from None

    def _space(self, declared: _Declaration, earlier: Mapping[str, Space]) -> Space:
        others = declared.bounded_by
        conditions = [declared.when] if declared.when else []
        conditions += [f"!is.na(`{other}`)" for other in others]  # without its ends, it is inactive too
        when = IN_R + " & ".join(f"({condition})" for condition in conditions) if conditions else None
        if declared.kind in "co":
            return Choice(declared.domain, when)
        ranges = [space for other in others if isinstance(space := earlier[other], Range)]
        if len(ranges) < len(others):
            raise InputError("its range may depend only on parameters of type i or r.")
        corners = itertools.product(*((space.low, space.high) for space in ranges))
        lows, highs = zip(*(_ends(declared, dict(zip(others, corner, strict=True))) for corner in corners), strict=True)
        return self._range(declared, min(lows), max(highs), when)

    def _range(self, declared: _Declaration, low: float, high: float, when: str | None = None) -> Range:
        if declared.kind == "i":
            return Range(int(low), int(high), declared.log, when)
        digits = self._digits
        if not declared.bounded_by:  # irace asks for enough digits to write both ends
            digits = max(digits, *(len(_decimal(end).partition(".")[2]) for end in (low, high)))
        return _Decimals(float(low), float(high), declared.log, when, digits=digits)

    def _completed(self, given: Mapping[str, Value]) -> dict[str, Value]:
        settings: dict[str, Value] = {}
        for name in self._order:
            space = self.spaces[name]
            if isinstance(space, Range):
                low, high = _ends(self._declared[name], settings)
                space = self._range(self._declared[name], low, high) if low <= high else space
            settings[name] = given.get(name, default_value(space))
        return settings

    def _broken(self, settings: Mapping[str, Value]) -> list[str]:
        active = active_settings(settings, self.spaces)
        return [condition for condition in self.forbidden if holds(condition, active)]

    def _configurations(self, text: str) -> Iterator[dict[str, Value]]:
        """A header of names, and a row for each configuration, which may start with a label."""
        names: list[str] = []
        for number, line in _lines(text):
            with located(f"line {number}"):
                try:
                    cells = shlex.split(line)
                    if not names:
                        names = list(map(variable_name, cells))
                    elif len(cells) - len(names) in (0, 1):
                        pairs = zip(names, cells[-len(names) :], strict=True)
                        yield {name: self._setting(name, cell) for name, cell in pairs if cell not in ("NA", "<NA>")}
                    else:
                        raise ValueError(f"it has {len(cells)} values for {len(names)} parameters")
                except (ValueError, OverflowError) as error:
                    raise InputError(f"{str(error).rstrip('.')}. Correct it.") from None

    def _setting(self, name: str, cell: str) -> Value:
        if name not in self.spaces:
            raise unknown("parameter", name, self.spaces)
        space = self.spaces[name]
        if isinstance(space, _Decimals):
            return round(float(cell), space.digits)
        if isinstance(space, Range) and float(cell).is_integer():
            return int(float(cell))
        if cell not in space.levels:
            raise InputError(f"{name} cannot be {cell}")
        return cell


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.splitlines(), 1):
        if content := _COMMENT.sub(r"\1", line).strip():
            yield number, content


def _declaration(line: str) -> _Declaration:
    if not (match := _LINE.fullmatch(line)):
        raise InputError(f'{line!r} is not of the form: name "switch" type (domain) | condition.')
    kind = match["kind"][0]
    if kind in "co":
        domain = [double or single or bare.strip() for double, single, bare in _CHOICE.findall(match["domain"].strip())]
    else:
        domain = _written_ends(match["domain"])
    when = match["when"] and match["when"].strip()
    declaration = _Declaration(variable_name(match["name"]), match["switch"], kind, bool(match["log"]), domain, when)
    variables_in(when or "TRUE")  # here, where an error can name the line
    return declaration


def _written_ends(domain: str) -> list[str]:
    """Each is an expression, in quotes or not, which may hold commas of its own."""
    for comma in re.finditer(",", domain):
        ends = [domain[: comma.start()], domain[comma.end() :]]
        if ends[0].count("(") == ends[0].count(")"):
            return [end.strip().strip("\"'") for end in ends]
    raise InputError(f"({domain}) is no range. Give two ends, with a comma between them.")


def _ends(declared: _Declaration, settings: Mapping[str, Value]) -> list[float]:
    ends = [evaluate(end, settings) for end in declared.domain]
    if not all(isinstance(end, int | float) and np.isfinite(end) for end in ends):
        raise InputError("each end of its range must be a finite number.")
    if declared.kind == "i" and not declared.bounded_by and any(end % 1 for end in ends):
        raise InputError("the ends of a range of type i must be whole numbers.")
    return ends


def _limits(declared: _Declaration) -> list[str]:
    """What a range forbids, where an end of it depends on other parameters."""
    if not declared.bounded_by:
        return []
    ends = zip("<>", declared.domain, strict=True)
    cut = "trunc" if declared.kind == "i" else ""
    return [f"{IN_R}`{declared.name}` {sign} {cut}({end})" for sign, end in ends if variables_in(end)]


def _spelled(value: Value, space: Space) -> str:
    return _decimal(round(float(value), space.digits)) if isinstance(space, _Decimals) else str(value)


def _decimal(number: float) -> str:
    """Never with an exponent, and never -0."""
    return np.format_float_positional(number + 0.0, precision=_MOST_DIGITS, fractional=False, trim="-")

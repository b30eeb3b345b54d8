"""The part of R in which irace's conditions, ranges and scenarios are written. It is read, never executed.

As in R, every value is a vector, a missing one (None here) spreads through what is computed from it,
and a number that meets text becomes text.
"""

import keyword
import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from whywins.base.errors import InputError
from whywins.base.rounding import significant

Vector = list[Any]
_TOKEN = re.compile(
    r"""(?P<blank>[^\S\n]+|\#.*)
      | (?P<text>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')
      | (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?L?)
      | (?P<name>(?:[^\W\d]|\.)[\w.]*|`[^`]+`)
      | (?P<sign>%[^%\s]*%|<-|[<>=!]=|&&|\|\||\*\*|[\s\S])""",
    re.VERBOSE,
)
_CONSTANTS: dict[str, Vector] = {"TRUE": [True], "FALSE": [False], "NA": [None], "Inf": [math.inf], "NULL": []}
# From the loosest to the tightest.
_LEVELS = ("| ||", "& &&", "!", "== != < <= > >=", "+ -", "* /", "%in% %% %/%", ":", "negative", "^ **")
_BINDING = {sign: level for level, signs in enumerate(_LEVELS, 1) for sign in signs.split()}
_PREFIXES = {"!": _BINDING.pop("!"), **dict.fromkeys("+-", _BINDING.pop("negative"))}
_LONGEST_SEQUENCE = 100_000
_TAKEN_NAMES = ("seed", "instance", "report", "time_limit")


@dataclass(frozen=True)
class Token:
    kind: str
    text: str


@dataclass(frozen=True)
class _Call:
    function: str
    arguments: list["_Node"]


_Node = _Call | str | Vector  # a str is a variable


def evaluate(expression: str, variables: Mapping[str, object]) -> Any:
    """Its one value. A variable that is not given is missing."""
    try:
        values = _value(_parsed(expression), variables)
    except (TypeError, ValueError, ArithmeticError) as error:
        raise InputError(f"`{expression}` cannot be worked out: {error}.") from None
    if len(values) > 1:
        raise InputError(f"`{expression}` has several values, and one is due. To test for any of several, use %in%.")
    return values[0] if values else None


def is_true(expression: str, variables: Mapping[str, object]) -> bool:
    return evaluate(expression, variables) is True


def variables_in(expression: str) -> set[str]:
    try:
        return set(_variables(_parsed(expression)))
    except ValueError as error:
        raise InputError(f"`{expression}` cannot be read: {error}.") from None


def variable_name(name: str) -> str:
    """R's name for a variable as one that a solver may take."""
    plain = name.strip("`").replace(".", "_")
    return f"{plain}_" if keyword.iskeyword(plain) or plain in _TAKEN_NAMES else plain


def tokens(code: str) -> list[Token]:
    return [Token(str(match.lastgroup), match[0]) for match in _TOKEN.finditer(code) if match.lastgroup != "blank"]


@cache
def _parsed(expression: str) -> _Node:
    ahead = [Token("end", "the end"), *reversed(tokens(expression))]
    node = _expression(ahead, 0)
    _expect(ahead, "the end")
    return node


def _expression(ahead: list[Token], floor: int) -> _Node:
    """By precedence climbing. The next token is the last of `ahead`."""
    node = _operand(ahead)
    while (binding := _BINDING.get(ahead[-1].text, 0)) > floor:
        sign = ahead.pop().text
        groups_rightwards = binding == _BINDING["^"]
        node = _Call(sign, [node, _expression(ahead, binding - groups_rightwards)])
    return node


def _operand(ahead: list[Token]) -> _Node:
    token = ahead.pop()
    if token.kind == "number":
        return [float(token.text.removesuffix("L"))]
    if token.kind == "text":
        return [re.sub(r"""\\([\\"'])""", r"\1", token.text[1:-1])]
    if token.text in _CONSTANTS:
        return _CONSTANTS[token.text]
    if token.kind == "name":
        return _call(token.text, ahead) if ahead[-1].text == "(" else variable_name(token.text)
    if token.text in _PREFIXES:
        operand = _expression(ahead, _PREFIXES[token.text])
        return _Call("!", [operand]) if token.text == "!" else _Call(token.text, [[0.0], operand])
    if token.text != "(":
        raise ValueError(f"a value is due before {token.text}")
    node = _expression(ahead, 0)
    _expect(ahead, ")")
    return node


def _call(function: str, ahead: list[Token]) -> _Call:
    if function not in _FUNCTIONS:
        raise ValueError(f"{function}() is not implemented")
    _expect(ahead, "(")
    arguments: list[_Node] = []
    while ahead[-1].text != ")":
        if arguments:
            _expect(ahead, ",")
        arguments.append(_expression(ahead, 0))
    _expect(ahead, ")")
    return _Call(function, arguments)


def _expect(ahead: list[Token], text: str) -> None:
    if (found := ahead.pop().text) != text:
        raise ValueError(f"it has {found} where {text} is due")


def _variables(node: _Node) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, _Call):
        for argument in node.arguments:
            yield from _variables(argument)


def _value(node: _Node, variables: Mapping[str, object]) -> Vector:
    if isinstance(node, _Call):
        return _FUNCTIONS[node.function](*(_value(argument, variables) for argument in node.arguments))
    return [variables.get(node)] if isinstance(node, str) else node


def _each(function: Callable[..., Any], takes_missing: bool = False) -> Callable[..., Vector]:
    """The function, applied element by element. Shorter vectors are recycled."""

    def applied(*vectors: Vector) -> Vector:
        length = max(map(len, vectors)) if all(vectors) else 0
        rows = ([vector[place % len(vector)] for vector in vectors] for place in range(length))
        return [function(*row) if takes_missing or None not in row else None for row in rows]

    return applied


def _numeric(function: Callable[..., Any]) -> Callable[..., Vector]:
    def computed(*numbers: Any) -> float | None:
        with np.errstate(all="ignore"):
            result = float(function(*map(_number, numbers)))
        return None if math.isnan(result) else result

    return _each(computed)


def _number(value: Any) -> np.float64:
    if isinstance(value, str):
        raise ValueError(f'"{value}" is text, as every choice is. Put it in as.numeric()')
    return np.float64(value)


def _as_number(value: Any) -> float | None:
    try:
        return float(value)
    except ValueError:
        return None


def _as_text(value: Any) -> str:
    """R writes a number to 15 digits, and with an exponent only where that is shorter."""
    if isinstance(value, str | bool):
        return value if isinstance(value, str) else str(value).upper()
    number = significant(value, 15)
    return min(np.format_float_positional(number, trim="-"), np.format_float_scientific(number, trim="-"), key=len)


def _alike(values: Vector) -> Vector:
    if any(isinstance(value, str) for value in values):
        return [None if value is None else _as_text(value) for value in values]
    return values


def _comparison(compare: Callable[[Any, Any], bool]) -> Callable[..., Vector]:
    return _each(lambda *pair: bool(compare(*_alike(list(pair)))))


def _connective(decisive: bool) -> Callable[..., Vector]:
    """One true side decides an `or`, and one false side an `and`, even if the other is missing."""

    def joined(*sides: Any) -> bool | None:
        truths = [None if side is None else bool(_number(side)) for side in sides]
        if decisive in truths:
            return decisive
        return None if None in truths else not decisive

    return _each(joined, takes_missing=True)


def _among(items: Vector, table: Vector) -> Vector:
    values = _alike(items + table)
    return [item in values[len(items) :] for item in values[: len(items)]]


def _combined(*vectors: Vector) -> Vector:
    return _alike([value for vector in vectors for value in vector])


def _extreme(choose: Callable[[Vector], Any]) -> Callable[..., Vector]:
    return lambda *vectors: [None if None in (values := _combined(*vectors)) else choose(values)]


def _sequence(first: Vector, last: Vector) -> Vector:
    start, end = map(float, first + last)
    if abs(end - start) > _LONGEST_SEQUENCE:
        raise ValueError(f"a sequence may hold {_LONGEST_SEQUENCE:,} numbers. Compare with its ends instead")
    return [start + math.copysign(step, end - start) for step in range(int(abs(end - start)) + 1)]


def _joining(glue: str) -> Callable[..., Vector]:
    return _each(lambda *parts: glue.join(map(_as_text, parts)))


_FUNCTIONS: dict[str, Callable[..., Vector]] = {
    **dict.fromkeys(["|", "||"], _connective(decisive=True)),
    **dict.fromkeys(["&", "&&"], _connective(decisive=False)),
    "!": _each(lambda value: not _number(value)),
    "xor": _each(lambda left, right: bool(_number(left)) != bool(_number(right))),
    "==": _comparison(operator.eq),
    "!=": _comparison(operator.ne),
    "<": _comparison(operator.lt),
    "<=": _comparison(operator.le),
    ">": _comparison(operator.gt),
    ">=": _comparison(operator.ge),
    "%in%": _among,
    "is.na": _each(lambda value: value is None, takes_missing=True),
    "+": _numeric(operator.add),
    "-": _numeric(operator.sub),
    "*": _numeric(operator.mul),
    "/": _numeric(operator.truediv),
    "%%": _numeric(operator.mod),
    "%/%": _numeric(operator.floordiv),
    **dict.fromkeys(["^", "**"], _numeric(operator.pow)),
    "abs": _numeric(abs),
    "sqrt": _numeric(np.sqrt),
    "floor": _numeric(np.floor),
    "ceiling": _numeric(np.ceil),
    "trunc": _numeric(np.trunc),
    "round": _numeric(lambda number, digits=0: round(float(number), int(digits))),
    "min": _extreme(min),
    "max": _extreme(max),
    "c": _combined,
    ":": _sequence,
    "as.numeric": _each(_as_number),
    "as.integer": lambda vector: _numeric(np.trunc)(_each(_as_number)(vector)),
    "as.character": _each(_as_text),
    "paste0": _joining(""),
    "paste": _joining(" "),
    "file.path": _joining("/"),
}

"""Text files of numbers: Scholl and BPPLIB, OR-Library, ESICUP, VPSolver, and bare weights."""

import re
from itertools import dropwhile

import numpy as np

from whywins.base.errors import InputError, located
from whywins.binpacking.formats.blocks import NumberBlock, Numbers, split_blocks
from whywins.binpacking.formats.options import ReadOptions
from whywins.binpacking.formats.weights import capacity_for, stated_capacity, with_quantities
from whywins.binpacking.instance import Instance, check_item_count

_MOST_TITLES = 5  # a file that opens with more lines of words is a table with labels
_OPENING = 500  # characters, within which a comment may announce a best known count
_UNKNOWN_BEST = -1
_LONGEST_HEADER = 3  # numbers: OR-Library's and VPSolver's
# A first number this near to the length of the list is more likely a wrong count than a weight.
_MISCOUNT_ITEMS = 2
_MISCOUNT_SHARE = 0.1


def read_lists(text: str, options: ReadOptions) -> list[Instance] | None:
    """The instances in a file of numbers, or None if it is a table."""
    with_titles = split_blocks(text)
    blocks = list(dropwhile(lambda block: not block.is_filled, with_titles))
    if not blocks:
        return None
    if all(re.fullmatch(r"'[^']*'", block.heading) and block.is_filled for block in blocks):
        return [_esicup(Numbers(block, options["decimal"]), options) for block in blocks]
    if _is_or_library(blocks):
        return _or_library([Numbers(block, options["decimal"]) for block in blocks], options)
    _check_for_typos(blocks)
    titles = len(with_titles) - len(blocks)
    if len(blocks) > 1 or titles > _MOST_TITLES or options["weight_column"] or _is_table(blocks[0]):
        return None
    mentions_best = "best" in text[:_OPENING].lower()
    return [_single(Numbers(blocks[0], options["decimal"]), options, mentions_best)]


def _is_or_library(blocks: list[NumberBlock]) -> bool:
    """A count of instances; then a name, and a line of three numbers."""
    if len(blocks) < 2 or len(blocks[0].body.split()) != 1:
        return False
    header, _, _ = blocks[1].body.strip().partition("\n")
    return len(header.split()) == 3


def _check_for_typos(blocks: list[NumberBlock]) -> None:
    """A mistyped number looks like a line of words, and would pass for a title or a table's header."""
    first = blocks[0]
    if re.fullmatch(r"[0-9]\S*", first.heading):
        raise InputError(
            f"line {first.line}: {first.heading[:40]!r} is neither a number nor a title. Correct or remove it."
        )
    if len(blocks) > 1 and not first.heading and len(first.body.split()) > 1:
        raise InputError(f"line {blocks[1].line}: {blocks[1].heading[:40]!r} is not a number. Correct or remove it.")


def _is_table(block: NumberBlock) -> bool:
    """Whether the line of words names the columns below it, rather than being a title."""
    first_rows = block.body.strip().split("\n", 3)[:3]
    if any(block.heading.count(separator) >= first_rows[0].count(separator) > 0 for separator in ";\t,"):
        return True
    columns = len(block.heading.split())
    return columns != 1 and all(len(row.split()) == columns for row in first_rows)


def _check_count(declared: float, found: float, what: str, remedy: str = "") -> None:
    if declared != found:
        raise InputError(f"the header gives {declared:.15g} {what} and the list has {found:.15g}. Correct one{remedy}.")


def _esicup(numbers: Numbers, options: ReadOptions) -> Instance:
    name = " ".join(numbers.heading.strip("'").split())
    with located(f"instance {name!r}"):
        instance = _single(numbers, options, mentions_best=False)
    instance.name = name
    return instance


def _or_library(blocks: list[Numbers], options: ReadOptions) -> list[Instance]:
    count, *named = blocks
    _check_count(count.values[0], len(named), "instances")
    instances = []
    for numbers in named:
        with located(f"instance {numbers.heading!r}"):
            if len(numbers.values) < 3:
                raise InputError("the capacity, the number of items and the best known count are due after its name.")
            capacity, items, _ = numbers.values[:3]  # the best known count is not always the optimum
            weights = numbers.values[3:]
            _check_count(items, len(weights), "items")
            instances.append(Instance(weights, capacity_for(capacity, options), numbers.heading))
    return instances


def _single(numbers: Numbers, options: ReadOptions, mentions_best: bool) -> Instance:
    """One instance. The layout of its first lines tells its form."""
    values = numbers.values
    check_item_count(len(values) / 2 - _LONGEST_HEADER)
    if options["bare"] or len(values) < 2:
        return Instance(values, capacity_for(None, options))
    first, second = values[:2]
    rest = values[2:]
    width = numbers.on_first_line
    if width == 3 and second == len(rest) - 1 and first >= rest[1:].max(initial=0):  # OR-Library, one instance
        return Instance(rest[1:], capacity_for(first, options), numbers.heading)
    if width == 1 and first == 1 and numbers.end_in_pairs(header=3):  # VPSolver, in one dimension
        return _with_demands(rest[1:], types=rest[0], capacity=second, options=options)
    if first != len(rest) and numbers.end_in_pairs(header=2) and (width == 1 or first == len(rest) / 2):
        return _with_demands(rest, types=first, capacity=second, options=options)
    return _listed_weights(numbers, options, mentions_best)


def _with_demands(pairs: np.ndarray, types: float, capacity: float, options: ReadOptions) -> Instance:
    _check_count(types, len(pairs) / 2, "item types")
    return with_quantities(pairs[::2], pairs[1::2], capacity_for(capacity, options))


def _listed_weights(numbers: Numbers, options: ReadOptions, mentions_best: bool) -> Instance:
    """A count, a capacity, perhaps a best known count, and the weights. With --capacity, perhaps the weights alone."""
    count, capacity = numbers.values[:2]
    weights = numbers.values[2:]
    if len(weights) and (weights[0] == _UNKNOWN_BEST or (mentions_best and count == len(weights) - 1)):
        weights = weights[1:]
    stated = stated_capacity(options)
    if stated is None or count == len(weights) or (capacity == stated and count > stated):
        _check_count(count, len(weights), "items", ". If the file has no header, give --capacity")
        return Instance(weights, capacity_for(capacity, options))
    if numbers.end_in_pairs(header=0) and len(numbers.values) > 2:
        raise InputError("it has two columns and no header. Head them, as in `weight quantity`, or add --bare.")
    is_near_count = abs(count - len(weights)) <= max(_MISCOUNT_ITEMS, _MISCOUNT_SHARE * count)
    if capacity == stated and is_near_count and capacity > weights.max(initial=0):
        _check_count(count, len(weights), "items", ", or add --bare if every number is a weight")
    return Instance(numbers.values, stated)

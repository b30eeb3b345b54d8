"""What every reader does with the capacity, weights and quantities that it finds."""

from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from whywins.base.errors import InputError
from whywins.binpacking.formats.options import ReadOptions
from whywins.binpacking.instance import Instance, check_item_count
from whywins.tabular.numbers import decimal_mark, plain_number

_ALWAYS_EXACT = 15  # a float holds any decimal of this many digits
_LONGEST_NUMBER = 400  # characters; longer ones are refused without a closer look
# What a file may call its quantities. The first kind can be nothing else; `count` or `amount` may be a weight.
PLAIN_QUANTITY_WORDS = ("quantity", "quantities", "qty", "copies", "demand", "demands", "pieces", "pcs")
QUANTITY_WORDS = (*PLAIN_QUANTITY_WORDS, "count", "counts", "amount")


def stated_capacity(options: ReadOptions) -> float | None:
    capacity = options["capacity"]
    if not isinstance(capacity, str):
        return capacity
    number = plain_number(capacity.strip(), decimal_mark([capacity], None, ","))
    if number is None:
        raise InputError(f"--capacity is {capacity!r}. Give a number.")
    return exact_float(number)


def capacity_for(own: float | None, options: ReadOptions) -> float:
    stated = stated_capacity(options)
    if own is not None and stated is not None and own != stated:
        raise InputError(
            f"the file gives the capacity {own:.15g} and --capacity gives {stated:.15g}. Leave out "
            "--capacity, or add --bare if every number in the file is a weight."
        )
    capacity = stated if own is None else own
    if capacity is None:
        raise InputError("the file lists weights but no capacity. Give one with --capacity.")
    return capacity


def exact_float(number: str) -> float:
    """A float stands for the shortest decimal that rounds to it, so that must be the number written."""
    value = float(number)
    may_be_rounded = len(number) > _ALWAYS_EXACT or "e" in number.lower()
    if may_be_rounded and (len(number) > _LONGEST_NUMBER or not _is_exact(value, number)):
        raise InputError(f"{number[:40]} has too many digits to be held exactly. Round it.")
    return value


def _is_exact(value: float, number: str) -> bool:
    try:
        return Decimal(repr(value)) == Decimal(number)
    except ArithmeticError:
        return False


def with_quantities(
    weights: np.ndarray, quantities: np.ndarray, capacity: float, name: str = "", labels: Sequence[str] | None = None
) -> Instance:
    whole = (quantities >= 0) & (quantities == np.floor(quantities))
    if not whole.all():
        entry = int(whole.argmin())
        raise InputError(f"entry {entry + 1} has the quantity {quantities[entry]:g}. Give a whole number, 0 or more.")
    check_item_count(quantities.sum())
    counts = quantities.astype(int)
    repeated = None if labels is None else np.repeat(np.array(labels, dtype=object), counts).tolist()
    return Instance(np.repeat(weights, counts), capacity, name, labels=repeated)

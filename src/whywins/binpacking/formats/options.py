"""What a user may say about instance files, and what every reader does with numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from whywins.base.errors import InputError
from whywins.binpacking.instance import Instance, check_item_count
from whywins.tabular.numbers import decimal_mark, plain_number

_ALWAYS_EXACT = 15  # a float holds any decimal of this many digits
_LONGEST_NUMBER = 400  # characters; longer ones are refused without a closer look
# What a file may call its quantities. The first kind can be nothing else; `count` or `amount` may be a weight.
PLAIN_QUANTITY_WORDS = ("quantity", "quantities", "qty", "copies", "demand", "demands", "pieces", "pcs")
QUANTITY_WORDS = (*PLAIN_QUANTITY_WORDS, "count", "counts", "amount")


@dataclass(frozen=True)
class ReadOptions:
    capacity: float | str | None = None
    weight_column: str | None = None
    quantity_column: str | None = None
    label_column: str | None = None
    decimal: str | None = None
    bare: bool = False  # every number is a weight, even if the first two look like a header

    def stated_capacity(self) -> float | None:
        if not isinstance(self.capacity, str):
            return self.capacity
        number = plain_number(self.capacity.strip(), decimal_mark([self.capacity], None, ","))
        if number is None:
            raise InputError(f"--capacity is {self.capacity!r}. Give a number.")
        return exact_float(number)

    def capacity_for(self, own: float | None) -> float:
        stated = self.stated_capacity()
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

"""Instances written in BPPLIB's form: the number of items, the capacity, and a weight a line."""

from decimal import Decimal

from whywins.binpacking.instance import Instance


def bpplib_text(instance: Instance, scaled: bool = False) -> str:
    numbers = [instance.capacity, *instance.weights.tolist()]
    if instance.scale > 1 and not scaled:
        numbers = [format(Decimal(number) / instance.scale, "f") for number in numbers]
    return "\n".join(map(str, [len(instance), *numbers, ""]))

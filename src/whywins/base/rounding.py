"""Numbers that are rounded for a reader, and the rounding that arithmetic leaves."""

ROUNDING = 1e-9  # the relative error that a long sum of doubles can gather
_MOST_DIGITS = 16  # that a double holds


def significant(value: float, digits: int) -> float:
    """Rounded to so many significant digits."""
    return float(f"{value:.{digits}g}")


def round_between(low: float, high: float) -> float:
    """The number nearest the middle, among those with the fewest digits in [low, high)."""
    is_whole = float(low).is_integer()
    if is_whole and high == low + 1:  # for a count, "up to 3" reads better than "up to 3.5"
        return float(low)
    middle = low / 2 + high / 2
    for digits in range(1, _MOST_DIGITS + 1):
        cut = significant(middle, digits)
        if low < cut < high or (cut == low < high and is_whole):
            return cut
    return float(low)

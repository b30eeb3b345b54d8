"""Wording a mean loss in its unit."""

from whywins.base.findings import cell_text

SHARES = "shares"  # opens a unit that is relative to each instance


def amount_text(mean: float, unit: str) -> str:
    if unit.startswith(f"{SHARES} of "):
        return f"{cell_text(100 * mean)}%{unit.removeprefix(SHARES)}"
    return f"{cell_text(mean)} {unit} an instance"

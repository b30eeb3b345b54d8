"""Indicators such as `layout=ring`, each of which is 1 for one word of a knob and otherwise 0."""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

import numpy as np

OTHER_WORD = ""  # among a knob's words, it stands for those without an indicator


class Indicators(Protocol):
    @property
    def names(self) -> Sequence[str]: ...

    def __getitem__(self, name: str, /) -> np.ndarray: ...


def names_a_choice(name: str) -> bool:
    """An equals sign also stands within brackets, as in `pn[ta-multi:cooling=0.9]`."""
    knob, _, word = name.partition("=")
    is_in_brackets = knob.count("[") > knob.count("]") or knob.count("(") > knob.count(")")
    return bool(knob and word) and not is_in_brackets


def knob_of(name: str) -> str:
    return name.partition("=")[0]


def folded_knob(name: str) -> str:
    """`kind` for `Kind=word`, and empty for a name that is no choice."""
    return knob_of(name).casefold() if names_a_choice(name) else ""


def word_of(name: str) -> str:
    return name.partition("=")[2]


def words_of_knob(knob: str, indicators: Indicators) -> tuple[str, ...]:
    return exclusive_words({name: indicators[name] for name in indicators.names if name.startswith(f"{knob}=")})


def exclusive_words(columns: Mapping[str, np.ndarray]) -> tuple[str, ...]:
    """The words of which each instance has exactly one. There are none if an instance may have several."""
    values = np.array(list(columns.values()))
    known = values[:, ~np.isnan(values).all(axis=0)]
    if not np.isin(known, (0, 1)).all() or (known.sum(axis=0) > 1).any():
        return ()
    words = tuple(map(word_of, columns))
    return words if known.any(axis=0).all() else (*words, OTHER_WORD)


def choice_text(knob: str, words: Sequence[str], taken: Collection[str]) -> str:
    """The shorter of the two ways to say that a knob's word is among `taken`."""
    inside = [word for word in words if word in taken]
    outside = [word for word in words if word not in taken]
    if OTHER_WORD in outside or (OTHER_WORD not in inside and len(inside) <= len(outside)):
        return f"{knob} = {' or '.join(inside)}"
    return f"{knob} is not {outside[0]}" if len(outside) == 1 else f"{knob} is neither {' nor '.join(outside)}"

"""Indicators in plain words. Their codes stay the keys of JSON and of tables."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

# A name as it stands in conditions such as "0.1 < x ≤ 2 and y is missing".
_IN_CONDITION = re.compile(r"(?:^|(?<= and )|(?<= < ))((?:(?! and | < ).)+?)(?= [≤>] | is (?:known|missing)\b)")


@dataclass(frozen=True)
class Labels:
    """`words` are short names to show, and `meanings` are definitions. Both are by code."""

    words: Mapping[str, str] = field(default_factory=dict)
    meanings: Mapping[str, str] = field(default_factory=dict)
    algorithms: Sequence[str] = ()  # whose behaviour is named as in `asn[ta-multi]`

    def of(self, name: str) -> str:
        """The words for an indicator, or its code if it has none."""
        if name in self.words:
            return self.words[name]
        behaviour, algorithm = self._behaviour(name)
        if behaviour in self.words:
            return f"{algorithm}'s {self.words[behaviour]}"
        knob, _, word = name.partition("=")
        return f"{self.words[knob]}={word}" if knob in self.words else name

    def meaning(self, name: str) -> str:
        return self.meanings.get(name) or self.meanings.get(self._behaviour(name)[0], "")

    def introduced(self, name: str) -> str:
        """The words with the code beside them, or else the code with its meaning."""
        if self.of(name) != name:
            return f"{self.of(name)} ({name})"
        return f"{name} ({self.meaning(name)})" if self.meaning(name) else name

    def in_region(self, region: str) -> str:
        return _renamed(region, self.of)

    def _behaviour(self, name: str) -> tuple[str, str]:
        for algorithm in self.algorithms:
            if name.endswith(suffix := f"[{algorithm}]"):
                return name.removesuffix(suffix), algorithm
        return name, ""


class Naming:
    """Names for one text, written from its start to its end: an indicator is introduced once."""

    def __init__(self, labels: Labels) -> None:
        self._labels = labels
        self._introduced: set[str] = set()

    def of(self, name: str) -> str:
        if name in self._introduced:
            return self._labels.of(name)
        self._introduced.add(name)
        return self._labels.introduced(name)

    def each(self, names: Sequence[str]) -> list[str]:
        return [self.of(name) for name in names]

    def in_region(self, region: str) -> str:
        return _renamed(region, self.of)

    def in_sentence(self, sentence: str, name: str) -> str:
        return re.sub(rf"(?<!\S){re.escape(name)}(?!\S)", lambda _: self.of(name), sentence, count=1)


def _renamed(region: str, rename: Callable[[str], str]) -> str:
    return _IN_CONDITION.sub(lambda match: rename(match[1]), region)

"""Indicators in plain words. Their codes stay the keys of JSON and of tables."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

# A name as it stands in conditions such as "0.1 < x ≤ 2 and y is missing".
_IN_CONDITION = re.compile(
    r"(?:^|(?<= and )|(?<= < ))(?P<name>(?:(?! and | < ).)+?)(?= [≤>=] | is (?:known|missing|not|neither)\b)"
    r"(?:(?P<between_0_and_1> (?P<sign>[≤>]) 0(?:\.\d+)?(?= |$))|(?P<chosen> = | is not | is neither ))?"
)


@dataclass(frozen=True)
class Category:
    """An indicator such as `layout=ring`, which is 1 where its subject is that word, and 0 elsewhere."""

    subject: str
    word: str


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
        choice = self.choice(name)
        return f"{choice.subject} ({choice.word})" if choice and not name.startswith(f"{choice.subject}=") else name

    def choice(self, name: str) -> Category | None:
        """A choice is known by its subject's having words."""
        subject, _, word = name.partition("=")
        is_choice = word and subject in self.words and name not in self.words
        return Category(self.words[subject], word) if is_choice else None

    def meaning(self, name: str) -> str:
        return self.meanings.get(name) or self.meanings.get(self._behaviour(name)[0], "")

    def introduced(self, name: str) -> str:
        """The words with the code beside them, unless they hold it already."""
        words = self.of(name)
        if name in words.split() or words == name:
            return words
        choice = self.choice(name)
        return f"{choice.subject if choice else words} ({name})"

    def in_region(self, region: str) -> str:
        return _reworded(region, self, self.of)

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
        return _reworded(region, self._labels, self.of)


def _reworded(region: str, labels: Labels, rename: Callable[[str], str]) -> str:
    def condition(found: re.Match[str]) -> str:
        if found["chosen"]:
            return labels.of(found["name"]) + found["chosen"].replace("=", "is")
        choice = labels.choice(found["name"])
        if choice and found["between_0_and_1"]:
            return f"{choice.subject} {'is' if found['sign'] == '>' else 'is not'} {choice.word}"
        return rename(found["name"]) + (found["between_0_and_1"] or "")

    return _IN_CONDITION.sub(condition, region)

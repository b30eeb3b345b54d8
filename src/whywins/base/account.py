"""What a result has to say, by the question that each sentence answers."""

from dataclasses import dataclass, field

WHO, WHERE, DIFFERENCE, WHY, EFFORT = "Who wins", "Where", "Which difference", "Why", "At what effort"
BUDGET, CHANGE, TRUST = "At which budget", "What to change", "How far to trust it"
Sentences = dict[str, list[str]]


@dataclass(frozen=True)
class Account:
    """The answer is short enough for a paper. The details do not repeat it."""

    answer: Sentences
    details: Sentences = field(default_factory=dict)

    @property
    def paragraph(self) -> str:
        return " ".join(sentence for sentences in self.answer.values() for sentence in sentences)

    @property
    def further(self) -> list[str]:
        return [sentence for sentences in self.details.values() for sentence in sentences]

"""What a result has to say, by the question that each sentence answers."""

from dataclasses import dataclass, field

WHO = "Who wins"
WHERE = "Where"
DIFFERENCE = "Which difference"
WHY = "Why"
HOW = "How"
EFFORT = "At what effort"
BUDGET = "At which budget"
CHANGE = "What to change"
TRUST = "How far to trust it"
Sentences = dict[str, list[str]]


@dataclass(frozen=True)
class Account:
    """The answer is short enough for a paper. The details do not repeat it."""

    answer: Sentences
    details: Sentences = field(default_factory=dict)
    is_prose: bool = False  # whether the answer is printed as one paragraph, or with a line for each sentence

    @property
    def lines(self) -> list[str]:
        opening = [sentence for sentences in self.answer.values() for sentence in sentences]
        return [*([self.paragraph] if self.is_prose else opening), *self.further]

    @property
    def paragraph(self) -> str:
        return " ".join(sentence for sentences in self.answer.values() for sentence in sentences)

    @property
    def further(self) -> list[str]:
        return [sentence for sentences in self.details.values() for sentence in sentences]

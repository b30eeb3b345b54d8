"""Text as it stands in figures and tables: parted into lines, and never cut short or inside a number."""

import re

_TIE = "\u00a0"  # a space at which a line does not end
_COMPARISON = re.compile(r"(?<=\d) < | [≤>] ")
# Before a bracket, or after punctuation that is no part of a number such as 1,000 or 1e-05.
_JOINT = re.compile(
    r"(?<=.)(?=\[)|(?<=[:_/])(?=.)|(?<=[,+])(?=\D)|(?<=\D,)(?=\d)|(?<=\w-)(?<!\de-)(?=.)|(?<=\w=)(?=[^\W\d])"
)
_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d])(?=[^\W\d])")
_LONGEST_WORD = 20  # letters; a longer run is a code, which may be parted anywhere
_SYMBOL_LETTERS = 2  # a word as short as `n` or `pH` keeps its case


def joints(word: str) -> list[str]:
    """A name such as `ta:cooling=0.9,start=ffd`, in the pieces between which a line may end."""
    return _JOINT.split(word)


def printable(text: str) -> str:
    """On one line, and without control characters, which neither SVG nor LaTeX can hold."""
    return "".join(character for character in " ".join(text.split()) if character.isprintable())


def label_lines(text: str, letters: int = 17) -> list[str]:
    """Lines of at most so many letters, but for a word or number that is longer."""
    tied = _COMPARISON.sub(lambda found: found[0].replace(" ", _TIE), printable(text))  # a cut stays with its indicator
    lines = [""]
    for word in re.findall(r"[^ ]+ ?", tied):
        for piece in _pieces(word, letters):
            if lines[-1] and len(lines[-1] + piece.rstrip()) > letters:
                lines.append("")
            lines[-1] += piece
    return [line.replace(_TIE, " ").rstrip() for line in lines]


def _pieces(word: str, letters: int) -> list[str]:
    """A word is parted no further than it must be."""
    if len(word.rstrip()) <= letters:
        return [word]
    if _TIE in word.rstrip(_TIE):
        parts = re.split(f"(?<={_TIE})(?=.)", word)
    elif len(parts := joints(word)) == 1:
        return _BETWEEN_LETTERS.split(word) if len(word.rstrip()) > _LONGEST_WORD else [word]
    return [piece for part in parts for piece in _pieces(part, letters)]


def wrapped(text: str, letters: int) -> str:
    return "\n".join(label_lines(text, letters))


def line_count(label: str) -> int:
    return label.count("\n") + 1


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence_case(text: str) -> str:
    """With a capital, unless it opens with a symbol such as `n`, `pH` or `n_vars`."""
    word = text.partition(" ")[0].rstrip(",")
    is_word = len(word) > _SYMBOL_LETTERS and word.isascii() and word.isalpha() and word.islower()
    return capitalised(text) if is_word else text

"""What users are told on standard error: the one error that they are meant to see, and notices."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_MOST_CHOICES = 24  # enough for all the built-in algorithms
# How the loader and Python say that memory has run out, where they raise no MemoryError.
_NO_MEMORY = ("failed to map segment", "cannot allocate memory", "can't start new thread")
notice = logging.getLogger("whywins").warning  # for what is no error


class InputError(ValueError):
    """Something that the user can put right. The message gives the cause and the remedy."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Prefix any input error raised inside with the file or line that it concerns."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def is_out_of_memory(error: BaseException) -> bool:
    """Libraries often raise an error of their own in its place."""
    if isinstance(error, MemoryError) or any(words in str(error).lower() for words in _NO_MEMORY):
        return True
    return error.__context__ is not None and is_out_of_memory(error.__context__)


def listing(names: Iterable[object], most: int = 12) -> str:
    texts = [str(name) for name in names]
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more if texts else "none"


def unknown(kind: str, name: str, known: Iterable[str], remedy: str = "") -> InputError:
    choices = list(known)
    close = get_close_matches(name.lower(), choices, n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"There is no {kind} {name!r}.{guess} Known: {listing(choices, _MOST_CHOICES)}. {remedy}".strip())

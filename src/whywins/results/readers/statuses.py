"""Columns that say how a run ended: words such as `timeout`, flags such as `found`, and exit codes."""

import re
from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from whywins.base.errors import InputError, listing
from whywins.results.readers.cells import Cells
from whywins.results.readers.headings import is_quality, is_time, words_of
from whywins.results.readers.options import typed
from whywins.tabular.numbers import FAILURES, MISSING, TIMEOUTS, is_number
from whywins.tabular.sheet import heading_key


class Ending(IntEnum):
    """Where several columns speak of a run, the greatest holds."""

    UNSTATED = 0
    FINISHED = 1
    STOPPED = 2  # at the time limit, perhaps with an answer
    FAILED = 3


_ANSWERS = ("sat", "unsat", "satisfiable", "unsatisfiable", "optimal", "optimum", "proved", "proven")
_SUCCESSES = {"ok", "success", "successful", "succeeded", "solved", "feasible", "correct"}
_SUCCESSES |= {"done", "finished", "complete", "completed", "converged"}
_ENDINGS = {heading_key(word): Ending.FINISHED for word in (*_SUCCESSES, *_ANSWERS)}
_ENDINGS |= {heading_key(word): Ending.FAILED for word in (*FAILURES, "wrong", "incorrect", "invalid")}
_ENDINGS |= {heading_key(word): Ending.STOPPED for word in TIMEOUTS}
_FLAGS = dict.fromkeys(("true", "yes", "y", "t", "1", "1.0"), True)
_FLAGS |= dict.fromkeys(("false", "no", "n", "f", "0", "0.0"), False)
_GOOD_FLAGS = {*_SUCCESSES, "found", "valid", "passed"}
_BAD_FLAGS = {"failed", "fail", "failure", "error", "crash", "crashed"}
_BAD_FLAGS |= {"memout", "oom", "unsolved", "aborted", "killed"}
_TIMEOUT_FLAGS = ("timeout", "timedout", "censored", "timelimit")
_STATUS = ("status", "runstatus")
_EXIT_CODE = ("exitcode", "returncode", "exitstatus", "retcode")
_ANSWER_CODES = ("10", "20", "30")  # with which SAT and MaxSAT solvers give their verdict
_STATUS_WORDS = {"status", "state", "termination", "ending", "exit", "outcome", "result", "verdict", "reason"}
_EVERYDAY_WORDS = {"other", "unknown", "complete", "to", "mo"}  # which may also be kinds of instance
_MOST_WORDS = 40  # a column with more is free text


def _word_ending(cell: str) -> Ending | None:
    return _ENDINGS.get(heading_key(cell))


def _filled_levels(cells: Cells, heading: str) -> list[str]:
    return [level.lower() for level in cells.levels(heading) if level.lower() not in MISSING]


def _has_few_values(cells: Cells, heading: str) -> bool:
    return bool(cells.codes(heading).max() < _MOST_WORDS)


def _few_levels(cells: Cells, heading: str) -> list[str]:
    """None of them, for free text."""
    return _filled_levels(cells, heading) if _has_few_values(cells, heading) else []


def is_flag(cells: Cells, heading: str) -> bool:
    levels = _few_levels(cells, heading)
    return bool(levels) and all(level in _FLAGS for level in levels)


def holds_statuses(cells: Cells, heading: str) -> bool:
    """Whether half or more of a column's words tell how a run ended. `other` and `unknown` alone do not."""
    levels = _few_levels(cells, heading)
    if _names_a_result(heading) and any(map(is_number, levels)):  # such as a few run times among many timeouts
        return False
    known = [level for level in levels if _word_ending(level)]
    return 2 * len(known) >= len(levels) and bool(set(known) - _EVERYDAY_WORDS)


def _names_a_result(heading: str) -> bool:
    return (is_time(heading) or is_quality(heading)) and not _STATUS_WORDS.intersection(words_of(heading))


def _flag_endings(heading: str) -> dict[bool, Ending] | None:
    """What true and false mean under a heading, if it says."""
    words = set(words_of(heading))
    if words & {"not", "no", "optimal", "optimum", "optimality", "best"}:
        return None
    if any(word in heading_key(heading) for word in _TIMEOUT_FLAGS):
        return {True: Ending.STOPPED, False: Ending.FINISHED}
    if words & _BAD_FLAGS:
        return {True: Ending.FAILED, False: Ending.FINISHED}
    return {True: Ending.FINISHED, False: Ending.FAILED} if words & _GOOD_FLAGS else None


def status_columns(cells: Cells, free: list[str], instance: np.ndarray) -> list[str]:
    """A verdict such as sat, unsat or unknown that all of an instance's runs share is the instance's, not theirs."""
    has_status = any(heading_key(heading) in _STATUS for heading in free)
    found = []
    for heading in free:
        if heading_key(heading) in _STATUS + _EXIT_CODE:
            found.append(heading)
        elif is_flag(cells, heading):
            # Beside a status, a number that is never or not always given is a share that happens to be 0 or 1.
            is_share = has_status and cells.is_numeric(heading) and set(cells.codes(heading)) != {0, 1}
            if _flag_endings(heading) and not is_share:
                found.append(heading)
        elif holds_statuses(cells, heading):
            failures = {level for level in _filled_levels(cells, heading) if _word_ending(level) != Ending.FINISHED}
            if failures - {"unknown"} or not cells.is_constant(heading, instance):
                found.append(heading)
        elif not has_status and _may_tell_endings(cells, heading) and not cells.is_constant(heading, instance):
            found.append(heading)
    return found


def _may_tell_endings(cells: Cells, heading: str) -> bool:
    """Whether a column of mostly unknown words is headed like a status, or holds a word of failure."""
    if cells.is_numeric(heading) or not _has_few_values(cells, heading):
        return False
    words = {word for level in _filled_levels(cells, heading) for word in words_of(level)}
    return bool(_STATUS_WORDS.intersection(words_of(heading)) or words & {*_BAD_FLAGS, "timeout", "limit"})


def endings(cells: Cells, heading: str, successes: Sequence[str] | None = None) -> np.ndarray:
    """How each row's run ended. Where the user lists the `successes`, every other word is a failure."""
    codes, levels = cells.sheet.coded(heading)
    meanings = _usual_endings(cells, heading) if successes is None else _stated_endings(heading, levels, successes)
    if None in meanings:
        odd = meanings.index(None)
        finished = [level for level, meaning in zip(levels, meanings, strict=True) if meaning == Ending.FINISHED]
        unclear = [level for level, meaning in zip(levels, meanings, strict=True) if meaning is None]
        if heading_key(heading) in _EXIT_CODE:
            finished += [level for level in unclear if level in _ANSWER_CODES]
        choices = unclear if is_flag(cells, heading) else [",".join(finished or unclear)]
        example = " or ".join(typed("status", f"{heading}={choice}") for choice in choices)
        raise InputError(
            f"line {cells.sheet.lines[(codes == odd).argmax()]}: it is not plain whether {heading} {levels[odd]!r} is "
            f"a success. List the successes among {listing(filter(None, levels))}, as in {example}."
        )
    return np.array(meanings, np.int8)[codes]


def _stated_endings(heading: str, levels: list[str], successes: Sequence[str]) -> list[Ending | None]:
    wanted = {_FLAGS.get(word.lower(), word.lower()) for word in successes or [""]}
    meanings: list[Ending | None] = []
    for level in levels:
        if _FLAGS.get(level.lower(), level.lower()) in wanted:
            meanings.append(Ending.FINISHED)
        else:
            meanings.append(Ending.STOPPED if _word_ending(level) == Ending.STOPPED else Ending.FAILED)
    if Ending.FINISHED not in meanings:
        raise InputError(f"no row has {heading} {listing(successes)}. Choose from {listing(levels)}.")
    return meanings


def _usual_endings(cells: Cells, heading: str) -> list[Ending | None]:
    flags = _flag_endings(heading) or {}
    # 0 and 1 alone do not tell, since 0 is success as an exit code.
    if not flags and is_flag(cells, heading) and not any(map(is_number, cells.levels(heading))):
        flags = {True: Ending.FINISHED, False: Ending.FAILED}

    def meaning(level: str) -> Ending | None:
        if level in MISSING:
            return Ending.UNSTATED
        if heading_key(heading) in _EXIT_CODE:  # others may be answers, as 10 and 20 are for SAT solvers
            return Ending.FINISHED if re.fullmatch(r"0(\.0)?", level) else None
        return flags.get(_FLAGS[level]) if level in _FLAGS else _word_ending(level)

    return [meaning(level.lower()) for level in cells.levels(heading)]

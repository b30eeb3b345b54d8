"""The sentences and tables of a search for separating instances."""

import json
import math
from collections.abc import Iterator, Mapping
from functools import singledispatch
from typing import Any

import pandas as pd

from whywins.base.documents import plain
from whywins.base.findings import TRUST, WHO, Account, counted
from whywins.problem.instance import ProblemInstance
from whywins.report.gap_text import amount_text, gap_column, in_words, number_text
from whywins.results.statistics import Interval
from whywins.separation.result import DETERMINISTIC, REPEATED, Beyond, Example, Separation, Side, answer_data

SMALLEST = "The smallest examples"
LACKS = "What the benchmark lacks"
SIDES = "Wins found"
BEYOND = "Beyond the benchmark"
FOUND = "The instances found"
_LONGEST_LINE = 400  # letters of an instance or an answer
_NOTABLE_SHARE = 0.2  # of a side's wins that lie beyond the benchmark; a few always do by chance
_MOST_BEYOND = 3  # indicators for each side
_MOVES = {"knobs": "knobs", "edits": "edits", "mutate": "mutation"}


def account(separation: Separation) -> Account:
    answer = {WHO: [*(_side_sentence(side, separation) for side in separation.sides), *_collection(separation)]}
    examples = [line for example in separation.smallest for line in example_lines(example, separation)]
    lacks = [line for side in separation.sides for line in _lacks(side, separation)]
    return Account(answer, {SMALLEST: examples, LACKS: lacks, TRUST: list(_trust(separation))})


def tables(separation: Separation) -> dict[str, pd.DataFrame]:
    gap = f"gap in {gap_column(separation.scale)}"
    sides = [
        {
            "winner": side.winner,
            "instances": side.count,
            f"best {gap}": side.best_gap,
            "interval": side.interval,
            "best instance": side.best,
            "tried": side.tried,
            "benchmark's wins": side.benchmark_wins,
            "benchmark's best gap": side.benchmark_gap,
        }
        for side in separation.sides
    ]
    beyond = [
        {
            "winner": side.winner,
            "what differs": separation.names.of(record.indicator),
            "range in the benchmark": record.benchmark,
            "wins outside it": record.count,
            "as far as": record.furthest,
        }
        for side in separation.sides
        for record in _notable(side)[:_MOST_BEYOND]
    ]
    found = [
        {"instance": one.name, "winner": one.winner, "over": one.rival, gap: one.gap, "interval": one.interval}
        | {axis.name: value for axis, value in zip(separation.axes, one.point, strict=True)}
        for one in separation.found
    ]
    by_title = {SIDES: sides, BEYOND: beyond, FOUND: found}
    return {title: pd.DataFrame(rows).dropna(axis=1, how="all") for title, rows in by_title.items() if rows}


def _others(winner: str, separation: Separation) -> str:
    others = [name for name in separation.algorithms if name != winner]
    return others[0] if len(others) == 1 else "all the others"


def _gap_text(gap: float, interval: Interval | None, separation: Separation) -> str:
    """With its unit before it, as in `in bins, by 2`."""
    return f"in {separation.scale.measure}, by {amount_text(gap, separation.scale, interval, '95% interval ')}"


def _side_sentence(side: Side, separation: Separation) -> str:
    others = _others(side.winner, separation)
    start = separation.request.start
    if side.best_gap is not None:
        runner_up = next(one.rival for one in separation.found if one.name == side.best)
        texts = _value_texts(side.values, side.winner, runner_up)
        gap = f"{_gap_text(side.best_gap, side.interval, separation)}: {texts[side.winner]} against {texts[runner_up]}"
        if separation.margin:
            gap += ", with a millisecond added to each for the ratio"
        if start:
            return f"On {start}, {side.winner} beats {others} {gap}."
        return f"{side.winner} beats {others} on {counted(side.count, 'instance')} found. On the best, it leads {gap}."
    if start:
        return f"On {start}, {side.winner} is not shown to beat {others}."
    sentence = (
        f"No instance was found on which {side.winner} beats {others}, among {side.tried:,} tried for it in a search "
        f"of {counted(separation.runs, 'run')}."
    )
    if side.unconfirmed:
        return f"{sentence} It seemed to win on {side.unconfirmed + side.untested:,}, but fresh seeds confirmed none."
    if side.untested:
        return f"{sentence} It seemed to win on {side.untested:,}, but too few runs were left to test that."
    if side.closest is None:
        return sentence
    if side.closest >= 0:
        return f"{sentence} At best it ties."
    return f"{sentence} At best it is behind {_gap_text(side.closest, None, separation)}."


def _collection(separation: Separation) -> list[str]:
    if not (name := separation.request.collection):
        return ["They were not kept. --collection keeps them."] if separation.found and separation.moves else []
    if not separation.found:
        return [f"Nothing was added to {name}."]
    return [f"The collection {name} has the {counted(separation.instances, 'instance')} found, marked as searched."]


def example_lines(example: Example, separation: Separation) -> list[str]:
    """A sentence, and then the instance and each answer on a line of their own."""
    gap = _gap_text(example.gap, example.interval, separation)
    standing = "No step that shrinks it keeps the win"
    if not example.minimal:
        standing = "It may shrink further with a higher --max-runs"
    elif example.interval:
        standing = "No step that shrinks it clearly kept the win"
    values = _value_texts(example.values, example.winner, example.rival)
    mean = "mean " if example.interval else ""
    lines = [
        f"In its smallest example, {example.winner} beats {_others(example.winner, separation)} {gap}. {standing}:",
        _line(instance_text(example.instance)),
    ]
    for name in sorted(separation.algorithms, key=lambda name: name != example.winner):
        answer = example.answers[name]
        text = "no answer" if answer is None else answer_text(example.instance, answer)
        lines.append(_line(f"{name}, {mean}{separation.scale.measure} {values[name]}: {text}"))
    return lines


def _value_texts(values: Mapping[str, float], winner: str, runner_up: str) -> dict[str, str]:
    """With the digits that it takes to tell the winner's from the runner-up's."""
    size = max(abs(values[winner]), abs(values[runner_up]))
    lead = abs(values[winner] - values[runner_up])
    digits = max(3, 2 + math.ceil(math.log10(size / lead))) if lead else 3
    return {name: f"{value:,.0f}" if value % 1 == 0 else f"{value:,.{digits}g}" for name, value in values.items()}


def _line(text: str) -> str:
    return f"    {text}" if len(text) <= _LONGEST_LINE else f"    {text[:_LONGEST_LINE]}… (--json has all of it)"


def instance_text(instance: ProblemInstance) -> str:
    return ", ".join(f"{name} {json.dumps(plain(part))}" for name, part in instance.parts().items())


@singledispatch
def answer_text(instance: ProblemInstance, answer: Any) -> str:
    """A problem may register a clearer form."""
    return json.dumps(answer_data(answer))


def _notable(side: Side) -> list[Beyond]:
    return [record for record in side.beyond if record.count >= _NOTABLE_SHARE * side.count]


def _lacks(side: Side, separation: Separation) -> list[str]:
    if not side.count or separation.request.start:
        return []
    parts = []
    tried = counted(separation.benchmark_tried, "instance")
    if side.benchmark_wins == 0:
        parts.append(f"Of {tried} run from the benchmark, {side.winner} wins none.")
    elif side.benchmark_wins and side.benchmark_gap:
        most = amount_text(side.benchmark_gap, separation.scale)
        parts.append(f"Of {tried} run from the benchmark, {side.winner} wins {side.benchmark_wins:,}, by up to {most}.")
    for record in _notable(side)[:1]:
        way, end = ("above", "largest") if record.is_above else ("below", "least")
        limit = number_text(record.benchmark[record.is_above], 3)
        parts.append(
            f"In {record.count:,} of the {counted(side.count, 'win')} found for {side.winner}, "
            f"{separation.names.of(record.indicator)} is {way} {limit}, the {end} in the benchmark."
        )
    return [" ".join(parts)] if parts else []


def _trust(separation: Separation) -> Iterator[str]:
    runs = f"{counted(separation.runs, 'run')} of the {separation.request.max_runs:,} allowed"
    if separation.moves:
        moves = in_words([_MOVES[kind] for kind in separation.moves])
        yield f"The search moved by {moves}. It tried {counted(separation.candidates, 'instance')}, and took {runs}."
    elif separation.request.start:
        yield f"It took {runs}."
    else:
        yield f"The problem has no knobs, edits or mutate, so only the benchmark was searched. It took {runs}."
    if separation.found:
        yield _evidence(separation)
        yield "Searched instances show what can happen, and not how often."
    if not all(side.count for side in separation.sides) and not separation.request.start:
        yield "A search that finds no win does not prove that there is none. Raise --max-runs to look harder."
    if separation.margin:
        yield (
            f"A win takes a lead of over {math.expm1(separation.margin):.0%}, since clocks have their own errors. "
            "Times have a millisecond added, and a timeout counts at its limit, so a lead may be larger than is stated."
        )
    if separation.scale.is_ratio and separation.found:
        yield "The quality of the answers plays no part in these wins."
    if separation.failures:
        yield (
            f"{counted(len(separation.failures), 'run')} failed, and no failure counts as another's win. "
            f"The first, of {separation.failures[0]}."
        )
    if separation.found and not separation.can_shrink:
        yield "For the smallest examples, give the problem a method shrink(self, instance) that yields smaller ones."
    elif separation.request.shrink and len(separation.smallest) < sum(bool(side.count) for side in separation.sides):
        yield "Too few runs were left to shrink a win of every side."


def _evidence(separation: Separation) -> str:
    if separation.evidence == DETERMINISTIC:
        return "The algorithms are deterministic, so the gaps are exact."
    if separation.evidence == REPEATED:
        return "Every win came out exactly the same on fresh seeds. A solver marked `deterministic` needs no such runs."
    sentence = "Gaps are from fresh seeds, and the chance that any of the wins is luck is under 5%."
    if dropped := sum(side.unconfirmed for side in separation.sides):
        sentence += f" That leaves out {counted(dropped, 'apparent win')}, which they did not confirm."
    return sentence

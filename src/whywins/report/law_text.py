"""The sentences and the table of laws of growth."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from whywins.base.findings import counted, split_intervals
from whywins.base.labels import Naming
from whywins.intervention.claims import Crossing
from whywins.intervention.laws import FAILED, POWER, Growth, Law, Scaling
from whywins.report.gap_text import factor_of, in_words, interval_text, number_text, with_interval
from whywins.results.statistics import excludes_zero

LAWS = "Laws of growth"
CAPTION = (
    "A power law is value^rate, and an exponential law is e^(rate × value). The likelier form stands first. A law that "
    "held takes its rate from all the values, and any other from the smaller ones."
)


def _formula(law: Law, symbol: str) -> str:
    rate = _rate_text(law.rate)
    return f"{symbol}^{rate}" if law.form == POWER else f"e^({rate} × {symbol})"


def tells_apart(scaling: Scaling) -> bool:
    return bool(scaling.crossings) or rates_differ(scaling)


def rates_differ(scaling: Scaling) -> bool:
    """Whether two laws held, with forms that are settled, and are clearly not the same."""
    if not scaling.held or any(growth.is_form_open and _grows(growth.law) for growth in scaling.growths):
        return False
    first, second = (growth.law for growth in scaling.growths)
    return first.form != second.form or first.interval[0] > second.interval[1] or second.interval[0] > first.interval[1]


def law_sentence(scaling: Scaling, names: Naming) -> str:
    """The laws that held."""
    name = names.of(scaling.knob)
    laws = [growth.law for growth in scaling.growths if growth.law.held]
    clauses: list[str] = []
    for law in laws:
        interval = interval_text(law.interval, _rate_text)
        subject = f"for {law.algorithm} it" if clauses else f"growth in {scaling.measure} for {law.algorithm}"
        is_flat = not excludes_zero(law.interval)
        course = f"is about nil along {name}" if is_flat else f"follows {_formula(law, name)}{interval}"
        if law.rates:
            least, most = (_formula(replace(law, rate=rate), name) for rate in law.rates)
            course = f"ranges from {least} to {most}, depending on {in_words(map(names.of, law.depends_on))}"
        clauses.append(f"{subject} {course}")
    return f"By {scaling.evidence}, {', and '.join(clauses)}."


def crossing_sentence(scaling: Scaling, crossing: Crossing, names: Naming) -> str:
    name = names.of(scaling.knob)
    place = f"{name} rises past {with_interval(crossing.at, crossing.interval)}"
    laws = "the observed laws of growth" if scaling.evidence == "observation" else "the laws of growth"
    basis = f"By {laws}" if crossing.at <= scaling.reach else f"If {laws} hold beyond {_size_text(scaling.reach)}"
    return f"{basis}, {crossing.leader} takes the lead as {place}."


def challenge_sentences(scalings: Sequence[Scaling], names: Naming) -> list[str]:
    """How each law fared on the larger values, and which runs the laws rest on."""
    return [*(line for scaling in scalings for line in _challenges(scaling, names)), *_unfinished(scalings)]


def _challenges(scaling: Scaling, names: Naming) -> list[str]:
    name = names.of(scaling.knob)
    lines = [_challenge_sentence(growth, scaling.measure, name) for growth in scaling.growths]
    if len(scaling.growths) == 1:
        lines.append(f"The other algorithm finished too few runs for a law in {name}.")
    if scaling.evidence == "observation":
        lines.append(f"Nothing set {name}, so this growth includes that of whatever else changes with it.")
    return lines


def _unfinished(scalings: Sequence[Scaling]) -> list[str]:
    """Once, since every knob's laws rest on much the same runs."""
    lines = []
    for growth in scalings[0].growths if scalings else []:
        parts = [f"allow for {counted(growth.timeouts, 'timeout')}"] if growth.timeouts else []
        parts += [f"leave out {counted(growth.left_out, 'failed run')}"] if growth.left_out else []
        if parts:
            lines.append(f"Of {growth.runs:,} runs of {growth.law.algorithm}, the laws of growth {in_words(parts)}.")
    return lines


def law_frame(scalings: Sequence[Scaling]) -> pd.DataFrame:
    rows = [
        {
            "variable": law.knob,
            "algorithm": law.algorithm,
            "form": law.form,
            "rate": law.rate,
            "interval": law.interval,
            "averaged over": ", ".join(law.depends_on) or None,
            "verdict": law.verdict,
            "fitted up to": law.split,
            "tested up to": law.reach,
            "measured / foretold": factor_of(law.miss),
        }
        for scaling in scalings
        for growth in scaling.growths
        for law in filter(None, [growth.law, growth.rival])
    ]
    return split_intervals(pd.DataFrame(rows).dropna(axis=1, how="all"))


def _challenge_sentence(growth: Growth, measure: str, name: str) -> str:
    law = growth.law
    kind = "a power law" if law.form == POWER else "an exponential law"
    subject = f"{measure} of {law.algorithm}"
    fit = f"{kind} fitted up to {_size_text(law.split)}"
    reach = _size_text(law.reach)
    if law.held:
        other = "an exponential law" if law.form == POWER else "a power law"
        rival = f"though {other} is not ruled out" if growth.is_form_open else f"and {other} did not"
        ending = f", {rival}" if growth.rival and _grows(law) else ""
        return f"Along {name}, {fit} foretold the {subject} up to {reach}{ending}."
    if law.verdict != FAILED or growth.is_form_open:
        return f"Along {name}, no law is established for the {subject}: the runs are too few or too noisy to test one."
    verdict = "neither a power nor an exponential law fits" if growth.rival else "no exponential law fits"
    if not excludes_zero(law.miss_interval):  # it is wrong elsewhere
        return f"Along {name}, {verdict} the {subject}."
    miss = f"{number_text(factor_of(abs(law.miss)))} times too {'low' if law.miss > 0 else 'high'}"
    return f"Along {name}, {verdict} the {subject}: {fit} is {miss} at {reach}."


def _grows(law: Law) -> bool:
    return law.interval[0] > 0


def _rate_text(rate: float) -> str:
    return number_text(rate, 3)


def _size_text(size: float) -> str:
    return number_text(int(size) if size.is_integer() else size)

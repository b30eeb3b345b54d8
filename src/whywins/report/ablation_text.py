"""The sentences and tables of experiments on a design: an ablation, and the effects of components."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from whywins.base.errors import listing
from whywins.base.findings import CHANGE, DIFFERENCE, TRUST, WHERE, Account, cell_text, counted, split_intervals
from whywins.base.labels import Naming
from whywins.intervention.ablation_result import EVERYWHERE, Ablation, Difference, Interaction, Shares
from whywins.intervention.components import ComponentEffect, ComponentEffects
from whywins.report.gap_text import amount_text, gap_column, percent_text
from whywins.report.lettering import capitalised
from whywins.results.caveats import search_warning
from whywins.results.pairs import Scale

DIFFERENCES = "Differences"
_MOST_NAMED = 3


def account(ablation: Ablation) -> Account:
    names = Naming(ablation.names)
    regions = [f"Where {names.in_region(part.region)}, {shares_text(part)}" for part in ablation.regions]
    answer = [f"By experiment, {shares_text(ablation.overall)}"]
    if ablation.featured() != [ablation.overall]:
        answer = [
            f"Over all instances, {_finding(ablation.overall)}",
            *(finding_sentence(part, names) for part in ablation.featured()),
        ]
    if ablation.provenance:
        answer = [*search_warning(ablation.provenance), *answer]
    return Account({DIFFERENCE: answer}, {WHERE: regions, TRUST: _basis(ablation)}, is_prose=True)


def shares_text(shares: Shares, better: str | None = None) -> str:
    """`better` is another name for the algorithm that leads."""
    return " ".join([_finding(shares, better), *_asides(shares, better)])


def finding_sentence(shares: Shares, names: Naming) -> str:
    where = "" if shares.region == EVERYWHERE else f" where {names.in_region(shares.region)},"
    return f"By experiment,{where} {_finding(shares)}"


def asides(ablation: Ablation) -> list[str]:
    return _asides(ablation.overall) if ablation.featured() == [ablation.overall] else []


def interaction_sentence(interaction: Interaction, scale: Scale, names: Naming) -> str:
    there = amount_text(interaction.gain_there, scale)
    elsewhere = amount_text(interaction.gain_elsewhere, scale)
    otherwise = elsewhere if interaction.gain_elsewhere >= 0 else f"a loss of {elsewhere}"
    where = names.in_region(interaction.region)
    subject = capitalised(interaction.meaning) if interaction.meaning else interaction.setting
    return f"{subject} helps more where {where}: by {there} on average, against {otherwise}."


def tables(ablation: Ablation) -> dict[str, pd.DataFrame]:
    found = {DIFFERENCES: _frame([ablation.overall]).drop(columns="region")}
    if ablation.regions:
        found["Differences by region"] = _frame(ablation.regions)
    if ablation.interactions:
        found["Where each difference helps"] = pd.DataFrame(
            {
                "setting": each.setting,
                "where": each.region,
                "gain there": each.gain_there,
                "gain elsewhere": each.gain_elsewhere,
                "p": each.p_value,
            }
            for each in ablation.interactions
        )
    return found


def _finding(shares: Shares, better: str | None = None) -> str:
    top, *rest = shares.differences
    if shares.better is None or top.share is None:
        return "there is no clear mean gap to share out."
    lead = f"{better or shares.better}'s lead in {shares.measure}"
    if not rest:
        return f"{top.setting}, instead of {top.instead_of}, is the only difference, and so accounts for {lead}."
    if _is_one_alone(shares):
        return f"{_title(top)} accounts for all of {lead}."
    if top.interval is None:
        return f"{_title(top)} has the largest part in {lead} on these instances: {percent_text(top.share)}."
    low, high = map(percent_text, top.interval)
    share = f"{percent_text(top.share)} ({low} to {high})"
    if not shares.rivals:
        return f"{_title(top)} has the largest part in {lead}: {share}."
    close = [other.setting for other in rest if other.setting in shares.rivals]
    either = " or ".join(close) if len(close) <= _MOST_NAMED else listing(close, _MOST_NAMED)
    return f"{_title(top)} accounts for {share} of {lead}, but cannot be told from {either}."


def _asides(shares: Shares, better: str | None = None) -> list[str]:
    """The size of the lead, and what the differences gain alone."""
    top, *rest = shares.differences
    if shares.better is None or top.alone is None or _is_one_alone(shares):
        return []
    lead = f"In the ablation's runs {better or shares.better} leads in {shares.unit}"
    size = amount_text(shares.gap, shares.scale)
    lines = [f"{lead} by {size}, and {top.setting} alone gains {percent_text(top.alone)} of that."]
    least = rest[-1]
    if (top.share or 0) > 1 and least.interval and least.interval[1] < 0:
        lines.append(f"A share can pass 100% because {least.setting} works against the lead ({least.share:.0%}).")
    if shares.stand_in:
        total = sum(difference.alone or 0 for difference in shares.differences)
        lines.append(f"The differences stand in for each other: alone, their gains add up to {total:.0%}.")
    if shares.need_each_other:
        lines.append("The differences need each other: alone, they gain less than the gap.")
    return lines


def _is_one_alone(shares: Shares) -> bool:
    return all(other.change == 0 and not other.alone for other in shares.differences[1:])


def _title(difference: Difference) -> str:
    return f"{difference.meaning} ({difference.setting})" if difference.meaning else difference.setting


def _basis(ablation: Ablation) -> list[str]:
    hybrids = "A sample of the hybrids" if ablation.sampled else "Every hybrid"
    lines = [
        f"{hybrids} between {ablation.a} and {ablation.b} had {counted(ablation.runs, 'run')} on each of "
        f"{counted(ablation.overall.instances, 'instance')}. Shares are Shapley values."
    ]
    if ablation.invalid_hybrids:
        lines.append(
            f"{counted(ablation.invalid_hybrids, 'hybrid')} cannot run, or failed more often than both algorithms. "
            "There the differences are taken to add up."
        )
    return lines


def _frame(parts: Sequence[Shares]) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "region": part.region,
            "gap in": part.measure,
            "setting": difference.setting,
            "change": difference.change,
            "unit": gap_column(part.scale),
            "share": difference.share,
            "share interval": difference.interval,
            "alone": difference.alone,
            "alone interval": difference.alone_interval,
        }
        for part in parts
        for difference in part.differences
    )
    if parts[0].gap_interval is None:  # the instances are no sample
        table = table.drop(columns=["share interval", "alone interval"])
    return split_intervals(table.astype({"share": float, "alone": float}))


def components_account(found: ComponentEffects) -> Account:
    names = Naming(found.names)
    lines = [f"Each component of {found.algorithm} was changed alone, with the others at its own settings."]
    for region in dict.fromkeys(effect.region for effect in found.effects):
        clear = [effect for effect in found.effects if effect.region == region and effect.loss.clear]
        ranked = sorted(clear, key=lambda effect: effect.loss.change)
        findings = [_effect_text(effect, "helps", found.unit) for effect in ranked[:1] if effect.loss.change < 0]
        findings += [_effect_text(effect, "hurts", found.unit) for effect in ranked[-1:] if effect.loss.change > 0]
        told = ", and ".join(findings) or "no component clearly changes the result"
        lines.append(f"For {names.in_region(region)}, {told}.")
    return Account({CHANGE: lines})


def _effect_text(effect: ComponentEffect, verb: str, unit: str) -> str:
    return f"{effect.setting} {verb} most (by {cell_text(abs(effect.loss.change))} in {unit})"


def components_tables(found: ComponentEffects) -> dict[str, pd.DataFrame]:
    with np.errstate(over="ignore"):  # a region of two groups may have no upper limit
        rows = [
            {
                "region": effect.region,
                "setting": effect.setting,
                f"worse by, in {found.unit}": effect.loss.change,
                "interval": effect.loss.interval,
                "time factor": np.exp(effect.log_time.change),
                "time interval": np.exp(effect.log_time.interval).tolist(),
            }
            for effect in found.effects
        ]
    return {f"Effects of the components of {found.algorithm}": split_intervals(pd.DataFrame(rows))} if rows else {}

"""The sentences and tables of a redesign."""

import math

import pandas as pd

from whywins.base.errors import listing
from whywins.base.findings import CHANGE, TRUST, Account, counted
from whywins.intervention.ablation_result import EVERYWHERE
from whywins.intervention.baselines import BETTER, CONTAINED, LEVEL, PARENT, SINGLE, Baseline
from whywins.intervention.redesign import Redesign
from whywins.report import ablation_text
from whywins.report.comparison_tables import ALGORITHMS
from whywins.report.gap_text import amount_text
from whywins.results.caveats import caveats, search_warning
from whywins.results.pairs import Gap

BASELINES = "Baselines, on the held-out instances"
CHANGES = "Each change's share of the gain"
_EFFORT_NOISE = 1.1  # effort up to this much beyond the limit may be the luck of the held-out instances


def account(redesign: Redesign) -> Account:
    details = {CHANGE: [*rule(redesign), *derivation(redesign)], TRUST: cautions(redesign)}
    return Account({CHANGE: [verdict(redesign)]}, details)


def verdict(redesign: Redesign) -> str:
    """Which baselines it beats, on quality and at what effort."""
    by_name = {baseline.name: baseline for baseline in reversed(redesign.baselines)}  # one may have two roles
    instances = counted(len(redesign.comparison.table), "held-out instance")
    if warning := search_warning(redesign.comparison.provenance):
        rivals = [by_name[name] for name in redesign.improves_on]
        counts = listing(f"wins {one.wins:,} and loses {one.losses:,} against {one.name}" for one in rivals)
        return " ".join([*warning, f"On {instances}, {redesign.algorithm.name} {counts}."])
    *clauses, last = [baseline_clause(by_name[name], gap) for name, gap in _quality_gaps(redesign).items()]
    standing = f"{', '.join(clauses)}, and {last}" if clauses else last
    return (
        "; ".join(
            [f"On {instances}, {redesign.algorithm.name} {standing}", *_failures(redesign), *_idle_parts(redesign)]
        )
        + "."
    )


def rule(redesign: Redesign) -> list[str]:
    return ["Its rule:", *(f"    {line}" for line in redesign.algorithm.rule)]


def derivation(redesign: Redesign) -> list[str]:
    """What it cost, and where its gain comes from."""
    cost = "" if redesign.is_switch else f", in {counted(redesign.runs, 'run')} of the {redesign.max_runs:,} allowed"
    return [
        f"The redesign was derived on {counted(len(redesign.algorithm.training_keys), 'other instance')}{cost}.",
        *_without_branches(redesign),
        *_shares(redesign),
    ]


def cautions(redesign: Redesign) -> list[str]:
    return [*_overspending(redesign), *caveats(redesign.comparison.table, redesign.comparison.provenance)]


def tables(redesign: Redesign) -> dict[str, pd.DataFrame]:
    effects = {title: table for found in redesign.effects for title, table in found.tables().items()}
    return brief_tables(redesign) | redesign.comparison.tables() | effects


def brief_tables(redesign: Redesign) -> dict[str, pd.DataFrame]:
    rivals = [baseline for baseline in redesign.baselines if baseline.role != SINGLE or not redesign.is_one_setting]
    baselines = pd.DataFrame(map(vars, rivals)).drop(columns=["beaten", "mean", "interval", "time", "effort_is_noise"])
    if redesign.comparison.table.measure.is_runtime:
        speed_ups = [math.exp(baseline.time.mean) if baseline.time else 1.0 for baseline in rivals]
        baselines = baselines.assign(quality=speed_ups).rename(columns={"quality": "speed-up"})
    measure = redesign.comparison.table.measure.name
    titles = {"name": "baseline", "difference": f"difference in mean {measure}", "effort_ratio": "effort ratio"}
    if redesign.comparison.provenance.searched:
        baselines = baselines.drop(columns="quality", errors="ignore")
    tables = {BASELINES: baselines.rename(columns=titles)}
    if redesign.changes:
        shares = [
            found.brief_tables()[ablation_text.DIFFERENCES].assign(where=found.overall.region)
            for found in redesign.changes
        ]
        tables[CHANGES] = pd.concat(shares, ignore_index=True)
    return tables | {ALGORITHMS: redesign.comparison.brief_tables()[ALGORITHMS]}


def _quality_gaps(redesign: Redesign) -> dict[str, Gap]:
    """The redesign's advantage over each baseline."""
    return {pair.b: pair.quality for pair in redesign.comparison.pairs if pair.a == redesign.algorithm.name}


def _failures(redesign: Redesign) -> list[str]:
    failed = redesign.comparison.table.means("failed").mean()
    if failed[redesign.algorithm.name] <= failed[redesign.parent]:
        return []
    own = failed[redesign.algorithm.name]
    return [f"it fails on {own:.1%} of its runs, and its parent on {failed[redesign.parent]:.1%}"]


def _idle_parts(redesign: Redesign) -> list[str]:
    if redesign.is_switch and not redesign.has_branches:
        return [f"switching adds nothing, and it is {redesign.algorithm.members[0].name} unchanged"]
    if redesign.is_parent and redesign.effort < 1:
        return ["no setting was found that spends as little as was asked, and it is the parent unchanged"]
    if redesign.is_parent:
        return ["the search adds nothing, and it is the parent unchanged"]
    idle = []
    parent = redesign.baseline(PARENT)
    is_faster = parent.time is not None and parent.time.interval[0] > 0
    if not redesign.is_switch and not is_faster and BETTER not in (parent.quality, parent.mean):
        aspect = "to quality " if parent.beaten and not parent.time else ""
        idle.append(f"the search adds nothing {aspect}that these instances show")
    kinds = {"branches": redesign.causes, "rules on the situation": redesign.asked}
    if redesign.is_one_setting:
        tried = " and ".join(kind for kind, subjects in kinds.items() if subjects)
        reason = f"{tried} add nothing that could be shown" if tried else "no branch could be tried"
        idle.append(f"it is one setting for all, since {reason}")
    elif not (single := redesign.baseline(SINGLE)).beaten and single.mean != BETTER:
        idle.append(
            f"the {'rules' if redesign.algorithm.has_policies else 'branches'} add nothing that these instances show"
        )
    return idle


def _without_branches(redesign: Redesign) -> list[str]:
    if not redesign.is_one_setting:
        return [f"The best single setting is {redesign.baseline(SINGLE).name}."]
    if redesign.causes:
        causes = listing(map(redesign.names.of, redesign.causes))
        return [f"It might have branched on {causes}, but no other choice held up in any region."]
    return [
        "No branch was tried. That takes a cause from the model that can be read cheaply before a run, and "
        "enough runs and groups to test it."
    ]


def _shares(redesign: Redesign) -> list[str]:
    if redesign.is_switch or redesign.is_parent or (redesign.algorithm.has_policies and not redesign.changes):
        return []
    if not redesign.changes:
        return ["Too few runs or instances were left to share the gain among the changes. `whywins ablate` does it."]
    lines = []
    for found in redesign.changes:
        shares = found.overall
        instances = counted(shares.instances, "held-out instance")
        region = "" if shares.region == EVERYWHERE else f" ({shares.region})"
        told = ablation_text.shares_text(shares, "the variant" if shares.better == found.a else None)
        lines.append(f"By ablation on {instances}{region}, {told}")
    changed = sum(branch.algorithm.name != redesign.parent for branch in redesign.algorithm.branches)
    if len(redesign.changes) < changed:
        lines.append("The other branches had too few runs or instances for that. `whywins ablate` does it.")
    return lines


def _overspending(redesign: Redesign) -> list[str]:
    ratio = redesign.baseline(PARENT).effort_ratio
    if (
        redesign.is_switch
        or redesign.comparison.table.measure.is_runtime
        or ratio is None
        or ratio <= _EFFORT_NOISE * redesign.effort
    ):
        return []
    return [f"Here it spends {ratio:.0%} of its parent's effort, which is more than the {redesign.effort:.0%} allowed."]


def baseline_clause(baseline: Baseline, quality: Gap) -> str:
    titles = {PARENT: f"its parent {baseline.name}", SINGLE: f"the {SINGLE}", CONTAINED: f"{baseline.name} alone"}
    title = titles.get(baseline.role, baseline.name)
    if (time := baseline.time) is not None:
        if not time.is_clear:
            return f"is not clearly faster than {title}"
        amount = amount_text(time.mean, time.scale, time.interval)
        return f"is {'faster' if time.mean > 0 else 'slower'} than {title} by {amount}"
    effort = _effort_text(baseline)
    if baseline.mean not in (LEVEL, baseline.quality):
        relative = "no clear difference" if baseline.quality == LEVEL else f"{baseline.quality} quality"
        return f"has a {baseline.mean} mean than {title} (but {relative} as a ratio){effort}"
    if baseline.quality == LEVEL and baseline.beaten:
        return f"beats {title} by {baseline.wins:,} wins to {baseline.losses:,} (not on mean quality){effort}"
    if baseline.quality == LEVEL:
        return f"is not clearly better than {title} in {quality.scale.measure}{effort}"
    verb = "beats" if baseline.quality == BETTER else "loses to"
    amount = amount_text(quality.mean, quality.scale, quality.interval)
    return f"{verb} {title} in {quality.scale.measure} by {amount}{effort}"


def _effort_text(baseline: Baseline) -> str:
    if (ratio := baseline.effort_ratio) is None:
        return ""
    if baseline.effort_is_noise:
        return " (with no clear difference in time)"
    return f" at {ratio:.0%} of its effort" if ratio < 2 else f" at {ratio:,.1f} times its effort"

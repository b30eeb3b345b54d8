"""What a page shows of each kind of result, and in what order."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, singledispatch
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from whywins.base.findings import Findings
from whywins.causal import wording
from whywins.causal.model import CausalModel
from whywins.causal.survey import Survey
from whywins.causal.variables import OUTCOME_NAME
from whywins.intervention.ablation_result import Ablation
from whywins.intervention.claims import Claim
from whywins.intervention.components import ComponentEffects
from whywins.intervention.explanation import Explanation
from whywins.intervention.redesign import BASELINES, CHANGES, Redesign
from whywins.intervention.verdicts import Verification
from whywins.problem.instance import ProblemInstance
from whywins.report import comparison_figures, model_figures, result_figures
from whywins.report.graph_figure import tiered_graph
from whywins.results.comparison import Comparison
from whywins.selection.policies import Policy
from whywins.selection.selection import Selection

_MOST_BARS = 24
_GRAPH_CAPTION = (
    "Dark edges touch the outcome. A percentage is the share of subsamples that found the edge, and dotted edges fell "
    "below half. A line without a head has no decided direction. An open circle marks an edge to the outcome that a "
    "hidden common cause could explain."
)


@dataclass(frozen=True)
class Block:
    title: str
    caption: str = ""
    draw: Callable[[], Figure] | None = None
    table: pd.DataFrame | None = None
    folded: bool = False  # detail that most readers skip


def _tables(tables: Mapping[str, pd.DataFrame], folded: bool = False) -> Iterator[Block]:
    return (Block(title, table=table, folded=folded) for title, table in tables.items())


@singledispatch
def blocks(result: Any) -> Iterator[Block]:
    yield from _tables(result.tables())


@blocks.register
def _model(model: CausalModel, verdicts: Mapping[str, str] | None = None) -> Iterator[Block]:
    tables = model.tables()
    counts = "Counts and intervals are from the instances that the rules were learned on; accuracy, below, is held out."
    yield Block(wording.RULES, counts, table=tables.pop(wording.RULES))
    if wording.GAPS in tables:
        caption = f"In {model.measure}. The lead is negative where {model.b} is better."
        yield Block(wording.GAPS, caption, table=tables.pop(wording.GAPS))
    if model.points:
        caption = "Lines are the rules' cuts. Shading shows the predicted winner, unless a further indicator decides."
        yield Block("Dominance regions", caption, partial(model_figures.region_map, model))
    for name, network in ({"": model.network} | model.other_networks).items():
        if network is not None:
            yield Block(
                f"Causal graph{name and f' with {name}'}",
                _GRAPH_CAPTION,
                partial(tiered_graph, network.graph(), verdicts),
            )
    if model.trajectories:
        caption = (
            "One run of each algorithm, on an instance of middling size from the widest region that each one wins."
        )
        yield Block("Sample trajectories", caption, partial(model_figures.trajectories, model))
    captions = {
        wording.ACCURACY: "Cross-validated, with cuts, indicators and structure chosen again inside every fold.",
        wording.POST_RUN_RULES: "These may use the runs' behaviour, so they explain results but cannot predict.",
        wording.PROBABILITIES: "Counted for each combination of causes. Experience is the number of instances.",
    }
    for title in (*captions, wording.INDICATORS):
        if title in tables:
            yield Block(title, captions.get(title, ""), table=tables.pop(title), folded=title == wording.POST_RUN_RULES)
    if model.status == "explained" and "calibration" in model.accuracy:
        tables["Calibration of the pre-run probabilities, held out"] = pd.DataFrame(model.accuracy["calibration"])
    if (network := model.network) is not None:
        tables |= {
            f"Probability table of {name}": network.table(name) for name in network.names if name != OUTCOME_NAME
        }
    yield from _tables(tables, folded=True)


@blocks.register
def _explanation(model: Explanation) -> Iterator[Block]:
    if model.ablation:
        yield from (block for block in _ablation(model.ablation) if block.draw)
    yield from _claims(model.claims)
    yield from _model(model, {claim.variable: claim.verdict for claim in model.claims})


def _claims(claims: Sequence[Claim]) -> Iterator[Block]:
    if tested := [claim for claim in claims if claim.interval]:
        caption = "Intervals allow for the number of claims."
        yield Block("Predicted and observed", caption, partial(result_figures.claims_tested, tested))


@blocks.register
def _verification(verification: Verification) -> Iterator[Block]:
    yield from _claims(verification.claims)
    for title, table in verification.brief_tables().items():
        yield Block(title, "What else moved is given in percentile points of the training instances.", table=table)
    yield from _model(verification.model, {claim.variable: claim.verdict for claim in verification.claims})


@blocks.register
def _comparison(comparison: Comparison) -> Iterator[Block]:
    brief = comparison.brief_tables()
    caption = "Each total sums, over instances, the mean over runs."
    if "share with top fitness" in brief["Algorithms"]:
        caption += " Top fitness is the highest among these algorithms on an instance, ties included."
    yield Block("Algorithms", caption, table=brief["Algorithms"])
    caption = "Wins are a's, on common seeds. P-values (Holm) and 95% intervals (Bonferroni) allow for the other rows."
    yield Block("Pairs", caption, table=brief["Pairs"], folded=len(comparison.pairs) > 15)
    yield Block(
        "Performance profile", "Higher is better.", partial(comparison_figures.performance_profile, comparison.table)
    )
    yield from _tables({title: table for title, table in brief.items() if title not in ("Algorithms", "Pairs")})
    if comparison.ranking:
        caption = "Each group of instances counts once. Algorithms in one box cannot be told apart (Nemenyi's test)."
        yield Block("Mean ranks", caption, partial(comparison_figures.critical_differences, comparison.ranking))
    for pair in comparison.featured_pairs():
        names = (pair.a, pair.b)
        suffix = f": {pair.a} against {pair.b}" if len(comparison.pairs) > 1 else ""
        if regions := [region for region in comparison.regions if (region.a, region.b) == names]:
            caption = "Regions were learned on some of the instances, and are counted on the others."
            yield Block(f"Regions{suffix}", caption, partial(comparison_figures.wins_by_group, regions[:_MOST_BARS]))
        if races := [race for race in comparison.races if (race.a, race.b) == names]:
            unit = str(comparison.budget_unit)
            caption = "Instances ahead less instances behind, with a 95% band. A dotted line marks a change of lead."
            yield Block(f"Lead by budget{suffix}", caption, partial(comparison_figures.lead_by_budget, races, unit))
            caption = "Means over instances, as a share of the value. Lower is better."
            yield Block(f"Convergence{suffix}", caption, partial(comparison_figures.convergence, races, unit))
    yield from _tables(
        {title: table for title, table in comparison.tables().items() if title not in brief}, folded=True
    )


@blocks.register
def _selection(selection: Selection) -> Iterator[Block]:
    yield from _tables(selection.tables())
    if selection.scores["single_best"]["gap_closed"] is not None:
        yield Block(
            "Gap closed", "With 95% intervals from a paired bootstrap.", partial(result_figures.gap_closed, selection)
        )
    for name, policy in selection.policies.items():
        yield from policy_blocks(policy, name, selection.example)


@singledispatch
def policy_blocks(policy: Policy, name: str, example: ProblemInstance | None) -> Iterator[Block]:
    """A problem's own selectors may have something to show."""
    yield from ()


@blocks.register
def _ablation(ablation: Ablation) -> Iterator[Block]:
    shown = [ablation.overall] if ablation.overall.better else [part for part in ablation.regions if part.better][:2]
    for shares in shown if len(ablation.differences) > 1 else []:
        place = "" if shares is ablation.overall else f", where {shares.region}"
        caption = "From runs of the hybrids between the two, with 95% intervals."
        yield Block(f"Which difference matters{place}", caption, partial(result_figures.shares_of_gap, shares))
    yield from _tables(ablation.tables(), folded=True)


@blocks.register
def _components(found: ComponentEffects) -> Iterator[Block]:
    if found.effects:
        caption = "Each setting against the algorithm's own, by region, changed alone. Intervals hold jointly."
        yield Block(f"Components of {found.algorithm}", caption, partial(result_figures.component_effects, found))
    yield from _tables(found.tables(), folded=True)


@blocks.register
def _redesign(redesign: Redesign) -> Iterator[Block]:
    tables = redesign.brief_tables()
    caption = "Verdicts, counts and ratios are the redesign's, on common seeds. Intervals allow for groups."
    yield Block(BASELINES, caption, table=tables[BASELINES])
    for shares in (found.overall for found in redesign.changes):
        if shares.better and len(shares.differences) > 1:
            caption = "From runs of the hybrids between the parent and the variant, with 95% intervals."
            named = replace(shares, better=redesign.parent if shares.better == redesign.parent else "the variant")
            yield Block(f"Which change matters: {shares.region}", caption, partial(result_figures.shares_of_gap, named))
    if CHANGES in tables:
        yield Block(CHANGES, "Shapley values, and what each change gains alone.", table=tables[CHANGES])
    for part in (redesign.comparison, *redesign.effects):
        yield from blocks(part)


def chapters(result: Findings, title: str = "") -> list[tuple[str, list[str], Any]]:
    """A title, conclusions and a result for each chapter of a page."""
    if isinstance(result, Survey):
        overview = (title or "All algorithms", result.conclusions()[:2], result.comparison)
        return [overview, *(chapter for model in result.models for chapter in chapters(model))]
    model = result.model if isinstance(result, Verification) else result
    if isinstance(model, CausalModel):
        lines = model.conclusions() + (result.conclusions() if result is not model else [])
        return [(title or f"{model.a} against {model.b}: who wins, where and why", lines, result)]
    kinds = {
        Comparison: "Algorithms compared",
        Selection: "Algorithm selection",
        Redesign: "A redesign",
        ComponentEffects: "Component effects",
        Ablation: "Which difference matters",
    }
    return [(title or kinds.get(type(result), "Results"), result.conclusions(), result)]


def summary(result: Any, lines: list[str]) -> str:
    """A chapter's main point, for the head of a page that has several."""
    if isinstance(result, Redesign):
        return result.verdict()
    if isinstance(result, Verification):
        return " ".join([*result.model.conclusions()[1:3], result.conclusions()[0]])
    return " ".join(lines[:3])

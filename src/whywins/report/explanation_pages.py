"""The chapters of a causal model and of its verification."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from whywins.base.account import BUDGET, CHANGE, TRUST, WHERE, WHY
from whywins.base.errors import listing
from whywins.base.labels import Labels
from whywins.causal import wording
from whywins.causal.model import CausalModel
from whywins.causal.network import Network
from whywins.causal.statuses import EXPLAINED
from whywins.causal.variables import OUTCOME_NAME
from whywins.intervention.claims import ALSO_MOVED, EXPERIMENTS, Claim
from whywins.intervention.explanation import Explanation
from whywins.intervention.verdicts import Verification
from whywins.report import commands, region_figure, result_figures
from whywins.report.comparison_pages import race_blocks
from whywins.report.experiment_pages import share_blocks
from whywins.report.graph_figure import graph_caption, tiered_graph
from whywins.report.page import Block, Chapter, Section, folded, table_blocks, taken
from whywins.report.record import Record
from whywins.report.trajectory_figure import trajectories

Tables = dict[str, pd.DataFrame]


def model_chapter(found: CausalModel) -> Chapter:
    model = found if isinstance(found, Explanation) else Explanation.of(found)
    account = found.account()
    tables = model.tables()
    differences = {title: tables.pop(title) for title in (model.ablation.tables() if model.ablation else ())}
    shares = share_blocks(model.ablation, model.names) if model.ablation else []
    blocks = {
        WHERE: _where_blocks(model, tables),
        WHY: _why_blocks(model, tables),
        BUDGET: race_blocks([model.race], str(model.budget_unit), model.names) if model.race else [],
        CHANGE: [*shares, *folded(table_blocks(differences))],
        TRUST: _trust_blocks(model, tables),
    }
    return Chapter.of(
        title=f"{model.a} against {model.b}: who wins, where and why",
        answer=account.answer,
        sections=[Section(topic, account.details.get(topic, []), own) for topic, own in blocks.items()],
        names=model.names,
        record=Record.of(model.provenance, commands.for_model(model)),
    )


def verification_chapter(verification: Verification) -> Chapter:
    model = verification.model
    account = verification.account()
    tables = verification.tables()
    graphs = _graph_blocks(model, verification.claims)
    verdicts = [*_claim_blocks(model, verification.claims, tables), *graphs]
    drawn = {block.title for block in verdicts}
    observed = model_chapter(replace(model, claims=[]) if isinstance(model, Explanation) else model)
    background = folded(block for block in observed.blocks() if block.title not in drawn)
    before = [model.account().paragraph] if verification.claims else []
    design = verification.design
    facts = {"level_of_each_interval": design.interval_level, "versions_of_the_test": design.versions} if design else {}
    return Chapter.of(
        title=f"{model.a} against {model.b}: the claims, tested",
        answer=account.answer,
        sections=[
            Section("The verdicts", account.further, verdicts),
            Section("The model, as it stood before", before, background),
        ],
        names=model.names,
        record=Record.of(model.provenance, commands.for_verification(verification), **facts),
    )


def _where_blocks(model: CausalModel, tables: Tables) -> list[Block]:
    blocks = []
    if model.points:
        blocks.append(Block("Dominance regions", _map_caption(model), partial(region_figure.region_map, model)))
    counts = (
        "By observation. Counts and intervals are from the instances that the rules were learned on. A winner is "
        "clear if it is ahead of the next outcome by more than chance."
    )
    gaps = f"In {model.measure}. The lead is negative where {model.b} is better."
    after = "These may use the runs' behaviour, so they explain results but cannot predict."
    details = [*taken(tables, wording.GAPS, gaps), *taken(tables, wording.POST_RUN_RULES, after)]
    return [*blocks, *taken(tables, wording.RULES, counts), *folded(details)]


def _map_caption(model: CausalModel) -> str:
    caption = "Each point is an instance, and the lines are the rules' cuts."
    if any(rule.clear for rule in model.rules):
        caption += " Shading marks where the rules are clear."
    if len(model.points) == 1:
        caption += " Points are spread upwards at random."
    if others := list(model.points)[region_figure.MAPPED :]:
        caption += f" The rules also use {listing(map(model.names.of, others))}, which the map cannot show."
    return caption


def _why_blocks(model: Explanation, tables: Tables) -> list[Block]:
    blocks = [*_graph_blocks(model, model.claims), *_claim_blocks(model, model.claims, tables)]
    if model.trajectories:
        caption = (
            "One run of each, on an instance whose runs are of middling length. The winner is judged on all runs, and "
            "may win on time, which counts rejected solutions too."
        )
        blocks.append(Block("Sample trajectories", caption, partial(trajectories, model)))
    counted = "Counted for each combination of causes. Experience is the number of instances."
    details = [
        *taken(tables, wording.INDICATORS, "Cuts part an indicator into its levels in the graph."),
        *taken(tables, wording.PROBABILITIES, counted),
        *taken(tables, wording.EDGES),
    ]
    if model.network is not None and (others := _other_probabilities(model.network, model.names)):
        details.append(Block("Probability tables of the other variables", parts=others))
    return [*blocks, *folded(details)]


def _other_probabilities(network: Network, names: Labels) -> list[Block]:
    blocks = []
    for name in network.names:
        if name == OUTCOME_NAME:
            continue
        table = wording.probability_frame(network, name)
        if choice := names.choice(name):
            table = table.rename(columns={"P(≤ 0)": "P(other)", "P(> 0)": f"P({choice.word})"})
        blocks.append(Block(f"Probability table of {names.of(name)}", table=table))
    return blocks


def _trust_blocks(model: CausalModel, tables: Tables) -> list[Block]:
    caption = "Cross-validated, with cuts, indicators and structure chosen again inside every fold."
    accuracy = taken(tables, wording.ACCURACY, caption)
    if model.status == EXPLAINED and "calibration" in model.accuracy:
        tables["Calibration of the pre-run probabilities, held out"] = pd.DataFrame(model.accuracy["calibration"])
    return [*accuracy, *folded(table_blocks(tables))]


def _graph_blocks(model: CausalModel, claims: Sequence[Claim]) -> list[Block]:
    verdicts = {claim.variable: claim.verdict_text for claim in claims}
    graphs = {"Causal graph": model.network.graph()} if model.network else {}
    graphs |= {f"Causal graph with {name}": network.graph() for name, network in model.other_networks.items()}
    return [
        Block(title, graph_caption(graph, verdicts), partial(tiered_graph, graph, verdicts, model.names))
        for title, graph in graphs.items()
    ]


def _claim_blocks(model: CausalModel, claims: Sequence[Claim], tables: Tables) -> list[Block]:
    blocks = []
    if tested := [claim for claim in claims if claim.interval]:
        caption = "By experiment on fresh instances. Intervals allow for the number of claims."
        draw = partial(result_figures.claims_tested, tested, model.a, model.names)
        blocks.append(Block("Predicted and observed", caption, draw))
    shifts = "Mean shifts, as shares of the training instances."
    return [*blocks, *folded([*taken(tables, EXPERIMENTS), *taken(tables, ALSO_MOVED, shifts)])]

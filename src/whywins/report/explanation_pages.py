"""The chapters of a causal model and of its verification."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from whywins.base.errors import listing
from whywins.base.findings import BUDGET, CHANGE, EFFORT, HOW, TRUST, WHERE, WHO, WHY
from whywins.base.labels import Labels
from whywins.causal.model import EXPLAINED, CausalModel
from whywins.causal.network import Network
from whywins.causal.variables import OUTCOME_NAME, knob_of
from whywins.intervention.claims import EDIT, KNOB, Claim, Experiment
from whywins.intervention.explanation import Explanation, Verification
from whywins.report import (
    ablation_text,
    commands,
    experiment_figures,
    law_text,
    mechanism_text,
    model_figures,
    model_tables,
)
from whywins.report.comparison_pages import race_blocks
from whywins.report.comparison_tables import GAPS
from whywins.report.experiment_figures import mechanism_figure
from whywins.report.experiment_pages import share_blocks
from whywins.report.experiment_text import EXPERIMENTS
from whywins.report.graph_figure import graph_caption, tiered_graph
from whywins.report.model_figures import trajectories
from whywins.report.page import Block, Chapter, Record, Section, folded, table_blocks, taken


def model_chapter(explanation: Explanation) -> Chapter:
    model = explanation.model
    ablation = explanation.ablation
    account = explanation.account()
    tables = explanation.tables()
    differences = {title: tables.pop(title) for title in (ablation_text.tables(ablation) if ablation else ())}
    shares = share_blocks(ablation, model.names) if ablation else []
    races = race_blocks([explanation.race], str(explanation.budget_unit), model.names) if explanation.race else []
    curves = _curve_blocks(explanation.experiment, model)
    blocks = {
        HOW: _mechanism_blocks(explanation, tables),
        WHY: [*curves, *_claim_blocks(tables), *_law_blocks(explanation, tables), *_why_blocks(explanation, tables)],
        WHERE: _where_blocks(model, tables),
        CHANGE: [*shares, *folded(table_blocks(differences))],
        EFFORT: folded(taken(tables, GAPS, "The first algorithm's mean advantage. The gap in time is a log ratio.")),
        BUDGET: races,
        TRUST: _trust_blocks(model, tables),
    }
    topics = [WHO, *((WHY, WHERE) if curves else (WHERE, WHY)), HOW, CHANGE, EFFORT, BUDGET, TRUST]
    return Chapter.of(
        title=f"{model.a} against {model.b}: who wins, where and why",
        answer=account.answer,
        sections=[Section(topic, account.details[topic], blocks.get(topic, [])) for topic in topics],
        names=model.names,
        record=Record.of(model.provenance, commands.for_model(explanation)),
    )


def verification_chapter(verification: Verification) -> Chapter:
    explanation = verification.model
    model = explanation.model
    account = verification.account()
    verdicts = [
        *_curve_blocks(verification.experiment, model),
        *_claim_blocks(verification.tables()),
        *_graph_blocks(model, verification.claims),
    ]
    drawn = {block.title for block in verdicts}
    background = folded(block for block in model_chapter(explanation).blocks() if block.title not in drawn)
    facts = {"versions_of_the_test": verification.request.versions} if verification.request else {}
    return Chapter.of(
        title=f"{model.a} against {model.b}: the experiment, repeated",
        answer=account.answer,
        sections=[
            Section("The verdicts", account.further, verdicts),
            Section("The explanation, as it stood before", [explanation.account().paragraph], background),
        ],
        names=model.names,
        record=Record.of(model.provenance, commands.for_verification(verification), **facts),
    )


def _curve_blocks(experiment: Experiment | None, model: CausalModel) -> list[Block]:
    causes = [claim for claim in experiment.causes if claim.curve] if experiment else []
    if experiment is None or not causes:
        return []
    caption = (
        "By experiment. The line is the expected gap with the other causes averaged out, and the band is its 95% "
        "interval. Dots are the means of the instances near each value."
    )
    if any(claim.crossings for claim in causes[: experiment_figures.MOST_CAUSES]):
        caption += " A dotted line marks a change of lead."
    draw = partial(experiment_figures.gap_along_causes, causes, experiment.scale, (model.a, model.b), model.names)
    return [Block("The gap along its causes", caption, draw)]


def _mechanism_blocks(explanation: Explanation, tables: dict[str, pd.DataFrame]) -> list[Block]:
    blocks = []
    for switch in (switch for switch in explanation.switches if switch.mechanisms):
        caption = "By experiment. The shares of the lead are from fresh instances, with 95% intervals."
        if switch.mechanisms[0].histograms:
            caption += " The histogram is of the situations in which the solver asked for this setting."
        draw = partial(mechanism_figure, switch, explanation.names)
        blocks.append(Block(f"Where {switch.setting} earns its lead", caption, draw))
    caption = "The loser gains the first share with the winner's value only there. The winner loses the second without."
    occurrences = taken(tables, mechanism_text.OCCURRENCES, "In the runs without the winner's value.")
    return [*blocks, *taken(tables, mechanism_text.MECHANISMS, caption), *folded(occurrences)]


def _law_blocks(explanation: Explanation, tables: dict[str, pd.DataFrame]) -> list[Block]:
    if not (scalings := explanation.scalings):
        return []
    draw = partial(experiment_figures.scaling_curves, scalings, (explanation.a, explanation.b), explanation.names)
    table = taken(tables, law_text.LAWS, law_text.CAPTION)
    blocks = [Block("Scaling curves", experiment_figures.caption(scalings), draw), *table]
    return blocks if any(map(law_text.tells_apart, scalings)) else folded(blocks)


def _where_blocks(model: CausalModel, tables: dict[str, pd.DataFrame]) -> list[Block]:
    blocks = []
    if model.points:
        blocks.append(Block("Dominance regions", _map_caption(model), partial(model_figures.region_map, model)))
    counts = (
        "By observation. Counts and intervals are from the instances that the rules were learned on. A winner is "
        "clear if it is ahead of the next outcome by more than chance. In a tie, neither was shown to be better on "
        "that instance."
    )
    if model.provenance.searched:
        counts = "By observation. A search picked these instances, so the counts say nothing of others."
    gaps = f"In {model.measure}. The lead is negative where {model.b} is better."
    after = "These may use the runs' behaviour, so they explain results but cannot predict."
    details = [*taken(tables, model_tables.GAPS, gaps), *taken(tables, model_tables.POST_RUN_RULES, after)]
    return [*blocks, *taken(tables, model_tables.RULES, counts), *folded(details)]


def _map_caption(model: CausalModel) -> str:
    caption = "Each point is an instance, and the lines are the rules' cuts."
    if any(rule.clear for rule in model.rules):
        caption += " Shading marks where the rules are clear."
    if len(model.points) == 1:
        caption += " Points are spread upwards at random."
    if others := list(model.points)[model_figures.MAPPED :]:
        caption += f" The rules also use {listing(map(model.names.of, others))}, which the map cannot show."
    return caption


def _why_blocks(explanation: Explanation, tables: dict[str, pd.DataFrame]) -> list[Block]:
    model = explanation.model
    blocks = _graph_blocks(model, explanation.claims)
    if model.trajectories:
        caption = (
            "One run of each, on an instance whose runs are of middling length. The winner is judged on all runs, and "
            "may win on time, which counts rejected solutions too."
        )
        blocks.append(Block("Sample trajectories", caption, partial(trajectories, model)))
    counted = "Counted for each combination of causes. Experience is the number of instances."
    details = [
        *taken(tables, model_tables.INDICATORS, "Cuts part an indicator into its levels in the graph."),
        *taken(tables, model_tables.PROBABILITIES, counted),
        *taken(tables, model_tables.EDGES),
    ]
    if model.network is not None and (others := _other_probabilities(model.network, model.names)):
        details.append(Block("Probability tables of the other variables", parts=others))
    return [*blocks, *folded(details)]


def _other_probabilities(network: Network, names: Labels) -> list[Block]:
    blocks = []
    for name in network.names:
        if name == OUTCOME_NAME:
            continue
        table = model_tables.probability_frame(network, name)
        if choice := names.choice(name):
            table = table.rename(columns={"P(≤ 0)": "P(other)", "P(> 0)": f"P({choice.word})"})
        blocks.append(Block(f"Probability table of {names.of(name)}", table=table))
    return blocks


def _trust_blocks(model: CausalModel, tables: dict[str, pd.DataFrame]) -> list[Block]:
    caption = "Cross-validated, with cuts, indicators and structure chosen again inside every fold."
    accuracy = taken(tables, model_tables.ACCURACY, caption)
    if model.status == EXPLAINED and "calibration" in model.accuracy:
        tables["Calibration of the pre-run probabilities, held out"] = pd.DataFrame(model.accuracy["calibration"])
    return [*accuracy, *folded(table_blocks(tables))]


def _graph_blocks(model: CausalModel, claims: Sequence[Claim]) -> list[Block]:
    of_factors = {knob_of(claim.variable): claim.verdict_text for claim in claims if claim.kind in (KNOB, EDIT)}
    nodes = [variable.name for variable in model.network.every_variable] if model.network else []
    verdicts = {node: of_factors[knob_of(node)] for node in nodes if knob_of(node) in of_factors}
    graphs = {"Causal graph": model.network.graph()} if model.network else {}
    graphs |= {f"Causal graph with {name}": network.graph() for name, network in model.other_networks.items()}
    return [
        Block(title, graph_caption(graph, verdicts), partial(tiered_graph, graph, verdicts, model.names))
        for title, graph in graphs.items()
    ]


def _claim_blocks(tables: dict[str, pd.DataFrame]) -> list[Block]:
    by_column = {
        "share": "Shares are of the gap's reproducible variance, and overlap where causes act together.",
        "observed": "Each change is in the first algorithm's lead.",
        "p": "P-values allow for the number of factors.",
    }
    caption = " ".join(sentence for column, sentence in by_column.items() if column in tables.get(EXPERIMENTS, ()))
    return taken(tables, EXPERIMENTS, caption)

"""The chapters of a causal model and of its verification."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from whywins.base.account import BUDGET, CHANGE, TRUST, WHERE, WHY
from whywins.base.labels import Labels
from whywins.causal import wording
from whywins.causal.model import CausalModel
from whywins.causal.network import Network
from whywins.causal.variables import OUTCOME_NAME
from whywins.intervention.claims import ALSO_MOVED, EXPERIMENTS, Claim
from whywins.intervention.explanation import Explanation
from whywins.intervention.verdicts import Verification
from whywins.report import model_figures, result_figures
from whywins.report.comparison_pages import race_blocks
from whywins.report.experiment_pages import share_blocks
from whywins.report.graph_figure import tiered_graph
from whywins.report.page import Block, Chapter, Section, folded, table_blocks, taken
from whywins.report.record import Record, command

_MODEL_FILE = "model.json"
_GRAPH_CAPTION = (
    "Dark edges touch the outcome. A percentage is the share of subsamples that found the edge, and dotted edges fell "
    "below half. A line without a head has no decided direction. An open circle marks an edge to the outcome that a "
    "hidden common cause could explain. A coloured tag is an experiment's verdict."
)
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
        record=Record.of(model.provenance.to_dict(), _explain_command(model)),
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
    return Chapter.of(
        title=f"{model.a} against {model.b}: the claims, tested",
        answer=account.answer,
        sections=[
            Section("The verdicts", account.further, verdicts),
            Section(
                "The model, as it stood before", [model.account().paragraph] if verification.claims else [], background
            ),
        ],
        names=model.names,
        record=Record.of(model.provenance.to_dict() | _design_facts(verification), _verify_commands(verification)),
    )


def _where_blocks(model: CausalModel, tables: Tables) -> list[Block]:
    blocks = []
    if model.points:
        caption = "Each point is an instance. Shading marks where the rules have a clear winner."
        blocks.append(Block("Dominance regions", caption, partial(model_figures.region_map, model)))
    counts = "By observation. Counts and intervals are from the instances that the rules were learned on."
    gaps = f"In {model.measure}. The lead is negative where {model.b} is better."
    after = "These may use the runs' behaviour, so they explain results but cannot predict."
    details = [*taken(tables, wording.GAPS, gaps), *taken(tables, wording.POST_RUN_RULES, after)]
    return [*blocks, *taken(tables, wording.RULES, counts), *folded(details)]


def _why_blocks(model: Explanation, tables: Tables) -> list[Block]:
    blocks = [*_graph_blocks(model, model.claims), *_claim_blocks(model, model.claims, tables)]
    if model.trajectories:
        caption = "One run of each, on an instance of middling size from the widest region that each one wins."
        blocks.append(Block("Sample trajectories", caption, partial(model_figures.trajectories, model)))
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
    return [
        Block(f"Probability table of {names.of(name)}", table=wording.probability_frame(network, name))
        for name in network.names
        if name != OUTCOME_NAME
    ]


def _trust_blocks(model: CausalModel, tables: Tables) -> list[Block]:
    caption = "Cross-validated, with cuts, indicators and structure chosen again inside every fold."
    accuracy = taken(tables, wording.ACCURACY, caption)
    if model.status == "explained" and "calibration" in model.accuracy:
        tables["Calibration of the pre-run probabilities, held out"] = pd.DataFrame(model.accuracy["calibration"])
    return [*accuracy, *folded(table_blocks(tables))]


def _graph_blocks(model: CausalModel, claims: Sequence[Claim]) -> list[Block]:
    verdicts = {claim.variable: claim.verdict_text for claim in claims}
    networks = {f"Causal graph with {name}": network for name, network in model.other_networks.items()}
    return [
        Block(title, _GRAPH_CAPTION, partial(tiered_graph, network.graph(), verdicts, model.names))
        for title, network in ({"Causal graph": model.network} | networks).items()
        if network is not None
    ]


def _claim_blocks(model: CausalModel, claims: Sequence[Claim], tables: Tables) -> list[Block]:
    blocks = []
    if tested := [claim for claim in claims if claim.interval]:
        caption = "By experiment on fresh instances. Intervals allow for the number of claims."
        draw = partial(result_figures.claims_tested, tested, model.a, model.names)
        blocks.append(Block("Predicted and observed", caption, draw))
    shifts = "Mean shifts, as shares of the training instances."
    return [*blocks, *folded([*taken(tables, EXPERIMENTS), *taken(tables, ALSO_MOVED, shifts)])]


def _explain_command(model: CausalModel, further: Sequence[str] = ()) -> list[str]:
    method = [] if model.method == "default" else ["--method", model.method]
    by_budget = ["--by-budget"] if model.budgets else []
    return command("explain", (model.a, model.b), model.provenance, [*method, *by_budget, *further])


def _verify_commands(verification: Verification) -> list[str]:
    if not (explaining := _explain_command(verification.model, ["--save", _MODEL_FILE])):
        return []
    words = []
    if design := verification.design:
        words += ["--pairs", str(design.pairs), "--seed", str(design.seed)]
        words += ["--also", ",".join(design.also)] if design.also else []
    return [*explaining, shlex.join(["whywins", "verify", _MODEL_FILE, *words])]


def _design_facts(verification: Verification) -> dict[str, object]:
    if verification.design is None:
        return {}
    return {"verification": {name: fact for name, fact in vars(verification.design).items() if name != "versions"}}

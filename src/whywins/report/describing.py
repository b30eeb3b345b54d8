"""The words and tables of each kind of analysis."""

from functools import singledispatch

import pandas as pd

from whywins.base.findings import WHO, Account, Findings
from whywins.causal.redraws import Redraws
from whywins.intervention.ablation_result import Ablation
from whywins.intervention.components import ComponentEffects
from whywins.intervention.explanation import Explanation, Verification
from whywins.intervention.redesign import Redesign
from whywins.intervention.survey import Survey
from whywins.report import (
    ablation_text,
    comparison_tables,
    comparison_text,
    experiment_text,
    explanation_text,
    model_tables,
    model_text,
    redesign_text,
    selection_text,
    separation_text,
)
from whywins.report.documents import document
from whywins.results.comparison import Comparison
from whywins.selection.selection import Selection
from whywins.separation.result import Separation

__all__ = ["account", "brief_tables", "document", "tables"]

_SCOPE = "It is explained against its runner-up and the algorithms that best make up for its weaknesses."


@singledispatch
def account(result: object) -> Account:
    raise NotImplementedError(type(result).__name__)


@singledispatch
def tables(result: object) -> dict[str, pd.DataFrame]:
    raise NotImplementedError(type(result).__name__)


def brief_tables(result: Findings) -> dict[str, pd.DataFrame]:
    found = result.tables()
    match result:
        case Explanation():
            titles = explanation_text.brief_titles(result)
        case Comparison():
            titles = comparison_tables.brief_titles(result)
        case Redesign():
            titles = list(redesign_text.brief_tables(result))
        case Redraws():
            titles = list(found)
        case _:
            titles = list(found)[:1]
    return {title: found[title] for title in titles if title in found}


@account.register
def _survey_account(survey: Survey) -> Account:
    pairs = {
        f"{model.a} against {model.b}": [
            f"{model.a} against {model.b}:",
            *(f"    {line}" for line in model.conclusions()),
        ]
        for model in survey.models
    }
    return Account({WHO: [comparison_text.headline(survey.comparison), _SCOPE]}, pairs)


@tables.register
def _survey_tables(survey: Survey) -> dict[str, pd.DataFrame]:
    found = {comparison_tables.ALGORITHMS: comparison_tables.algorithm_frame(survey.comparison)}
    for model in survey.models:
        found |= {f"{model.a} against {model.b}: {title}": table for title, table in tables(model).items()}
    return found


@tables.register
def _verification_tables(verification: Verification) -> dict[str, pd.DataFrame]:
    scale = verification.experiment.scale if verification.experiment else None
    claims = verification.claims
    return {experiment_text.EXPERIMENTS: experiment_text.claim_frame(claims, scale)} if claims else {}


account.register(Ablation, ablation_text.account)
account.register(ComponentEffects, ablation_text.components_account)
account.register(Redraws, model_text.redraws_account)
account.register(Comparison, comparison_text.account)
account.register(Explanation, explanation_text.account)
account.register(Redesign, redesign_text.account)
account.register(Selection, selection_text.account)
account.register(Separation, separation_text.account)
account.register(Verification, experiment_text.verification_account)
tables.register(Ablation, ablation_text.tables)
tables.register(ComponentEffects, ablation_text.components_tables)
tables.register(Redraws, model_tables.redraws_tables)
tables.register(Comparison, comparison_tables.tables)
tables.register(Explanation, explanation_text.tables)
tables.register(Redesign, redesign_text.tables)
tables.register(Selection, selection_text.tables)
tables.register(Separation, separation_text.tables)

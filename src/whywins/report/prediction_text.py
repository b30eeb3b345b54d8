"""What predictions have to say. Only their tables load pandas."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from whywins.base.errors import listing
from whywins.base.findings import WHO, Account, counted
from whywins.causal.conditions import conditions_text
from whywins.causal.exceptions import RuleException
from whywins.causal.prediction import Predictions
from whywins.causal.rules import Rule
from whywins.causal.variables import TIE_NAME
from whywins.selection.record import Basis, Counted

if TYPE_CHECKING:
    import pandas as pd

_SUREST_SHOWN = 0.99  # rounding must not promise certainty
_MOST_NAMED = 4


def columns(predictions: Predictions) -> dict[str, list[Any]]:
    """Many instances share their grounds, which are worded once."""
    distinct = {id(grounds): grounds for grounds in predictions.grounds}
    texts = {key: _grounds_text(grounds, predictions.is_sample) for key, grounds in distinct.items()}
    rules = [texts[id(grounds)] for grounds in predictions.grounds]
    if tries := [predictions.further[name] for name in ("presolvers", "schedule") if name in predictions.further]:
        rules = [rule + _advice(*own) for rule, *own in zip(rules, *tries, strict=True)]
    return {
        "name": predictions.instances,
        "winner": predictions.winners,
        "probability": predictions.probabilities,
        "rule": rules,
        "outside_range": predictions.outside_range,
        **predictions.further,
    }


def document(predictions: Predictions) -> list[dict[str, Any]]:
    cells = predictions.columns
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]


def account(predictions: Predictions) -> Account:
    return Account({WHO: list(map(_line, document(predictions)))})


def tables(predictions: Predictions) -> dict[str, "pd.DataFrame"]:
    return {"Predictions": predictions.frame}


def brief_tables(predictions: Predictions) -> dict[str, "pd.DataFrame"]:
    return {}


def _line(row: Mapping[str, Any]) -> str:
    probability = min(row["probability"], _SUREST_SHOWN)
    line = f"{row['name']}: {row['winner']}, with probability {probability:.2f}. {row['rule']}"
    if "probe_evaluations" in row:
        line += f" The probe cost {counted(row['probe_evaluations'], 'evaluation')}."
    if row["outside_range"]:
        unlike = listing(row["outside_range"], _MOST_NAMED)
        line += f" Do not rely on this: it is unlike the training instances ({unlike})."
    return line


def _grounds_text(grounds: object, is_sample: bool) -> str:
    match grounds:
        case Rule():
            return str(grounds) if is_sample else grounds.description
        case RuleException():
            return _exception_text(grounds)
        case Basis():
            return _basis_text(grounds)
    raise NotImplementedError(type(grounds).__name__)


def _exception_text(exception: RuleException) -> str:
    winner = exception.rule.sides[exception.side]
    verb = "the two tie on" if winner == TIE_NAME else f"{winner} wins"
    tally = f"{verb} {exception.wins:,} of {exception.size:,} instances"
    if exception.conditions is not None:
        is_refinement = exception.side == exception.rule.side
        standing = "within a wider rule that is unclear" if is_refinement else "as an exception to the wider rule"
        wider = f"{exception.rule.counts[exception.side]:,} of {exception.rule.count:,}"
        return f"Where {conditions_text(exception.conditions)}, {tally}, {standing} ({wider})."
    return f"{exception.rule.place}, {tally}. The forest takes this for one of them, though no short rule says why."


def _basis_text(basis: Basis) -> str:
    hits = basis.hits
    record = f"among the best {hits.best:,} times out of {hits.chosen:,}"
    if basis.counted is Counted.ALGORITHM:
        return f"On held-out instances, this choice was {record}. That is its average, whatever the instance."
    if basis.counted is Counted.REGARDLESS:
        return (
            "A feature is blank, so only the record over all held-out instances counts: "
            f"this algorithm was chosen and {record}."
        )
    choices = "choices this clear" if basis.counted is Counted.BAND else "the selector's choices"
    claim = f"{choices} were {record}"
    if basis.counted is Counted.SCALED:
        claim += ", and the probability allows for how clear this one is"
    if basis.of_known_groups:
        return f"On held-out instances of groups seen in training, {claim}. A new group may differ."
    return f"On {counted(hits.groups, 'held-out group') if hits.groups else 'held-out instances'}, {claim}."


def _advice(*stages: Sequence[Mapping[str, Any]]) -> str:
    steps = ", then ".join(f"{step['algorithm']} for {step['seconds']:g}" for stage in stages for step in stage)
    return f" Before it, try {steps} (in the unit of the run times)." if steps else ""

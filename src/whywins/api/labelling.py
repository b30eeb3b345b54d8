"""The words for a table's indicators: the problem's own, and over those the user's."""

from collections.abc import Mapping

from whywins.base.errors import InputError, unknown
from whywins.causal.variables import BUDGET_NAME, behaviour_name
from whywins.problem.domain import Domain
from whywins.results.table import ResultsTable

_OF_TRAJECTORIES = {
    "asn": "accepted solutions",
    "ac": "autocorrelation",
    "al": "autocorrelation length",
    "pn": "changes of direction",
    "vn": "number of valleys",
    "vs": "depth of valleys",
    "worsening": "share of worsening moves",
}


def labels_for(table: ResultsTable, domain: Domain | None, given: Mapping[str, str]) -> dict[str, str]:
    """`domain` is None for imported results."""
    features = [str(name) for name in table.features.columns]
    own = dict(domain.labels) if domain else {}
    behaviours = [(str(name), algorithm) for algorithm, frame in table.behaviour.items() for name in frame.columns]
    known = [*features, *(name.partition("=")[0] for name in features), *(name for name, _ in behaviours), *own]
    of_one_side = [behaviour_name(*behaviour) for behaviour in behaviours]
    for name, label in given.items():
        if name not in (*known, *of_one_side, BUDGET_NAME):
            raise unknown("indicator to label named", name, dict.fromkeys(known))
        if not isinstance(label, str) or not label.strip():
            raise InputError(f"The label of {name} is no text. Give it a few words.")
    usual = {name: label for name, label in _OF_TRAJECTORIES.items() if domain and name not in features}
    return usual | own | dict(given)

"""What experiments found, and how it enters the graph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from whywins.causal.network import Edge, Network, leads_to
from whywins.causal.variables import OUTCOME_NAME

if TYPE_CHECKING:
    from whywins.results.table import ResultsTable


@dataclass(frozen=True)
class ExperimentFindings:
    """Indicators by name, and the experiments' instances: the table's columns, with a `group` for each matched pair."""

    refuted: tuple[str, ...] = ()
    confirmed: tuple[str, ...] = ()
    extra: "ResultsTable | None" = None


def with_confirmed(network: Network, confirmed: Sequence[str]) -> Network:
    """Give each confirmed indicator a directed path to the outcome, by an edge of its own if it has no other."""
    established = {(edge.source, edge.target) for edge in network.edges if edge.is_established}
    edges = {(edge.source, edge.target): edge for edge in network.edges}
    for name in reversed(network.names):  # later tiers first, since earlier ones may act through them
        observed = edges.get((name, OUTCOME_NAME))
        if name in confirmed and (observed or not leads_to(established, name, OUTCOME_NAME)):
            edges[name, OUTCOME_NAME] = Edge(
                source=name,
                target=OUTCOME_NAME,
                directed=True,
                stability=observed.stability if observed else 0.0,
                hidden_cause_possible=False,
                by_experiment=True,
            )
            established.add((name, OUTCOME_NAME))
    return replace(network, edges=tuple(edges.values()))

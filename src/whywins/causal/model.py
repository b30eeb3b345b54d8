"""The causal model of one pair of algorithms: what it found, what it predicts, and its file."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whywins.base.documents import plain, save_document
from whywins.base.errors import InputError
from whywins.base.files import FilePath
from whywins.base.findings import Findings
from whywins.causal import wording
from whywins.causal.export import export_network
from whywins.causal.network import Network
from whywins.causal.prediction import Predictions, matched_columns, outside_range
from whywins.causal.rules import Rule, indicators_of, matching

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from whywins.causal.queries import Effect, Settings

KIND = "causal model"


@dataclass(frozen=True, eq=False, repr=False)
class CausalModel(Findings):
    a: str
    b: str
    method: str
    status: str
    overall: Rule
    rules: tuple[Rule, ...]  # over instance indicators alone
    post_run_rules: tuple[Rule, ...]
    probe_rules: tuple[Rule, ...]
    network: Network | None
    other_networks: dict[str, Network]
    accuracy: dict[str, Any]
    ranges: dict[str, tuple[float, float]]
    points: dict[str, list[float]]  # a sample of instances for the map, with `outcomes`
    outcomes: list[int]
    meanings: dict[str, str]
    notes: list[str]
    provenance: dict[str, Any]
    trajectories: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "CausalModel":
        parts = {part.name: saved[part.name] for part in fields(cls)}
        for name in ("rules", "post_run_rules", "probe_rules"):
            parts[name] = tuple(map(Rule.from_dict, saved[name]))
        parts["overall"] = Rule.from_dict(saved["overall"])
        parts["network"] = saved["network"] and Network.from_dict(saved["network"])
        parts["other_networks"] = {title: Network.from_dict(other) for title, other in saved["other_networks"].items()}
        return cls(**parts)

    def save(self, path: FilePath) -> Path:
        return save_document(path, KIND, self)

    def export(self, path: FilePath) -> Path:
        """Write the network as BIF, XMLBIF, Hugin, Tetrad text or DOT, by the ending of `path`."""
        return export_network(self._network(), path)

    @property
    def causes(self) -> list[str]:
        return self.network.causes if self.network else []

    def graph(self) -> "nx.DiGraph":
        return self._network().graph()

    def to_pgmpy(self) -> Any:
        """A `DiscreteBayesianNetwork`. Undecided edges take one of their possible directions."""
        from whywins.causal.queries import to_pgmpy

        return to_pgmpy(self._network())

    def do(self, settings: "Settings", given: "Settings | None" = None) -> "Effect":
        """Who would win if these indicators were set, among instances where `given` is observed."""
        from whywins.causal.queries import intervene

        return intervene(self._network(), settings, given or {})

    def predict(self, features: Any, names: Sequence[str] | None = None, probe: bool = False) -> Predictions:
        """`features` is a DataFrame, or columns by name together with `names`."""
        names = [str(name) for name in (features.index if names is None else names)]
        rules = self.probe_rules if probe else self.rules
        decisive = indicators_of(rules)
        columns = matched_columns(features, decisive, self.ranges)
        chosen = matching(rules, columns, len(names))
        by_rule: dict[str, list[Any]] = {
            "winner": [rule.winner for rule in rules],
            "probability": [rule.probabilities[rule.side] for rule in rules],
            "rule": [str(rule) for rule in rules],
            "experience": [rule.count for rule in rules],
        }
        return Predictions.by_choice(names, by_rule, chosen, outside_range(columns, len(names), self.ranges, decisive))

    def _network(self) -> Network:
        if self.network is None:
            raise InputError(f"This model has no graph. {self.conclusions()[0]}")
        return self.network

    def conclusions(self) -> list[str]:
        return wording.conclusions(self)

    def tables(self) -> dict[str, "pd.DataFrame"]:
        return wording.tables(self)

    def brief_tables(self) -> dict[str, "pd.DataFrame"]:
        return {title: table for title, table in self.tables().items() if title in (wording.RULES, wording.ACCURACY)}

    def to_dict(self) -> dict[str, Any]:
        def graph_of(network: Network | None) -> dict[str, Any]:
            return {
                "causes": network.causes if network else [],
                "edges": [edge.to_dict() for edge in network.edges] if network else [],
                "variables": network.variables if network else [],
            }

        return plain(
            {
                **{part: getattr(self, part) for part in ("a", "b", "method", "status", "accuracy")},
                "instances": self.overall.count,
                **dict(zip(("wins", "losses", "ties"), self.overall.counts, strict=True)),
                "conclusions": self.conclusions(),
                **graph_of(self.network),
                "other_models": {title: graph_of(network) for title, network in self.other_networks.items()},
                "rules": [rule.to_dict() for rule in self.rules],
                "post_run_rules": [rule.to_dict() for rule in self.post_run_rules],
                "provenance": {key: value for key, value in self.provenance.items() if key != "instance_keys"},
            }
        )

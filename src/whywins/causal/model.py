"""The causal model of one pair of algorithms: what it found, what it predicts, and its file."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from whywins.base.account import BUDGET, TRUST, WHERE, WHO, WHY, Account, Sentences
from whywins.base.documents import plain, save_document
from whywins.base.errors import InputError
from whywins.base.files import FilePath
from whywins.base.findings import Findings
from whywins.base.labels import Labels, Naming
from whywins.base.provenance import Provenance
from whywins.causal import paragraph, wording
from whywins.causal.calibration import sharpened
from whywins.causal.exceptions import Exceptions
from whywins.causal.experience import Experience
from whywins.causal.export import export_network
from whywins.causal.forest import Forest
from whywins.causal.network import Network
from whywins.causal.prediction import Predictions, matched_columns, outside_range
from whywins.causal.rules import Rule, indicators_of, matching
from whywins.causal.variables import BUDGET_NAME, FOREST, RULES

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from whywins.causal.queries import Effect, Settings

KIND = "causal model"
UNFAMILIAR = "combination of indicators"  # in `outside_range`, for an instance far from all that were seen


@dataclass(frozen=True)
class Grouping:
    """The groups that a model allows for."""

    source: str
    count: int
    sentence: str


@dataclass(frozen=True, eq=False, repr=False)
class CausalModel(Findings):
    """Who wins between `a` and `b`: the `rules` that say where, and the `network` of what bears on it."""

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
    provenance: Provenance
    trajectories: list[dict[str, Any]] = field(default_factory=list)
    measure: str = ""
    symptoms: list[str] = field(default_factory=list)  # whole-run behaviour that restates time or quality
    at_run_end: list[str] = field(default_factory=list)  # behaviour in the graph that was measured over whole runs
    confirmed: list[str] = field(default_factory=list)  # by experiment
    refuted: list[str] = field(default_factory=list)
    differ: bool = True  # False where nothing tells the two algorithms apart
    grouping: Grouping | None = None
    budgets: list[float] = field(default_factory=list)  # those read, if the budget is an indicator
    sharpness: dict[str, float] = field(default_factory=dict)  # of each predictor that is calibrated
    forest: Forest | None = None  # kept if it predicts held-out groups better than the rules do
    experience: Experience | None = None
    labels: dict[str, str] = field(default_factory=dict)  # indicators in plain words

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "CausalModel":
        parts = {part.name: saved[part.name] for part in fields(cls)}
        for name in ("rules", "post_run_rules", "probe_rules"):
            parts[name] = tuple(map(Rule.from_dict, saved[name]))
        parts["provenance"] = Provenance.from_dict(saved["provenance"])
        parts["overall"] = Rule.from_dict(saved["overall"])
        parts["network"] = saved["network"] and Network.from_dict(saved["network"])
        parts["other_networks"] = {title: Network.from_dict(other) for title, other in saved["other_networks"].items()}
        parts["grouping"] = saved["grouping"] and Grouping(**saved["grouping"])
        parts["forest"] = saved["forest"] and Forest.from_dict(saved["forest"])
        parts["experience"] = saved["experience"] and Experience.from_dict(saved["experience"])
        return cls(**parts)

    def save(self, path: FilePath) -> Path:
        parts = {part.name: getattr(self, part.name) for part in fields(self)}
        parts["provenance"] = self.provenance.to_dict()
        parts["forest"] = self.forest and self.forest.to_dict()
        parts["experience"] = self.experience and self.experience.to_dict()
        return save_document(path, KIND, parts)

    def export(self, path: FilePath) -> Path:
        """Write the network as BIF, XMLBIF, Hugin, Tetrad text or DOT, by the ending of `path`."""
        return export_network(self._network(), path)

    @property
    def causes(self) -> list[str]:
        """What experiments confirm, then the other direct causes of the outcome."""
        return list(dict.fromkeys([*self.confirmed, *(self.network.causes if self.network else [])]))

    @property
    def evidence(self) -> dict[str, str]:
        """What each cause rests on: "experiment" or "observation"."""
        return {cause: "experiment" if cause in self.confirmed else "observation" for cause in self.causes}

    @property
    def names(self) -> Labels:
        return Labels(self.labels, self.meanings, (self.a, self.b))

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
        """The winner of each instance, its probability, and a rule that covers it and names that winner.

        `features` is a DataFrame, or columns by name together with `names`. Without a `budget` column, a model
        that has one takes the largest. The rules answer if the forest's other indicators are not all given.
        """
        names = [str(name) for name in (features.index if names is None else names)]
        rules = self.probe_rules if probe else self.rules
        decisive = indicators_of(rules)
        defaults = {BUDGET_NAME: np.full(len(names), self.budgets[-1])} if self.budgets else {}
        needed = [name for name in decisive if name not in defaults]
        columns = defaults | matched_columns(features, needed, self.ranges)
        chosen = matching(rules, columns, len(names))
        chances = np.array([rule.probabilities for rule in rules])
        if RULES in self.sharpness and not probe:
            chances = sharpened(chances, self.overall.probabilities, self.sharpness[RULES])
        by_rule: dict[str, list[Any]] = {
            "winner": [rule.winner for rule in rules],
            "probability": [float(own[rule.side]) for rule, own in zip(rules, chances, strict=True)],
            "rule": [str(rule) for rule in rules],
            "experience": [rule.count for rule in rules],
        }
        predictions = Predictions.by_choice(names, by_rule, chosen, self._flags(columns, len(names), decisive))
        if probe or self.forest is None or not set(self.forest.needs) <= set(columns):
            return predictions
        return Predictions(predictions.columns | self._by_forest(columns, chosen, predictions.columns["rule"]))

    def _by_forest(self, columns: dict[str, np.ndarray], chosen: np.ndarray, texts: list[str]) -> dict[str, list[Any]]:
        assert self.forest is not None and self.experience is not None
        votes = self.forest.votes(columns, len(chosen))
        chances = sharpened(votes, self.overall.probabilities, self.sharpness[FOREST])
        sides = chances.argmax(axis=1)
        values = np.column_stack([columns[name] for name in self.experience.names])
        texts = list(texts)
        for number, rule in enumerate(self.rules):
            overruled = np.flatnonzero((chosen == number) & (sides != rule.side))
            if not len(overruled):
                continue
            exceptions = Exceptions(rule, self.experience)
            for row in overruled.tolist():
                texts[row] = exceptions.describe(values[row], int(sides[row]))
        winners = [self.overall.sides[side] for side in sides.tolist()]
        return {"winner": winners, "probability": chances.max(axis=1).tolist(), "rule": texts}

    def _flags(self, columns: dict[str, np.ndarray], count: int, decisive: list[str]) -> list[list[str]]:
        flags = outside_range(columns, count, self.ranges, decisive)
        if self.experience is not None:
            for row in np.flatnonzero(self.experience.are_unfamiliar(columns, count)).tolist():
                flags[row] = flags[row] or [UNFAMILIAR]
        return flags

    def _network(self) -> Network:
        if self.network is None:
            raise InputError(f"This model has no graph. {self.account().paragraph}")
        return self.network

    def account(self) -> Account:
        names = Naming(self.names)
        return Account(self._answer(names), self._details(names))

    def answer(self) -> Sentences:
        """The sentences of the opening paragraph, by the question that they answer."""
        return self.account().answer

    def details(self) -> list[str]:
        return self.account().further

    def conclusions(self) -> list[str]:
        account = self.account()
        return [account.paragraph, *account.further]

    def _answer(self, names: Naming) -> Sentences:
        return {
            WHO: [*paragraph.why_unexplained(self), *paragraph.tally(self)],
            WHERE: paragraph.where(self, names),
            WHY: [*paragraph.confirmed_causes(self, names), *paragraph.observed_causes(self, names)],
        }

    def _details(self, names: Naming) -> Sentences:
        return {
            WHERE: [*paragraph.gaps(self), *paragraph.gap_size(self, names)],
            WHY: [*paragraph.twins(self, names), *paragraph.symptoms(self)],
            BUDGET: paragraph.budgets(self),
            TRUST: [*paragraph.trust(self), *self.notes],
        }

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
                **{part: getattr(self, part) for part in ("causes", "evidence", "symptoms", "at_run_end", "refuted")},
                "differ": self.differ,
                "labels": self.labels,
                "groups": self.grouping,
                "gap": self.overall.gap,
                "budgets": self.budgets,
                "predictor": FOREST if self.forest else RULES,
                "other_models": {title: graph_of(network) for title, network in self.other_networks.items()},
                "rules": [rule.to_dict() for rule in self.rules],
                "post_run_rules": [rule.to_dict() for rule in self.post_run_rules],
                "provenance": replace(self.provenance, instance_keys=[]).to_dict(),
            }
        )

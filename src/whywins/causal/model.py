"""The causal model of one pair of algorithms: what it found, what it predicts, and its file."""

from abc import ABC
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whywins.base.errors import InputError
from whywins.base.files import FilePath
from whywins.base.labels import Labels
from whywins.base.provenance import Provenance
from whywins.causal.accuracy import Accuracy
from whywins.causal.experience import Experience
from whywins.causal.export import export_network
from whywins.causal.forest import Forest
from whywins.causal.network import Network
from whywins.causal.predicting import predict_winners
from whywins.causal.prediction import Predictions
from whywins.causal.rules import Rule
from whywins.causal.variables import SIDES

if TYPE_CHECKING:
    import networkx as nx
    from pgmpy.models import DiscreteBayesianNetwork

    from whywins.causal.queries import Assignments, Effect

PAPER = "paper"  # the method as published

# How a fit can end.
EXPLAINED = "explained"
NO_PATTERN = "no pattern"
ONE_SIDED = "one-sided"
TOO_FEW = "too few"
LEAST_INSTANCES = 30  # fewer are too few


@dataclass(frozen=True, kw_only=True)
class TrajectorySample:
    """One run's path, kept for the report."""

    instance: str
    winner: str  # of that instance
    algorithm: str
    steps: list[int]  # counts of accepted solutions
    fitness: list[float]  # at each step
    label: str = "fitness"  # what the problem calls that


@dataclass(frozen=True)
class Grouping:
    """The groups that a model allows for."""

    source: str
    count: int
    sentence: str


@dataclass(frozen=True, eq=False, repr=False)
class CausalModel(ABC):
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
    accuracy: Accuracy
    ranges: dict[str, tuple[float, float]]
    points: dict[str, list[float]]  # a sample of instances for the map, with `outcomes`
    outcomes: list[int]
    meanings: dict[str, str]
    notes: list[str]
    provenance: Provenance
    trajectories: list[TrajectorySample] = field(default_factory=list)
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
    blanks: dict[str, int] = field(default_factory=dict)  # how many training instances lacked each feature
    labels: dict[str, str] = field(default_factory=dict)  # indicators in plain words

    def __post_init__(self) -> None:
        if self.forest and self.forest.outputs != SIDES:
            raise ValueError("its trees are inconsistent")

    def export(self, path: FilePath) -> Path:
        return export_network(self._network(), path)

    @property
    def causes(self) -> list[str]:
        """The knobs that an experiment confirms, then the other direct causes of the outcome."""
        return list(dict.fromkeys([*self.confirmed, *(self.network.causes if self.network else [])]))

    @property
    def names(self) -> Labels:
        return Labels(self.labels, self.meanings, (self.a, self.b))

    def graph(self) -> "nx.DiGraph":
        return self._network().graph()

    def to_pgmpy(self) -> "DiscreteBayesianNetwork":
        """Undecided edges take one of their possible directions."""
        from whywins.causal.queries import to_pgmpy

        return to_pgmpy(self._network())

    def do(self, settings: "Assignments", given: "Assignments | None" = None) -> "Effect":
        """Who would win if these indicators were set, among instances where `given` is observed.

        For edits, the answer is counted on the experiment's instances, and other indicators cannot be named.
        """
        from whywins.causal.queries import intervene

        network = self._network()
        if network.edits is not None and not set(settings).isdisjoint(network.edits.names):
            network = network.edits
        return intervene(network, settings, given or {})

    def predict(self, features: Any, names: Sequence[str] | None = None, probe: bool = False) -> Predictions:
        """The winner of each instance, its probability, and a rule that covers it and names that winner.

        `features` is a DataFrame, or columns by name together with `names`. Without a `budget` column, a model
        that has one takes the largest. The rules answer if the forest's other indicators are not all given.
        """
        return predict_winners(self, features, features.index if names is None else names, probe)

    def _network(self) -> Network:
        if self.network is None:
            raise InputError(f"This model has no graph, since its status is {self.status!r}. Its conclusions say why.")
        return self.network

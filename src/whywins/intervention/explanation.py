"""The explanation of one pair, as data: a comparison, a model of who wins, what experiments found, and a repeat."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whywins.base.documents import save_document, saved_form
from whywins.base.files import FilePath, overwriting
from whywins.base.findings import Findings
from whywins.base.labels import Labels
from whywins.base.provenance import Provenance
from whywins.causal.accuracy import Accuracy
from whywins.causal.model import EXPLAINED, CausalModel
from whywins.causal.network import Network
from whywins.causal.prediction import Predictions
from whywins.causal.rules import Rule
from whywins.causal.variables import knob_of
from whywins.intervention.ablation_result import Ablation, Difference
from whywins.intervention.claims import CLEARED, EDIT, KNOB, Claim, Experiment
from whywins.intervention.laws import Law, Scaling
from whywins.intervention.mechanisms import Mechanism, Switch
from whywins.results.pairs import Pair, Race, Scale
from whywins.results.statistics import Interval

if TYPE_CHECKING:
    import networkx as nx
    from pgmpy.models import DiscreteBayesianNetwork

    from whywins.causal.queries import Effect

KIND = "causal model"


@dataclass(frozen=True)
class Cost:
    runs: int
    allowance: int


class _OfModel:
    """What users reach through an explanation, though its `model` holds it."""

    a: str
    b: str
    rules: tuple[Rule, ...]
    network: Network | None
    accuracy: Accuracy
    symptoms: list[str]
    provenance: Provenance
    predict: Callable[..., Predictions]
    graph: "Callable[[], nx.DiGraph]"
    to_pgmpy: "Callable[[], DiscreteBayesianNetwork]"
    do: "Callable[..., Effect]"

    if not TYPE_CHECKING:  # so that a type checker still catches a misspelt name

        def __getattr__(self, name: str) -> Any:
            if name == "model":  # not set yet, as while unpickling
                raise AttributeError(name)
            return getattr(self.model, name)


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(_OfModel, Findings):
    """Who wins by how much, its `causes`, and the `model` that says where. It offers all that the model does."""

    model: CausalModel
    comparison: Pair | None = None  # None for the method as published
    scale: Scale | None = None  # of the gap that is explained
    experiment: Experiment | None = None  # None if nothing was set
    ablation: Ablation | None = None
    cost: Cost | None = None  # of all experiments; None if experiments were not wanted, or nothing can be run
    race: Race | None = None  # where the runs have curves
    budget_unit: str | None = None
    editable: list[str] = field(default_factory=list)  # where nothing can be set: the instances' numeric parts
    scalings: list[Scaling] = field(default_factory=list)
    switches: list[Switch] = field(default_factory=list)

    def save(self, path: FilePath, overwrite: bool = False) -> Path:
        own = {part.name: getattr(self, part.name) for part in fields(self) if part.name != "model"}
        with overwriting(overwrite):
            return save_document(path, KIND, saved_form(self.model) | own)

    def export(self, path: FilePath, overwrite: bool = False) -> Path:
        """Write the network as BIF, XMLBIF, Hugin, Tetrad text or DOT, by the ending of `path`."""
        with overwriting(overwrite):
            return self.model.export(path)

    @property
    def names(self) -> Labels:
        return self.model.names

    @property
    def claims(self) -> list[Claim]:
        return self.experiment.claims if self.experiment else []

    @property
    def laws(self) -> list[Law]:
        return [growth.law for scaling in self.scalings for growth in scaling.growths]

    @property
    def mechanisms(self) -> list[Mechanism]:
        """The largest first."""
        return sorted((one for switch in self.switches for one in switch.mechanisms), key=lambda one: -one.share)

    @property
    def differences(self) -> list[Difference]:
        return self.ablation.differences if self.ablation else []

    @property
    def evidence(self) -> dict[str, str]:
        """What each cause rests on: "experiment" or "observation". The experiment has the last word on what it set."""
        was_set = {
            knob_of(claim.variable) for claim in self.claims if claim.kind in (KNOB, EDIT) and claim.p_value is not None
        }
        by_experiment = [claim.variable for claim in self.claims if claim.is_cause]
        observed = [name for name in self.model.causes if knob_of(name) not in was_set and name not in by_experiment]
        return dict.fromkeys(by_experiment, "experiment") | dict.fromkeys(observed, "observation")

    @property
    def causes(self) -> list[str]:
        """Those by experiment, the largest first, and then those that the graph points to."""
        return list(self.evidence)

    @property
    def cleared(self) -> list[str]:
        return [claim.variable for claim in self.claims if claim.verdict_text == CLEARED]

    @property
    def explained(self) -> float | None:
        """The share of the gap's reproducible variance that the causes by experiment explain."""
        return self.experiment.explained if self.experiment else None

    @property
    def explained_interval(self) -> Interval | None:
        return self.experiment.explained_interval if self.experiment else None

    @property
    def status(self) -> str:
        return EXPLAINED if "experiment" in self.evidence.values() else self.model.status


CausalModel.register(Explanation)


@dataclass(frozen=True, kw_only=True)
class VerificationRequest:
    """What the experiment ran with. The rest is in the model's provenance."""

    pairs: int  # blocks of instances
    runs: int
    seed: int
    also: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False)
class Verification(Findings):
    model: Explanation
    experiment: Experiment | None  # None if nothing can be set
    measured: list[Claim]  # the causes by observation, which no experiment can test
    request: VerificationRequest | None = None  # None if nothing can be run

    @property
    def names(self) -> Labels:
        return self.model.names

    @property
    def claims(self) -> list[Claim]:
        return [*(self.experiment.claims if self.experiment else []), *self.measured]

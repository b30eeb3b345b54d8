"""How a result was made: enough to repeat it, and to find a saved model's problem and algorithms again."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

# Options that are kept under their own names.
RECORDED_OPTIONS = ("seed", "par", "clock", "budget", "seconds", "win", "tolerance", "time_limit")
# Saved only if the runs were made here. That is how a file says so.
_OF_RUNS = ("runs", "provable", "problem", "algorithms", "own_indicators", "range_cuts", "knobs", "code", "uses")
# Saved even when None, which for these means "no limit", "the default" or "given as objects".
_NULLABLE = ("collection", "budget", "seconds", "tolerance", "time_limit", "max_runs")
# Saved only if they are not empty.
_IF_ANY = ("python_objects", "instance_keys", "instance_forms")


@dataclass(frozen=True)
class Whereabouts:
    """What it takes to tell later, without running a user's code, whether it has been edited."""

    name: str
    version: str
    # Format 1 did not keep these.
    home: str | None = None  # the folder that it is imported from
    here: str | None = None  # the folder that it ran in
    files: dict[str, str] | None = None  # the hash of each, by its path

    def to_dict(self) -> dict[str, object]:
        return {name: fact for name, fact in vars(self).items() if fact is not None}


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """The options, code and instances behind a result. `to_dict` gives what its JSON holds."""

    # What was asked for.
    collection: str | None = None  # None if objects were given instead
    versions: dict[str, str] = field(default_factory=dict)  # of whywins and its libraries
    seed: int = 0
    budget: float | None = None
    seconds: float | None = None
    win: str = "both"
    tolerance: float | None = None
    exact: bool = False
    time_limit: float | None = None
    by_time: bool | None = None  # True if time was asked for as the measure
    par: float | None = None
    clock: str | None = None
    only: list[str] = field(default_factory=list)  # the indicators that it was limited to
    labels: dict[str, str] = field(default_factory=dict)
    specs: dict[str, str] = field(default_factory=dict)  # for algorithms that go by another name

    # What was run.
    runnable: bool = False  # False for imported results, which have none of this group
    runs: int = 0  # of each algorithm on each instance
    effort: str | None = None  # its unit, as asked for or as the runs showed to suit
    provable: bool = False  # whether the problem has a way to prove optima
    problem: str = ""
    algorithms: dict[str, dict[str, Any]] = field(default_factory=dict)  # their identities
    own_indicators: dict[str, str] = field(default_factory=dict)  # their versions
    range_cuts: list[float] = field(default_factory=list)
    knobs: bool = True
    code: list[Whereabouts] = field(default_factory=list)  # of each piece of a user's code
    uses: dict[str, dict[str, str]] = field(default_factory=dict)  # by version of that code, the hash of what it used
    python_objects: list[str] = field(default_factory=list)  # the names of code that no command can name

    # What a reader must be told.
    cautions: list[str] = field(default_factory=list)
    searched: int | None = None  # instances that were kept because of who wins on them
    left_out: int | None = None  # imported instances that lack a run of some algorithm

    # Of a causal model or an ablation.
    measure: str | None = None
    instances: int | None = None
    subsamples: int | None = None
    experiments: bool | None = None
    max_runs: int | None = None

    # Of a selection.
    split: str | None = None
    tested_on: str | None = None
    folds: int | None = None

    # Of models redrawn from samples.
    size: int | None = None
    method: str | None = None

    # The instances that a model or a selector was trained on.
    instance_keys: list[str] = field(default_factory=list)
    instance_forms: list[str] = field(default_factory=list)  # where they were given as a list

    @property
    def options(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in RECORDED_OPTIONS}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Provenance":
        known = {part.name for part in fields(cls)} - {"runnable"}
        facts = {name: fact for name, fact in saved.items() if name in known}
        facts["code"] = [Whereabouts(**code) for code in saved.get("code", [])]
        return cls(runnable=saved.get("runnable", "algorithms" in saved), **facts)

    def to_dict(self) -> dict[str, Any]:
        """Without the facts that do not apply to this result."""
        omitted = {"runnable"}
        if not self.runnable:
            omitted.update(_OF_RUNS)
        facts = vars(self) | {"code": [code.to_dict() for code in self.code]}
        omitted.update(name for name in _IF_ANY if not facts[name])
        omitted.update(name for name, fact in facts.items() if fact is None and name not in _NULLABLE)
        return {name: fact for name, fact in facts.items() if name not in omitted}

"""How a result was made: enough to repeat it, and to find a saved model's problem and algorithms again."""

from dataclasses import dataclass, field, fields
from enum import Enum, auto
from typing import Annotated, Any, get_args

from whywins.base.documents import plain


class Trait(Enum):
    """How a fact of the provenance is used. One with no trait is listed wherever it is not None."""

    OPTION = auto()  # an option of `Judging`, kept under its own name
    TYPED = auto()  # the command that reproduces the result says it, so a page need not
    INTERNAL = auto()  # no page lists it
    OF_RUNS = auto()  # imported results do not have it
    NULLABLE = auto()  # None means "no limit", "the default" or "given as objects", and is listed
    IF_ANY = auto()  # it is listed unless it is empty


OPTION, TYPED, INTERNAL, OF_RUNS, NULLABLE, IF_ANY = Trait


@dataclass(frozen=True)
class Whereabouts:
    """What it takes to tell later, without running a user's code, whether it has been edited."""

    name: str
    version: str
    home: str | None = None  # the folder that it is imported from
    here: str | None = None  # the folder that it ran in
    files: dict[str, str] | None = None  # the hash of each, by its path

    def facts(self) -> dict[str, object]:
        """Those that are known."""
        return {name: fact for name, fact in vars(self).items() if fact is not None}


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """The options, code and instances behind a result."""

    # What was asked for.
    collection: Annotated[str | None, TYPED, NULLABLE] = None
    versions: dict[str, str] = field(default_factory=dict)  # of whywins and its libraries
    seed: Annotated[int, OPTION, TYPED] = 0
    par: Annotated[float | None, OPTION, TYPED] = None
    clock: Annotated[str | None, OPTION, TYPED] = None
    budget: Annotated[float | None, OPTION, TYPED, NULLABLE] = None
    seconds: Annotated[float | None, OPTION, TYPED, NULLABLE] = None
    win: Annotated[str, OPTION, TYPED] = "both"
    tolerance: Annotated[float | None, OPTION, TYPED, NULLABLE] = None
    time_limit: Annotated[float | None, OPTION, TYPED, NULLABLE] = None
    exact: Annotated[bool, INTERNAL] = False
    by_time: Annotated[bool | None, TYPED] = None  # True if time was asked for as the measure
    only: Annotated[list[str], TYPED] = field(default_factory=list)  # the indicators that it was limited to
    labels: Annotated[dict[str, str], TYPED] = field(default_factory=dict)
    specs: Annotated[dict[str, str], TYPED] = field(default_factory=dict)  # for algorithms that go by another name

    # What was run.
    runs: Annotated[int, OF_RUNS, TYPED] = 0  # of each algorithm on each instance
    effort: Annotated[str | None, INTERNAL] = None  # its unit, as asked for or as the runs showed to suit
    provable: Annotated[bool, OF_RUNS, INTERNAL] = False  # whether the problem has a way to prove optima
    problem: Annotated[str, OF_RUNS] = ""
    algorithms: Annotated[dict[str, dict[str, Any]], OF_RUNS] = field(default_factory=dict)  # their identities
    own_indicators: Annotated[dict[str, str], OF_RUNS] = field(default_factory=dict)  # their versions
    range_cuts: Annotated[list[float], OF_RUNS] = field(default_factory=list)
    knobs: Annotated[bool, OF_RUNS, TYPED] = True
    code: Annotated[list[Whereabouts], OF_RUNS, INTERNAL] = field(default_factory=list)  # each piece of a user's
    # By version of that code, the hash of what it used.
    uses: Annotated[dict[str, dict[str, str]], OF_RUNS, INTERNAL] = field(default_factory=dict)
    python_objects: Annotated[list[str], IF_ANY] = field(default_factory=list)  # code that no command can name

    # What a reader must be told.
    cautions: Annotated[list[str], INTERNAL] = field(default_factory=list)
    searched: int | None = None  # instances that were kept because of who wins on them
    left_out: int | None = None  # imported instances that lack a run of some algorithm

    # Of a causal model or an ablation.
    measure: str | None = None
    instances: int | None = None
    subsamples: Annotated[int | None, TYPED] = None
    experiments: Annotated[bool | None, TYPED] = None
    max_runs: Annotated[int | None, TYPED, NULLABLE] = None

    # Of a selection.
    split: str | None = None
    tested_on: str | None = None
    folds: int | None = None

    # Of models redrawn from samples.
    size: int | None = None
    method: str | None = None

    # The instances that a model or a selector was trained on. They have forms where they were given as a list.
    instance_keys: Annotated[list[str], IF_ANY, INTERNAL] = field(default_factory=list)
    instance_forms: Annotated[list[str], IF_ANY, INTERNAL] = field(default_factory=list)

    @classmethod
    def named(cls, trait: Trait) -> list[str]:
        """The names of the facts with that trait."""
        return [part.name for part in fields(cls) if trait in get_args(part.type)]

    @property
    def runnable(self) -> bool:
        """False for imported results."""
        return bool(self.problem)

    @property
    def is_sample(self) -> bool:
        """False if a search picked some of the instances. Their results keep counts and means, and infer nothing."""
        return not self.searched

    @property
    def options(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.named(OPTION)}

    def to_dict(self) -> dict[str, Any]:
        """The facts that apply to this result, as JSON types."""
        facts = vars(self) | {"code": [code.facts() for code in self.code]}
        omitted = {name for name, fact in facts.items() if fact is None} - set(self.named(NULLABLE))
        omitted.update(name for name in self.named(IF_ANY) if not facts[name])
        if not self.runnable:
            omitted.update(self.named(OF_RUNS))
        return plain({name: fact for name, fact in facts.items() if name not in omitted})

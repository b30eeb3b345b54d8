"""The results of commands that only do something. A receipt's fields are its JSON, but for those set `aside`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whywins.base.findings import Findings

if TYPE_CHECKING:
    from whywins.results.table import ResultsTable

ASIDE = {"aside": True}  # the metadata of a field that only the sentences need


class Receipt(Findings):
    described_by = "whywins.report.receipts"  # which loads no heavy library


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Added(Receipt):
    """Instances that were put in a collection."""

    collection: str
    problem: str
    instances: int  # distinct ones
    read: int
    added: int  # those that are new to it
    optima: int
    replaced: list[str]
    renamed: dict[str, str]
    in_another_form: list[str] = field(metadata=ASIDE)
    wanted: int = field(default=0, metadata=ASIDE)  # of a generator


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fetched(Added):
    """The classic benchmark."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Imported(Receipt):
    """Results from elsewhere, as they were read."""

    collection: str
    instances: int
    algorithms: list[str]
    features: int
    feature_names: list[str]
    columns: dict[str, str]  # the role of each
    feature_columns: dict[str, str]
    runs: int
    failed: int
    blank: int
    missing: int
    curves: bool
    replaced: bool
    measure: str
    maximise: bool
    single_best: float
    virtual_best: float
    table: "ResultsTable" = field(metadata=ASIDE)

    @classmethod
    def of(cls, table: "ResultsTable", collection: str, replaced: bool) -> "Imported":
        return cls(
            collection=collection,
            instances=len(table),
            algorithms=list(table.algorithms),
            features=table.features.shape[1],
            feature_names=list(table.features),
            columns=dict(table.roles),
            feature_columns=dict(table.feature_roles),
            runs=len(table.runs),
            failed=int(table.runs["failed"].sum()),
            blank=0 if table.blank_runs is None else len(table.blank_runs),
            missing=int(table.values.isna().sum().sum()),
            curves=table.curves is not None,
            replaced=replaced,
            measure=table.measure.label,
            maximise=table.measure.maximise,
            single_best=table.values[table.ranked()[0]].mean(),
            virtual_best=table.measure.sign * table.costs.min(axis=1).mean(),
            table=table,
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Executed(Receipt):
    executed: int
    reused: int
    failed: int
    failures: list[str]  # the first of them
    failed_earlier: int = field(metadata=ASIDE)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Proven(Receipt):
    instances: int
    proven: int
    open: dict[str, tuple[int, int]]  # the bounds of the others
    wrong: dict[str, int]  # stated optima


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Exported(Receipt):
    files: list[str]
    folder: Path = field(metadata=ASIDE)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Merged(Receipt):
    runs_added: int
    stores: int = field(metadata=ASIDE)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Trusted(Receipt):
    trusted: str
    files: list[str]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Contents(Receipt):
    """What a store holds. Collections and algorithms are rows."""

    collections: list[dict[str, Any]]
    algorithms: list[dict[str, Any]]
    derived: list[str]
    built_in: list[str]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Studied(Receipt):
    report: str
    study: str
    miniature: bool
    seed: int
    versions: dict[str, str]
    steps: dict[str, list[str]]  # the conclusions of each


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Demonstrated(Receipt):
    report: str
    model: dict[str, Any]  # this and the next two are as in the JSON of their own commands
    claims: list[dict[str, Any]]
    redesign: dict[str, Any]
    explanation: Findings = field(metadata=ASIDE)
    notes: list[str] = field(metadata=ASIDE)

"""What it takes to reproduce a result: commands, and a record of what they ran with."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from whywins.base.documents import digest, plain
from whywins.base.findings import cell_text
from whywins.base.provenance import Provenance

# The facts that a command names as options, each with the value at which it need not.
_OPTIONS = {
    "runs": None,
    "seed": None,
    "budget": None,
    "seconds": None,
    "win": "both",
    "tolerance": None,
    "time_limit": None,
    "subsamples": None,
    "max_runs": None,
}
_INTERNAL = ("code", "uses", "instance_forms", "instance_keys", "provable", "cautions", "exact")
_IN_COMMAND = (*_OPTIONS, "knobs", "experiments", "collection", "specs", "labels", "only")


@dataclass(frozen=True)
class Record:
    commands: Sequence[str] = ()
    rows: Mapping[str, list[str]] = field(default_factory=dict)  # lines, by heading

    @classmethod
    def of(cls, facts: Mapping[str, Any], commands: Sequence[str] = ()) -> "Record":
        shown = {name: fact for name, fact in facts.items() if name not in _INTERNAL}
        if commands:
            shown = {name: fact for name, fact in shown.items() if name not in _IN_COMMAND}
        if keys := facts.get("instance_keys"):
            shown["digest of the instances"] = digest(sorted(keys))
        rows = {name.replace("_", " "): _lines(fact) for name, fact in plain(shown).items() if fact or name == "seed"}
        return cls(commands, rows)


def command(action: str, algorithms: Sequence[str], provenance: Provenance, further: Sequence[str] = ()) -> list[str]:
    """The one command that gives a result, or none where it took objects that only Python can pass."""
    if not provenance.collection or provenance.range_cuts:
        return []
    specs = provenance.specs
    words = ["whywins", action, *(f"{name}={specs[name]}" if name in specs else name for name in algorithms)]
    words += ["--on", provenance.collection]
    facts = provenance.to_dict()
    for option, usual in _OPTIONS.items():
        if facts.get(option) not in (None, usual):
            words += [f"--{option.replace('_', '-')}", str(facts[option])]
    if not provenance.knobs:
        words.append("--no-knobs")
    if provenance.experiments is False:
        words.append("--no-experiments")
    if provenance.only:
        words += ["--only", ",".join(provenance.only)]
    for name in provenance.own_indicators:
        words += ["--indicators", name]
    for name, label in provenance.labels.items():
        words += ["--label", f"{name}={label}"]
    return [shlex.join([*words, *further])]


def _lines(fact: object) -> list[str]:
    if isinstance(fact, dict) and any(isinstance(part, dict) for part in fact.values()):
        return [f"{name}: {_text(part)}" for name, part in fact.items()]
    return [_text(fact)]


def _text(fact: object, is_inner: bool = False) -> str:
    if isinstance(fact, dict):
        text = ", ".join(f"{name} {_text(part, is_inner=True)}" for name, part in fact.items() if part not in ({}, []))
    elif isinstance(fact, list):
        text = ", ".join(_text(part, is_inner=True) for part in fact)
    else:
        return cell_text(fact) if fact is None or isinstance(fact, bool) else str(fact)
    return f"({text})" if is_inner else text

"""What it takes to reproduce a result: commands, and a record of what they ran with."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from whywins.base.documents import digest, plain
from whywins.base.findings import cell_text

# The options that a provenance may hold, each with the value at which a command need not name it.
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
_SWITCHES = ("knobs", "experiments")  # on unless turned off
_INTERNAL = ("code", "uses", "instance_forms", "instance_keys", "provable", "cautions", "exact")
_IN_COMMAND = (*_OPTIONS, *_SWITCHES, "collection", "specs", "labels", "only")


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


def command(
    action: str, algorithms: Sequence[str], provenance: Mapping[str, Any], further: Sequence[str] = ()
) -> list[str]:
    """The one command that gives a result, or none where it took objects that only Python can pass."""
    if not provenance.get("collection") or provenance.get("range_cuts"):
        return []
    specs = provenance.get("specs", {})
    words = ["whywins", action, *(f"{name}={specs[name]}" if name in specs else name for name in algorithms)]
    words += ["--on", provenance["collection"]]
    for option, usual in _OPTIONS.items():
        if provenance.get(option) not in (None, usual):
            words += [f"--{option.replace('_', '-')}", str(provenance[option])]
    words += [f"--no-{switch}" for switch in _SWITCHES if provenance.get(switch) is False]
    if only := provenance.get("only"):
        words += ["--only", ",".join(only)]
    for name in provenance.get("own_indicators", ()):
        words += ["--indicators", name]
    for name, label in provenance.get("labels", {}).items():
        words += ["--label", f"{name}={label}"]
    return [shlex.join([*words, *further])]


def _lines(fact: Any) -> list[str]:
    if isinstance(fact, dict) and any(isinstance(part, dict) for part in fact.values()):
        return [f"{name}: {_text(part)}" for name, part in fact.items()]
    return [_text(fact)]


def _text(fact: Any, is_inner: bool = False) -> str:
    if isinstance(fact, dict):
        text = ", ".join(f"{name} {_text(part, is_inner=True)}" for name, part in fact.items() if part not in ({}, []))
    elif isinstance(fact, list):
        text = ", ".join(_text(part, is_inner=True) for part in fact)
    else:
        return cell_text(fact) if fact is None or isinstance(fact, bool) else str(fact)
    return f"({text})" if is_inner else text

"""What a result ran with, as the last part of its page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from whywins.base.documents import digest, plain
from whywins.base.findings import cell_text
from whywins.base.provenance import INTERNAL, TYPED, Provenance

_WHERE_TO_RUN = "Run it where any code that it names is found. Set WHYWINS_STORE if the store is not whywins.db."
_NO_COMMAND = "No command gives this result, since it took `--ranges`, or objects or names that only Python can pass."


@dataclass(frozen=True)
class Record:
    commands: Sequence[str] = ()
    rows: Mapping[str, list[str]] = field(default_factory=dict)  # lines, by heading
    note: str = ""

    @classmethod
    def of(cls, provenance: Provenance, commands: Sequence[str], **further: object) -> "Record":
        """Its rows have what the commands do not say."""
        left_out = Provenance.named(INTERNAL) + (Provenance.named(TYPED) if commands else [])
        facts = {name: fact for name, fact in provenance.facts().items() if name not in left_out}
        if provenance.instance_keys:
            facts["digest of the instances"] = digest(sorted(provenance.instance_keys))
        return cls(commands, fact_rows(facts | further), _WHERE_TO_RUN if commands else _NO_COMMAND)


def fact_rows(facts: Mapping[str, object]) -> dict[str, list[str]]:
    return {name.replace("_", " "): _lines(fact) for name, fact in plain(facts).items() if fact or name == "seed"}


def _lines(fact: object) -> list[str]:
    if isinstance(fact, dict) and any(isinstance(part, dict) for part in fact.values()):
        return [f"{name}: {_text(part)}" for name, part in fact.items()]
    return [_text(fact)]


def _text(fact: object, is_inner: bool = False) -> str:
    if isinstance(fact, dict):
        parts = [f"{name} {_text(part, is_inner=True)}" for name, part in fact.items() if part not in (None, {}, [])]
    elif isinstance(fact, list):
        parts = [_text(part, is_inner=True) for part in fact]
    else:
        return cell_text(fact) if fact is None or isinstance(fact, bool) else str(fact)
    return f"({', '.join(parts)})" if is_inner else ", ".join(parts)

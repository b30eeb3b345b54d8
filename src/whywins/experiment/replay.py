"""Checking, before stored results of a user's code are reused, that a few of them come out the same again.

No version can cover all that code depends on. When a replay differs, the code starts a new era: all its settings get
fresh versions, and the old ones are kept.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from whywins.base.documents import digest
from whywins.base.errors import InputError, notice
from whywins.experiment.tasks import Task
from whywins.problem.algorithm import Algorithm
from whywins.problem.domain import Domain
from whywins.problem.features import IndicatorSource
from whywins.problem.run import Run
from whywins.problem.versioned import Versioned
from whywins.store.runs import Replayable
from whywins.store.store import Store
from whywins.store.versions import Version, identity_text

Readings = Mapping[str, float | None]  # empty for a run that failed
_Item = TypeVar("_Item")
_REPLAYS = 5  # of each algorithm that is asked for
_MEASUREMENTS = 2  # of a source of indicators
_MOST_SETTINGS = 4  # of one solver
_CHEAP_SECONDS = 0.2  # if no run is this cheap, the cheapest is replayed alone
_AFFORDABLE_SECONDS = 10.0
_AFFORDABLE_SHARE = 0.01  # of the stored runs' seconds
_REPEATS = 8  # of a cheap run that came out otherwise, before that is believed
_COSTLY_REPEATS = 2


@dataclass(frozen=True)
class _SpotCheck:
    title: str
    version: int
    stored: Readings
    again: Callable[[], Readings]
    repeats: int = _COSTLY_REPEATS


@dataclass(frozen=True)
class Replayer:
    store: Store
    domain: Domain
    execute: Callable[[Task], Run]

    def era(self, subjects: Sequence[Versioned]) -> str:
        """The latest whose results come out again, or else a new one. The subjects are settings of the same code."""
        eras: dict[str, list[Version]] = {}
        for version in self.store.versions.of_code(subjects[0]):
            eras.setdefault(version.era, []).append(version)
        changes: list[str] = []
        for era, versions in eras.items():
            checks = list(self._checks(subjects, [version for version in versions if version.repeats]))
            if changes and not checks:
                continue
            if not (change := self._change(checks)):
                return era
            changes.append(change)
        if changes:
            notice(f"{changes[0]}, so something that it uses has changed. This starts a new version.")
        return digest([*eras, *changes]) if changes else ""

    def _change(self, checks: list[_SpotCheck]) -> str | None:
        """A difference counts only if the code agrees with itself."""
        outcomes = [(check, check.again()) for check in checks]
        if not (differing := [(check, now) for check, now in outcomes if not _agree(check.stored, now)]):
            return None
        for check, now in outcomes:
            if not all(_agree(now, check.again()) for _ in range(check.repeats)):
                self.store.versions.note_unrepeatable(check.version)
                notice(f"{check.title} does not repeat itself, so its stored results are reused unchecked.")
                return self._change([other for other in checks if other.version != check.version])
        for check, now in differing:
            if check.stored or not any(other.stored for other in checks):
                name = next(key for key in {**check.stored, **now} if not _agree(check.stored, now, key))
                return f"{check.title} now gives {name} {now.get(name)}, and gave {check.stored.get(name)}"
            self.store.runs.forget_errors(check.version)
            notice(f"{check.title} no longer fails, so its failed runs are made again.")
        return None

    def _checks(self, subjects: Sequence[Versioned], versions: list[Version]) -> Iterator[_SpotCheck]:
        """Of those that are asked for, and of the oldest and the latest setting, which experiments may come to."""
        asked = {identity_text(subject): subject for subject in subjects}
        chosen = [version for version in versions if version.identity in asked][:_MOST_SETTINGS]
        others = [version for version in versions if version.identity not in asked]
        count = 1 if chosen else _REPLAYS
        for version in chosen:
            yield from self._of_version(asked[version.identity], version, _REPLAYS)
        for version in {version.id: version for version in others[:1] + others[-1:]}.values():
            if variant := _variant(subjects[0], version):
                yield from self._of_version(variant, version, count)

    def _of_version(self, subject: Versioned, version: Version, count: int) -> Iterator[_SpotCheck]:
        if isinstance(subject, IndicatorSource):
            for form, values in _spread(self.store.versions.measured(version.id), _MEASUREMENTS):
                with suppress(InputError):  # a function may also have measured instances of another problem
                    (instance,) = self.store.instances.with_identifiers([form], self.domain.from_bytes)
                    title = f"{subject.name} on {instance.title}"
                    yield _SpotCheck(title, version.id, values, partial(subject.measure, instance))
            return
        assert isinstance(subject, Algorithm)
        runs = self.store.runs.cheapest(version.id)
        affordable = max(_AFFORDABLE_SECONDS, _AFFORDABLE_SHARE * sum(run.total_seconds for run in runs))
        for failed in (False, True):
            alike = [run for run in runs if (run.value is None) == failed]
            cheap = [run for run in alike if run.seconds <= _CHEAP_SECONDS]
            for run in _spread(cheap, 1 if failed else count) or sorted(alike, key=lambda run: run.seconds)[:1]:
                if run.seconds > affordable:
                    notice(f"The stored runs of {subject.name} are too slow to replay, so they are reused unchecked.")
                    continue
                (instance,) = self.store.instances.with_identifiers([run.form], self.domain.from_bytes)
                title = f"{subject.name} on {instance.title}, seed {run.seed},"
                again = partial(self._outcome_now, Task(subject, instance, [run.seed]))
                yield _SpotCheck(title, version.id, _outcome(run), again, _REPEATS if cheap else _COSTLY_REPEATS)

    def _outcome_now(self, task: Task) -> Readings:
        return _outcome(self.execute(task))


def _spread(items: list[_Item], count: int) -> list[_Item]:
    count = min(count, len(items))
    return [items[place * len(items) // count] for place in range(count)]


def _variant(subject: Versioned, version: Version) -> Algorithm | None:
    settings = json.loads(version.identity).get("parameters", {})
    if not isinstance(subject, Algorithm) or not set(settings) <= set(subject.parameters):
        return None
    variant = subject.variant(settings)
    return variant if variant and identity_text(variant) == version.identity else None


def _outcome(run: Run | Replayable) -> Readings:
    return {} if run.value is None else {"the value": run.value, "evaluations": run.evaluations, "fitness": run.fitness}


def _agree(first: Readings, second: Readings, *names: str) -> bool:
    pairs = ((first.get(name), second.get(name)) for name in names or {*first, *second})
    return all(str(a) == str(b) or (a is not None and b is not None and math.isclose(a, b)) for a, b in pairs)

"""A user's code from its name or from the object itself. A name from a saved file must be trusted first."""

import inspect
import json
import sys
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from whywins.base.errors import InputError, listing, notice
from whywins.base.provenance import Whereabouts
from whywins.problem.problem import Problem
from whywins.problem.versioned import Uses
from whywins.user_code import trust
from whywins.user_code.code import Described, Loader, UserCode
from whywins.user_code.files import ABSENT, file_fingerprint
from whywins.user_code.host import Host
from whywins.user_code.irace import TargetRunner, is_target_runner
from whywins.user_code.ledger import Ledger
from whywins.user_code.pickling import Slot, held_essences, held_values
from whywins.user_code.program import Program
from whywins.user_code.sources import Location, locate, locate_object

ENTRY_POINTS = "whywins.solvers"


@dataclass(frozen=True)
class Definition:
    name: str
    location: Location
    needs_trust: bool


_given_as_objects: dict[str, object] = {}  # so that a model made in this process can name them
_in_hand: dict[str, Location] = {}  # by name, all that was given as an object, as it last stood


def find_code(
    code: object, loader: Loader[Described], from_file: bool = False, taken: tuple[str, ...] = ()
) -> tuple[str, UserCode[Described]]:
    """Its name, which is none of those `taken`, and the loaded code."""
    found = locate_code(code, taken)
    if found.needs_trust and from_file:
        trust.require(found.name, found.location)
    elif found.needs_trust:
        trust.remember(found.name, found.location)
    loaded = UserCode.load(found.name, found.location, loader)
    name = found.location.target if isinstance(found.location.target, str) else found.name
    if not isinstance(code, str) or (name in _in_hand and (from_file or is_object(name))):
        loaded = _with_changes(loaded, name)
        _in_hand[name] = loaded.location
    return found.name, loaded


def _with_changes(code: UserCode[Described], name: str) -> UserCode[Described]:
    """Workers import modules from their files. Where this process holds something else, they are sent that."""
    changes: dict[Slot, object] = {}
    while new := [slot for slot in _changed_slots(code) if slot not in changes]:
        held = held_values({slot[:2] for slot in new})
        changes |= {slot: held[slot] for slot in new}
        location = locate_object(_given_as_objects[name], changes) if is_object(name) else locate(name, changes)
        code = UserCode.load(code.name, location, code.loader)
    if changes:
        notice(f"{code.name} runs with this process's {listing(map('.'.join, changes), 5)}, and not with its file's.")
    return code


def _changed_slots(code: UserCode[Described]) -> list[Slot]:
    """One that differs between two imports, such as an unseeded generator, is no change."""
    sources = code.location.sources
    modules = {one.module for one in sources if getattr(sys.modules.get(one.module), "__file__", "") == str(one.file)}
    slots = frozenset(slot for part in code.location.parts.values() for slot in part.globals if slot[0] in modules)
    changed: list[Slot] = []
    for slot, essence in sorted(held_essences(slots).items()):
        fresh = _fresh_essences(code, slots, 0).get(slot)
        is_within_another = any(slot[: len(other)] == other for other in changed)
        if essence != fresh and not is_within_another and fresh == _fresh_essences(code, slots, 1).get(slot):
            changed.append(slot)
    return changed


@lru_cache(maxsize=100)
def _fresh_essences(code: UserCode[Described], slots: frozenset[Slot], _attempt: int) -> dict[Slot, str]:
    code.renew()
    return code.call(Host.essences, slots)


def has_changed(code: Whereabouts, uses: Uses) -> bool | None:
    """Whether code that a store or a model names has been edited. Nothing is run. None if it is not here."""
    used = uses.get(code.version, {})
    try:
        location = locate_code(code.name).location
    except InputError:
        now = {file: file_fingerprint(Path(file)) for file in code.files or ()}
        if not (code.home and code.here and set(now.values()) - {ABSENT}):
            return None
        return now != code.files or not Ledger(code.name, Path(code.home), Path(code.here)).matches(used)
    versions = (location.edition, *location.versions, *_in_hand.get(code.name, location).versions)
    return code.version not in versions or not Ledger(code.name, location.home, location.here).matches(used)


def prefer_files(location: Location) -> None:
    """The user has named these files, so what this process has imported from them no longer counts."""
    for name, held in list(_in_hand.items()):
        if not is_object(name) and set(held.code_files) & set(location.code_files):
            del _in_hand[name]


def locate_code(code: object, taken: tuple[str, ...] = ()) -> Definition:
    """Nothing is run."""
    if not isinstance(code, str):
        return _found_object(code, taken)
    if code in _given_as_objects:
        if redefined := _redefined(_given_as_objects[code]):
            if not inspect.isclass(_given_as_objects[code]):
                raise InputError(f"{code} has been redefined. Pass an object of the new class as `problem`.")
            _given_as_objects[code] = redefined
        return Definition(code, _object_location(_given_as_objects[code]), needs_trust=False)
    if code.startswith("["):
        try:
            return Definition(code, Program(json.loads(code), code).location(), needs_trust=True)
        except json.JSONDecodeError:
            raise InputError(f'{code} is not a JSON list, such as ["./solver", "{{instance}}", "{{seed}}"].') from None
    if code.endswith(".toml"):
        return Definition(code, Program.from_file(code).location(), needs_trust=True)
    if is_target_runner(code):
        return Definition(code, TargetRunner(code).location(), needs_trust=True)
    if ":" in code:
        return Definition(code, locate(code), needs_trust=True)
    if code in (installed := installed_solvers()):
        return Definition(code, locate(installed[code]), needs_trust=True)
    raise InputError(
        f"{code} was given as a Python object, so only that Python process knows it. To use it in another, define it "
        "in a module other than the running script, and make the results or the model again."
    )


def names_code(name: str) -> bool:
    """Whether a name has the form of a user's code."""
    if name in _given_as_objects or name.startswith("[") or name.endswith(".toml") or ":" in name:
        return True
    return is_target_runner(name) or name in installed_solvers()


def is_object(name: str) -> bool:
    """Whether only this Python process knows the code by that name."""
    return name in _given_as_objects


def installed_solvers() -> dict[str, str]:
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group=ENTRY_POINTS)}


def _found_object(code: object, taken: tuple[str, ...]) -> Definition:
    module = sys.modules.get(getattr(code, "__module__", ""))
    stem = _bare_name(code)
    if module and module.__name__ != "__main__" and getattr(module, stem, None) is code:
        name = f"{module.__name__}:{stem}"
        try:
            return Definition(name, locate(name), needs_trust=True)
        except InputError:
            pass  # the module was not imported from the path
    location = _object_location(code)
    name = stem
    copies = 1
    while name in taken or not _is_same(_given_as_objects.get(name, code), code, location):
        copies += 1
        name = f"{stem}-{copies}"
    _given_as_objects[name] = code
    return Definition(name, location, needs_trust=False)


def _is_same(known: object, code: object, location: Location) -> bool:
    return known is code or bool(_redefined(known)) or _object_location(known).versions == location.versions


def _redefined(code: object) -> type | None:
    """The class that has taken the place of a problem's, as when a notebook's cell is run again."""
    kind = code if isinstance(code, type) else type(code)
    methods = [member for member in vars(kind).values() if inspect.isfunction(member)]
    latest = (methods[0].__globals__ if methods else vars(sys.modules["__main__"])).get(kind.__qualname__)
    return latest if issubclass(kind, Problem) and isinstance(latest, type) and latest is not kind else None


def _object_location(code: object) -> Location:
    return code.location() if isinstance(code, Program) else locate_object(code)


def _bare_name(code: object) -> str:
    """A lambda takes the name of the variable that holds it, and a partial that of its function."""
    if isinstance(code, Program):
        return code.name
    if isinstance(code, partial):
        code = code.func
    name = code.__name__ if inspect.isroutine(code) or inspect.isclass(code) else type(code).__name__
    if name != "<lambda>":
        return name
    variables = getattr(code, "__globals__", {})
    return next((variable for variable, value in variables.items() if value is code and variable != "_"), "lambda")

"""What a saved model needs to find its code again, to notice edits, and to be allowed to run it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import whywins
from whywins.api.options import TIME, RunOptions, Timed, run_options
from whywins.base.errors import InputError, notice
from whywins.base.provenance import OPTION, Provenance
from whywins.binpacking.domain import SizeRanges
from whywins.problem.algorithm import Algorithm
from whywins.problem.domain import Domain
from whywins.problem.features import Features
from whywins.problem.settings import split_settings
from whywins.problem.versioned import Uses
from whywins.results.receipts import Trusted
from whywins.user_code.domain import UserDomain
from whywins.user_code.finding import has_changed, is_object, locate_code
from whywins.user_code.indicators import OwnIndicators
from whywins.user_code.irace import PROBLEM_NAME
from whywins.user_code.trust import is_known, remember, require

_LIBRARIES = ("numpy", "numba", "scipy", "scikit-learn")


def versions() -> dict[str, str]:
    return {"whywins": whywins.__version__} | {library: version(library) for library in _LIBRARIES}


def requested(on: object, options: RunOptions) -> Provenance:
    """What is known before anything is run."""
    given: Mapping[str, Any] = options
    return Provenance(
        collection=on if isinstance(on, str) else None,
        versions=versions(),
        by_time=True if options["measure"] else None,
        exact=options["exact"],
        **{name: given[name] for name in Provenance.named(OPTION)},
    )


def as_recorded(options: RunOptions, provenance: Provenance) -> RunOptions:
    """The options, changed to read runs and judge wins as the provenance says. Those of timing prevail if given."""
    timed = Timed(
        measure=options["measure"] or (TIME if provenance.by_time else None),
        par=provenance.par if options["par"] is None else options["par"],
        clock=options["clock"] or (None if options["measure"] else provenance.clock),
    )
    return run_options({**options, **provenance.options, **timed, "seed": options["seed"]}, provenance.exact)


def with_code(
    provenance: Provenance, domain: Domain, algorithms: Sequence[Algorithm], features: Features
) -> Provenance:
    """Add what was run. Call it after the runs, which show what the code uses."""
    codes = [*(code for algorithm in algorithms for code in algorithm.codes), *features.codes]
    if isinstance(domain, UserDomain):  # the whole of it, in place of its parts
        codes = [*(code for code in codes if code.edition != domain.code.edition), domain.code]
    uses: Uses = {}
    for code in codes:
        uses[code.version] = uses.get(code.version, {}) | code.uses
    own = [source for source in features.sources if isinstance(source, OwnIndicators) and not source.method]
    whereabouts = list({code.version: code.whereabouts() for code in codes}.values())
    return replace(
        provenance,
        problem=domain.name,
        algorithms={algorithm.name: algorithm.identity for algorithm in algorithms},
        specs={algorithm.name: algorithm.spec for algorithm in algorithms if algorithm.spec != algorithm.name},
        own_indicators={source.name: source.code.version for source in own},
        range_cuts=[cut for source in features.sources if isinstance(source, SizeRanges) for cut in source.cuts],
        knobs=features.knobs is not None,
        code=whereabouts,
        uses=uses,
        python_objects=sorted(code.name for code in whereabouts if is_object(code.name)),
    )


def problem_here(provenance: Provenance) -> str:
    """The problem's name from the current folder. Its file may be where it was, rather than beside us."""
    file, _, attribute = provenance.problem.rpartition(":")
    if not file.endswith(".py") or Path(file).exists():
        return provenance.problem
    places = (Path(code.here, file) for code in provenance.code if code.here)
    return next((f"{place}:{attribute}" for place in places if place.is_file()), provenance.problem)


def require_unchanged(provenance: Provenance) -> None:
    """Nothing is run to find out. Code that is not here to look at is taken to be as it was."""
    for code in provenance.code:
        if code.name == PROBLEM_NAME:
            continue
        changed = has_changed(code, provenance.uses)
        if changed:
            raise InputError(
                f"{code.name} has changed since the model was made, or something that it uses has, so the model "
                "may not hold for it. Make the model again."
            )
        if changed is None:
            notice(f"{code.name} is not here, so whether it has changed since the model was made cannot be checked.")


def require_trusted(provenance: Provenance) -> None:
    """Code that was never run from here is refused as that, rather than as changed."""
    for code in provenance.code:
        try:
            found = locate_code(code.name)
        except InputError:
            continue  # using it will say what is wrong
        if found.needs_trust and not is_known(found.name, found.location):
            require(found.name, found.location)


def trust(name: str) -> Trusted:
    """Allow saved models and stores to run this code, as it now stands and where it now is. It is not run.

    Parameters
    ----------
    name
        `module:name`, `file.py:name`, a TOML file or a command, as the refusal gave it.

    Returns
    -------
    A receipt with `trusted` and its `files`.

    Examples
    --------
    >>> whywins.trust("whywins.examples.online:pack").trusted
    'whywins.examples.online:pack'
    """
    found = locate_code(split_settings(name)[0])
    remember(found.name, found.location)
    return Trusted(trusted=name, files=[str(file) for file in found.location.code_files])

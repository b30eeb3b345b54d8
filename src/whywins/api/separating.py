"""Searching for the instances that tell algorithms apart."""

from collections.abc import Sequence
from dataclasses import replace as replaced
from typing import Unpack

import whywins.binpacking.wording  # noqa: F401  (it prints packings as bins)
from whywins.api.access import check_collection_name
from whywins.api.catalogue import spread
from whywins.api.collecting import add_to_collection
from whywins.api.inputs import Measuring, planned
from whywins.api.options import Algorithms, Indicators, Instances, Running, distinct_names, run_options
from whywins.api.problems import name_in_store
from whywins.api.provenance import requested, with_code
from whywins.base.errors import InputError, unknown
from whywins.base.options import with_options
from whywins.base.parallel import one_library_thread
from whywins.experiment.plan import Plan
from whywins.problem.instance import ProblemInstance
from whywins.separation.result import SearchRequest, Separation
from whywins.separation.separating import find_separation

MAX_RUNS = 20_000


@with_options
@one_library_thread()
def separate(
    *algorithms: Algorithms,
    on: Instances,
    collection: str | None = None,
    max_runs: int | None = None,
    winners: str | Sequence[str] = (),
    moves: str | Sequence[str] = (),
    axes: str | Sequence[str] = (),
    start: str | None = None,
    shrink: bool = True,
    replace: bool = False,
    indicators: Indicators = (),
    measure: str | None = None,
    win: str = "quality",
    **options: Unpack[Running],
) -> Separation:
    """Search for instances on which each algorithm beats the best of the others, and shrink a win of each.

    Parameters
    ----------
    on
        The benchmark, from which the search starts.
    collection
        Where the found instances go, marked as searched. Without one, they are only in the result's `members`.
    max_runs
        The most solver runs in all, stored ones included. By default 20,000.
    winners
        Look for the wins of these algorithms only.
    moves
        Some of `knobs`, `edits` and `mutate`. By default, all that the problem has.
    axes
        One or two indicators to spread the instances over. By default, the two that say most about the others.
    start
        The name of one instance of `on` to shrink, with no search.
    shrink
        Whether to look for the smallest examples, if the problem has `shrink`.
    replace
        The found instances take the place of those that earlier searches put in the collection.
    measure, win
        `measure="time"` searches by CPU seconds, and `win="time"` by evaluations.
    runs
        Fresh runs of a noisy solver that confirm a win. It is raised if the test needs more.

    The others are as for `compare`.

    Returns
    -------
    A result with `sides`, `found` and `smallest`.

    Examples
    --------
    >>> found = whywins.separate("ffd", "djd", on="small", max_runs=600)
    >>> [example.winner for example in found.smallest]
    ['ffd', 'djd']
    """
    if win not in ("quality", "time"):
        raise unknown("kind of win", win, ["quality", "time"])
    request = SearchRequest(
        collection=collection,
        max_runs=MAX_RUNS if max_runs is None else max_runs,
        winners=distinct_names(winners),
        moves=distinct_names(moves),
        axes=distinct_names(axes),
        start=start,
        shrink=shrink,
    )
    asked = run_options({**options, "measure": measure, "win": "time" if win == "time" else "both"})
    with planned(spread(algorithms), on, asked, Measuring(indicators=indicators, cheap_only=True)) as plan:
        lab = plan.lab
        if collection is not None:
            _require_room(plan, collection)
        benchmark = plan.instances if start is None else [_named(plan.instances, start)]
        found = find_separation(lab, plan.algorithms, benchmark, plan.features, request)
        if collection is not None and found.members:
            with lab.store.database.transaction():
                if replace:
                    lab.store.instances.empty(collection)
                add_to_collection(found.members, collection, lab.domain, lab.store)
        provenance = with_code(requested(on, asked), lab.domain, plan.algorithms, plan.features)
    provenance = replaced(provenance, runs=asked["runs"], max_runs=request.max_runs)
    return replaced(found, provenance=provenance, labels=lab.domain.labels)


def _require_room(plan: Plan, collection: str) -> None:
    """Before the search, whose work would otherwise have nowhere to go."""
    store = plan.lab.store
    check_collection_name(store, collection, for_results=False)
    store.instances.require_problem(collection, name_in_store(plan.lab.domain.name, store))
    if not all(member.searched for member in store.instances.members(collection)):
        raise InputError(
            f"The collection {collection!r} holds instances that no search picked. Choose another name. "
            "--on takes several collections, joined by commas."
        )


def _named(instances: Sequence[ProblemInstance], name: str) -> ProblemInstance:
    by_name = {instance.title: instance for instance in instances}
    if name not in by_name:
        raise unknown("instance", name, by_name)
    return by_name[name]

"""Collections that are generated, or drawn from another."""

from collections.abc import Mapping, Sequence
from dataclasses import replace as replaced

import numpy as np

from whywins.api.access import StoreLike, opened, store_exists
from whywins.api.collecting import add_to_collection, domain_for
from whywins.api.options import ProblemLike
from whywins.api.problems import name_in_store, workload_of
from whywins.base.errors import InputError, unknown
from whywins.binpacking.domain import PACKING
from whywins.binpacking.generators import generate_instances
from whywins.problem.domain import Domain
from whywins.problem.generation import spread_instances
from whywins.problem.instance import ProblemInstance
from whywins.problem.spaces import read_spaces
from whywins.results.receipts import Added

COUNT = 200


def generate(
    collection: str,
    seed: int = 0,
    copies: int | None = None,
    families: Sequence[str] = (),
    max_items: int | None = None,
    store: StoreLike = None,
    *,
    problem: ProblemLike = None,
    count: int | None = None,
    knobs: Mapping[str, object] | None = None,
    jobs: int | None = None,
    replace: bool = False,
) -> Added:
    """Add seeded instances to a collection: spread over a problem's knobs, or from the bin packing recipes.

    Parameters
    ----------
    collection, seed, store, jobs
        Where they go, the seed that they come from, and the cores to use.
    problem
        By default, the collection's own, or else bin packing.
    count
        How many to spread over the knobs. By default 200, or for bin packing, the recipes instead.
    knobs
        Other ranges or choices for some of the knobs.
    copies, families, max_items
        Instances of each recipe (by default as published, 1,370 in all), which families, and their largest size.
    replace
        They take the place of all that the collection holds, as is due after a change to the problem's `generate`.

    Returns
    -------
    A receipt with `instances` and `added`.

    Examples
    --------
    >>> whywins.generate("lists", count=30, knobs={"items": (20, 80)}).instances
    30
    """
    domain = domain_for(collection, problem, store)
    if domain is PACKING and count is None and not knobs:
        return _filled(collection, generate_instances(seed, copies, families, max_items), domain, store, replace)
    if copies is not None or families or max_items is not None:
        raise InputError(
            "--copies, --families and --max-items are for the bin packing recipes. With knobs, give --count."
        )
    spaces = read_spaces(knobs or {}, "knobs")
    if strangers := set(spaces) - set(domain.knobs):
        raise unknown("knob", strangers.pop(), domain.knobs)
    wanted = COUNT if count is None else count
    if not replace and store_exists(store):
        with opened(store) as source:
            if source.instances.problems().get(collection) == name_in_store(domain.name, source):
                domain.keep_to(source.instances.of(collection, domain.from_bytes))
    instances = spread_instances(domain, wanted, seed, jobs, spaces)
    return replaced(_filled(collection, instances, domain, store, replace), wanted=wanted)


def _filled(
    collection: str, instances: Sequence[ProblemInstance], domain: Domain, store: StoreLike, replace: bool
) -> Added:
    with opened(store, create=True) as target, target.database.transaction():
        if replace:
            target.instances.empty(collection)
        return add_to_collection(instances, collection, domain, target)


def sample(on: str, size: int, collection: str, seed: int = 0, store: StoreLike = None) -> Added:
    """Make a collection of instances drawn at random from another.

    Parameters
    ----------
    on, size, seed
        Where to draw from, how many, and with which seed.
    collection, store
        Where they go.

    Returns
    -------
    A receipt with `instances`.

    Examples
    --------
    >>> whywins.sample("small", 10, "some").instances
    10
    """
    with opened(store) as source:
        workload = workload_of(source, on)
        if not 0 < size <= len(workload.instances) or seed < 0:
            raise InputError(f"Draw from 1 to {len(workload.instances)} instances, with a seed of 0 or more.")
        rows = np.sort(np.random.default_rng(seed).permutation(len(workload.instances))[:size])
        drawn = [workload.instances[row] for row in rows]
        if {member.key for member in source.instances.members(collection)} - {instance.key for instance in drawn}:
            raise InputError(f"The collection {collection!r} already holds other instances. Choose another name.")
        return add_to_collection(drawn, collection, workload.domain, source)

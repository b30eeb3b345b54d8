"""Adding instances to a collection, and saying what that did."""

from collections.abc import Sequence

from whywins.api.access import StoreLike, check_collection_name, opened, store_exists
from whywins.api.options import ProblemLike
from whywins.api.problems import domain_of, find_domain, name_in_store
from whywins.base.errors import listing
from whywins.base.findings import Receipt, counted
from whywins.problem.domain import Domain
from whywins.problem.instance import ProblemInstance
from whywins.store.instances import Additions


def domain_for(collection: str, problem: ProblemLike, store: StoreLike) -> Domain:
    if problem is None and store_exists(store):
        with opened(store) as source:
            if collection in source.instances.problems():
                return domain_of(source, collection)
    return find_domain(problem)


def add_to_collection(
    instances: Sequence[ProblemInstance], collection: str, domain: Domain, store: StoreLike, replace: bool = False
) -> Receipt:
    with opened(store, create=True) as target, target.database.transaction():
        check_collection_name(target, collection, for_results=False)
        additions = target.instances.add(instances, collection, name_in_store(domain.name, target), replace)
    distinct = len({instance.key for instance in instances})
    optima = len({instance.key for instance in instances if instance.stated_optimum is not None})
    line = f"{collection}: {counted(distinct, 'instance')}, {additions.added:,} of them new to it."
    if distinct < len(instances):
        line += f" {len(instances) - distinct:,} more had the same content as another."
    if optima:
        line += f" The optimum of {optima:,} is stated."
    facts = {
        "collection": collection,
        "problem": domain.name,
        "instances": distinct,
        "read": len(instances),
        "added": additions.added,
        "optima": optima,
        "replaced": additions.replaced,
        "renamed": additions.renamed,
    }
    return Receipt([line, *_kept_and_replaced(additions)], facts)


def _kept_and_replaced(additions: Additions) -> list[str]:
    lines = []
    if additions.replaced:
        lines.append(f"Replaced: {listing(additions.replaced, 5)}.")
    if additions.renamed:
        lines.append(
            f"The collection already had other content named {listing(additions.renamed, 5)}. That was kept, and the "
            f"new is named {listing(additions.renamed.values(), 5)}. --replace replaces it instead."
        )
    if additions.in_another_form:
        lines.append(
            f"The collection already had the content of {listing(additions.in_another_form, 5)} in another order or "
            "unit, or with other labels, and kept that. --replace replaces it, and another collection can hold both."
        )
    return lines

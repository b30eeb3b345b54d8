"""Adding instances to a collection."""

from collections.abc import Sequence

from whywins.api.access import StoreLike, check_collection_name, opened, store_exists
from whywins.api.options import ProblemLike
from whywins.api.problems import domain_of, find_domain, name_in_store
from whywins.problem.domain import Domain
from whywins.problem.instance import ProblemInstance
from whywins.results.receipts import Added


def domain_for(collection: str, problem: ProblemLike, store: StoreLike) -> Domain:
    if problem is None and store_exists(store):
        with opened(store) as source:
            if collection in source.instances.problems():
                return domain_of(source, collection)
    return find_domain(problem)


def add_to_collection(
    instances: Sequence[ProblemInstance], collection: str, domain: Domain, store: StoreLike, replace: bool = False
) -> Added:
    with opened(store, create=True) as target, target.database.transaction():
        check_collection_name(target, collection, for_results=False)
        additions = target.instances.add(instances, collection, name_in_store(domain.name, target), replace)
    return Added(
        collection=collection,
        problem=domain.name,
        instances=len({instance.key for instance in instances}),
        read=len(instances),
        added=additions.added,
        optima=len({instance.key for instance in instances if instance.stated_optimum is not None}),
        replaced=additions.replaced,
        renamed=additions.renamed,
        in_another_form=additions.in_another_form,
    )

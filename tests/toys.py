"""Solvers whose strengths are known, because we built them in."""


def _packing(instance, well):
    """Next fit in file order, which wastes a bin if it is not done well."""
    bins = [[]]
    room = instance.capacity
    for item, weight in enumerate(instance.weights.tolist()):
        if weight > room:
            bins.append([])
            room = instance.capacity
        bins[-1].append(item)
        room -= weight
    shared = next((content for content in bins if len(content) > 1), None)
    return bins if well or shared is None else [*bins, [shared.pop()]]


def good_when_many(instance, seed):
    return {"packing": _packing(instance, len(instance) > 60), "evaluations": 1}


def good_when_few(instance, seed):
    return {"packing": _packing(instance, len(instance) <= 60), "evaluations": 1}


def by_capacity(instance, seed, likes_large=True):
    return {"packing": _packing(instance, (instance.capacity > 500) == likes_large), "evaluations": 1}

"""The network in pgmpy, and what it says would happen under an intervention."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from whywins.base.errors import InputError, unknown
from whywins.causal.network import Network, Parents
from whywins.causal.variables import OUTCOME_NAME, Variable

with warnings.catch_warnings(action="ignore", category=FutureWarning):  # pgmpy warns of its own imports
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteBayesianNetwork

Assignments = Mapping[str, float | str]


@dataclass(frozen=True)
class Effect:
    probabilities: dict[str, float]  # of each winner
    ranges: dict[str, tuple[float, float]]  # over the directions that undecided edges could have
    unsupported: float  # the share of the answer that rests on combinations of causes never observed


def to_pgmpy(
    network: Network,
    parents: Parents | None = None,
    rename: Callable[[str], str] = str,
    states: Callable[[Variable], Sequence[str]] = lambda variable: variable.labels,
) -> DiscreteBayesianNetwork:
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(map(rename, network.names))
    for variable in network.variables:
        own = (parents or network.parents)[variable.name]
        chances = network.chances(variable.name, own)
        model.add_edges_from([(rename(parent), rename(variable.name)) for parent in own])
        model.add_cpds(
            TabularCPD(
                rename(variable.name),
                chances.shape[-1],
                chances.reshape(-1, chances.shape[-1]).T,
                [rename(parent) for parent in own] or None,
                list(chances.shape[:-1]) or None,
                {rename(name): list(states(network[name])) for name in (variable.name, *own)},
            )
        )
    return model


def intervene(network: Network, do: Assignments, given: Assignments) -> Effect:
    """Values are in original units, or are level labels."""
    if OUTCOME_NAME in do or OUTCOME_NAME in given or set(do) & set(given):
        raise InputError("Set or observe each variable once, and leave the outcome free.")
    if strangers := [name for name in (*do, *given) if name not in network.names]:
        raise unknown("variable in this graph named", strangers[0], network.names)
    labels = {name: _label(network[name], value) for name, value in {**do, **given}.items()}
    undecided = [(e.source, e.target) for e in network.edges if not e.directed and {e.source, e.target} & set(do)]
    choices = product(*((pair, pair[::-1]) for pair in undecided))
    extensions = [found for forced in choices if (found := network.extension(forced))]
    candidates = [parents for parents, consistent in extensions if consistent] or [p for p, _ in extensions]
    answers, unsupported = zip(*(_answer(network, parents, list(do), labels) for parents in candidates), strict=True)
    by_state = dict(zip(network[OUTCOME_NAME].labels, np.array(answers).T, strict=True))
    return Effect(
        probabilities={state: float(chances.mean()) for state, chances in by_state.items()},
        ranges={state: (float(chances.min()), float(chances.max())) for state, chances in by_state.items()},
        unsupported=max(unsupported),
    )


def _answer(network: Network, parents: Parents, do: list[str], labels: dict[str, str]) -> tuple[np.ndarray, float]:
    # pgmpy's CausalInference.query is wrong with evidence or several do-variables, so cut the graph here.
    inference = VariableElimination(to_pgmpy(network, parents | {name: [] for name in do}))
    causes = parents[OUTCOME_NAME]
    free = [cause for cause in causes if cause not in labels]
    joint = inference.query([*free, OUTCOME_NAME], labels, show_progress=False)
    chances = joint.values.transpose([joint.variables.index(name) for name in (*free, OUTCOME_NAME)])
    cell = tuple(network[cause].labels.index(labels[cause]) if cause in labels else slice(None) for cause in causes)
    unseen = network.counts(OUTCOME_NAME, causes).sum(axis=-1)[cell] == 0
    return chances.reshape(-1, chances.shape[-1]).sum(axis=0), float((chances.sum(axis=-1) * unseen).sum())


def _label(variable: Variable, value: float | str) -> str:
    if not isinstance(value, str):
        return variable.labels[variable.levels(np.array([value], float))[0]]
    if value not in variable.labels:
        raise unknown(f"level of {variable.name} named", value, variable.labels)
    return value

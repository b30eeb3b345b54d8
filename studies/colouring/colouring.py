"""Graph colouring: generated graphs, and graphs from DIMACS files."""

from pathlib import Path

import networkx as nx
import numpy as np

import whywins


class Colouring(whywins.Problem):
    """An instance has a count of `vertices` and an array of `edges`. An answer lists each vertex's colour."""

    objective = "colours"
    knobs = {"vertices": (30, 100), "density": (0.1, 0.9), "unevenness": (0.0, 1.5), "relabelled": (0.0, 1.0)}
    meanings = {
        "vertices": "the number of vertices",
        "density": "the share of pairs that are joined",
        "unevenness": "how unevenly edges are spread over vertices",
        "relabelled": "the share of vertices that are renumbered",
        "degree_spread": "the degrees' coefficient of variation",
        "mean_degree": "the mean degree",
        "clique_share": "the share of vertices in a large clique",
    }

    def generate(self, rng, vertices, density, unevenness, relabelled):
        """Each vertex has a pull, and the pairs with the most pull, plus noise, are joined.

        Without unevenness this is a uniform random graph. Vertices are exchangeable, so `relabelled` is a placebo.
        """
        pairs = np.column_stack(np.triu_indices(vertices, k=1))
        pulls = unevenness * rng.normal(size=vertices)
        scores = pulls[pairs].sum(axis=1) + rng.logistic(size=len(pairs))
        joined = pairs[scores > np.quantile(scores, 1 - density)]
        labels = np.arange(vertices)
        moved = round(relabelled * vertices)
        labels[:moved] = rng.permutation(moved)
        return graph_instance(vertices, labels[joined])

    def read(self, path):
        return read_dimacs(Path(path))

    def features(self, instance):
        degrees = np.bincount(instance["edges"].ravel(), minlength=instance["vertices"])
        return {
            "mean_degree": degrees.mean(),
            "degree_spread": degrees.std() / degrees.mean() if degrees.any() else 0.0,
            "clique_share": self.bound(instance) / instance["vertices"],
        }

    def bound(self, instance):
        """The clique at which gcol stops searching."""
        return nx.approximation.large_clique_size(to_networkx(instance))

    def evaluate(self, instance, colours):
        if len(colours) != instance["vertices"]:
            raise whywins.Infeasible("each vertex needs one colour")
        ends = np.asarray(colours)[instance["edges"]]
        if (ends[:, 0] == ends[:, 1]).any():
            raise whywins.Infeasible("two neighbours share a colour")
        return len(set(colours))


def graph_instance(vertices, edges):
    """Each edge once and in order, so that the way a graph was listed cannot change a run."""
    edges = np.array(edges, dtype=int).reshape(-1, 2)
    return {"vertices": vertices, "edges": np.unique(np.sort(edges, axis=1), axis=0)}


def to_networkx(instance):
    graph = nx.empty_graph(instance["vertices"])
    graph.add_edges_from(instance["edges"].tolist())
    return graph


def read_dimacs(path):
    """A text `.col` file: `p edge VERTICES EDGES`, then `e U V` for each edge. Lines of `c` and `n` are skipped."""
    header = None
    edges = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").splitlines(), start=1):
        where = f"{path.name}, line {number}"
        match line.lower().split():
            case [] | ["n", _, _]:
                pass
            case [first, *_] if first.startswith("c"):
                pass
            case ["p", "edge" | "edges" | "col", vertices, stated] if header is None:
                header = _whole_numbers(where, vertices, stated)
            case ["e", first, second] if header is not None:
                edges.append(_edge(where, first, second, vertices=header[0]))
            case _:
                expected = "p edge VERTICES EDGES" if header is None else "e U V"
                raise whywins.InputError(f"{where}: expected '{expected}' in UTF-8 text, but found {line[:40]!r}.")
    if header is None or header[0] == 0:
        raise whywins.InputError(f"{path.name} has no vertices. It needs a line 'p edge VERTICES EDGES'.")
    vertices, stated = header
    instance = graph_instance(vertices, edges)
    distinct = len(instance["edges"])
    if stated not in (len(edges), distinct, 2 * distinct):  # files list, or count, each edge once or both ways
        raise whywins.InputError(
            f"{path.name} states {stated} edges but lists {len(edges)}. Check that it is whole, or mend its 'p' line."
        )
    return instance


def _edge(where, first, second, vertices):
    ends = _whole_numbers(where, first, second)
    if not all(1 <= end <= vertices for end in ends):
        raise whywins.InputError(f"{where}: vertices are numbered from 1 to {vertices}, but found {first} {second}.")
    if ends[0] == ends[1]:
        raise whywins.InputError(f"{where}: vertex {first} is joined to itself, so it has no colour. Remove the line.")
    return [end - 1 for end in ends]


def _whole_numbers(where, *words):
    if not all(word.isdecimal() for word in words):
        raise whywins.InputError(f"{where}: expected whole numbers, but found {' '.join(words)!r}.")
    return [int(word) for word in words]

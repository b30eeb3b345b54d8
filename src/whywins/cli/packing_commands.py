"""Commands that run algorithms."""

from collections.abc import Iterator
from json import dumps
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import whywins
from whywins.api.options import Running
from whywins.base.errors import InputError
from whywins.base.files import check_writable
from whywins.base.findings import counted
from whywins.binpacking.formats.options import ReadOptions
from whywins.cli import options as o
from whywins.cli.options import Writing
from whywins.cli.output import deliver, print_lines

_MOST_BINS_PRINTED = 200


def solve(
    *,
    file: Annotated[Path, Argument(help="A file, folder or zip of instances.")],
    algorithm: Annotated[
        str, Option(help="A name such as ffd or cns, file.py:function, or a saved selector.")
    ] = "best",
    seed: o.Seed = 0,
    csv: Annotated[Path | None, Option(help="Write the packing, a row for each item.")] = None,
    figure: Annotated[Path | None, Option(help="Draw the packing, as SVG, PDF or PNG.")] = None,
    trace: Annotated[bool, Option("--trace", help="Add the whole trajectory to the JSON.")] = False,
    store: o.Store = None,
    reading: ReadOptions,
    output: Writing,
) -> None:
    """Pack the bin packing instances in a file. Nothing is stored."""
    instances = whywins.read_instances(file, **reading)
    if figure and len(instances) > 1:
        raise InputError(f"{file} holds {len(instances)} instances, and --figure draws one. Use --csv for them all.")
    if csv and csv.exists() and csv.samefile(file):
        raise InputError(f"--csv {csv} would overwrite the instance. Name another file.")
    check_writable(csv, "packing")
    check_writable(figure)
    solutions = whywins.solve_all(instances, algorithm, seed=seed, trace=trace, store=store)
    if csv:
        whywins.write_packings(solutions, csv)
    if figure:
        whywins.save_figure(whywins.figures(solutions[0])["packing"], figure)
    if output.json:
        print(dumps([solution.to_dict() for solution in solutions]))
    else:
        print_lines(line for solution in solutions for line in _described(solution, len(solutions) == 1))


def _described(solution: "whywins.Solution", in_full: bool) -> Iterator[str]:
    instance = solution.instance
    proof = "proven optimal" if solution.optimal else f"not proven optimal: the lower bound is {solution.lower_bound:,}"
    yield f"{instance.name}: {counted(len(instance), 'item')} in {counted(solution.bins, 'bin')}, {proof}."
    if not in_full:
        return
    if solution.bins and instance.labels is None:
        yield "Items are given by their position in the file, from 0."
    for number, labels in enumerate(solution.labels[:_MOST_BINS_PRINTED]):
        load = f"{instance.in_units(solution.loads[number])} of {instance.in_units(instance.capacity)}"
        yield f"  bin {number} ({load}): {', '.join(labels)}"
    if solution.bins > _MOST_BINS_PRINTED:
        yield f"  and {solution.bins - _MOST_BINS_PRINTED:,} more; --csv or --json gives them all."


def run(
    *,
    algorithms: o.Algorithms,
    on: o.On,
    retry_failed: Annotated[bool, Option("--retry-failed", help="Run failed runs again.")] = False,
    json: o.Json = False,
    running: Running,
) -> None:
    """Compute the runs that the store lacks. Stop it at any time, and it resumes."""
    deliver(lambda: whywins.run(*o.named(algorithms), on=on, retry_failed=retry_failed, **running), json)


def prove(
    *,
    on: o.On,
    time_limit: Annotated[
        float, Option(help="Wall-clock seconds for each instance that the quick solvers leave open.")
    ] = 10.0,
    jobs: o.Jobs = None,
    store: o.Store = None,
    json: o.Json = False,
) -> None:
    """Prove optima of bin packing instances, with better packings and the LP bound."""
    deliver(lambda: whywins.prove(on, jobs=jobs, store=store, time_limit=time_limit), json)

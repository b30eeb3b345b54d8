"""The `whywins` command."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Annotated

import typer

import whywins
from whywins.base.errors import InputError, is_out_of_memory
from whywins.cli import analysis_commands as analysis
from whywins.cli import data_commands as data
from whywins.cli import experiment_commands as experiments
from whywins.cli import packing_commands as packing
from whywins.cli.options import Command, Commands, with_groups
from whywins.cli.output import print_lines

_BAD_INPUT = 2  # the exit code, as for a wrong option
_INTERRUPTED = 130  # the exit code after Ctrl-C
_OBJECTS_A_COLLECTION = 100_000  # importing the libraries makes many objects and no garbage

app = typer.Typer(cls=Commands, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
_PANELS: dict[str, list[Callable[..., None]]] = {
    "Explain and predict": [analysis.demo, analysis.explain, analysis.predict, analysis.compare, analysis.select],
    "Experiment": [
        experiments.verify,
        experiments.ablate,
        experiments.components,
        experiments.redesign,
        experiments.separate,
        experiments.study,
    ],
    "Run": [packing.solve, packing.run, packing.prove],
    "Data": [
        data.generate,
        data.fetch,
        data.import_,
        data.import_results,
        data.list_,
        data.export,
        data.merge,
        data.trust,
    ],
}
for panel, commands in _PANELS.items():
    for command in commands:
        name = command.__name__.strip("_").replace("_", "-")
        app.command(name, cls=Command, rich_help_panel=panel)(with_groups(command))


def _show_version(asked: bool) -> None:
    if asked:
        print(f"whywins {whywins.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Why one algorithm beats another, where it will, and how to redesign it. Start with: whywins demo"""


@cache
def _parser() -> Callable[..., object]:
    return typer.main.get_command(app)


def execute(arguments: list[str]) -> int:
    """Run one command line, and return its exit code."""
    try:
        _parser()(arguments, prog_name="whywins")
    except InputError as error:
        print_lines(f"Error: {error}".splitlines(), sys.stderr)
        return _BAD_INPUT
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        print("Error: out of memory. Finished runs are saved. Try fewer instances, runs or --jobs.", file=sys.stderr)
        return _BAD_INPUT
    except SystemExit as ending:
        if ending.code == _INTERRUPTED:
            print("Stopped. Finished runs are saved; the same command resumes.", file=sys.stderr)
        return int(ending.code or 0)
    return 0


def main() -> None:
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):  # our own threads already use every core
        os.environ.setdefault(name, "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    _leave(execute(sys.argv[1:]))


def _leave(code: int) -> None:
    """Exit without tearing the interpreter down, which is slow, and unsafe while a kernel still runs."""
    atexit._run_exitfuncs()
    with suppress(OSError):
        sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)

"""Why one algorithm beats another, where it will, and how to redesign it."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, since the libraries behind most of them take seconds to import.
_MODULES = {
    "base.errors": ["InputError"],
    "binpacking.instance": ["Instance"],
    "results.table": ["ResultsTable"],
    "results.comparison": ["Comparison"],
    "problem.algorithm": ["Solution"],
    "user_code.program": ["Program"],
    "causal.model": ["CausalModel"],
    "store.store": ["Store"],
    "selection.selectors": ["CausalSelector", "EvolvedNeighbours", "FixedNeighbours", "RegretSelector"],
    "report.output": ["figures", "save_figure", "save_figures", "write_report"],
    "api.solving": ["indicators", "read_instances", "solve", "solve_all", "trust", "write_packings"],
    "api.importing": ["generate", "import_instances", "merge", "sample"],
    "api.results_files": ["import_results", "read_results"],
    "api.fetching": ["fetch"],
    "api.inventory": ["contents", "instances"],
    "api.running": ["prove", "results_table", "run"],
    "api.comparing": ["compare"],
    "api.explaining": ["explain"],
    "api.predicting": ["load_model", "predict"],
    "api.selecting": ["select"],
    "api.intervening": ["components", "redesign", "verify"],
    "api.repeating": ["evolve", "redraw"],
    "api.exporting": ["export"],
    "api.studying": ["study"],
    "api.demonstrating": ["demo"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'whywins' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"whywins.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__

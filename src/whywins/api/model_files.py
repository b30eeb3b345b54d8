"""Opening saved models and selectors, of this format or an earlier one. No code runs."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from whywins.base.documents import load_document
from whywins.base.errors import InputError
from whywins.base.files import FilePath
from whywins.binpacking.domain import PACKING
from whywins.binpacking.selection.policy import NeighbourPolicy
from whywins.intervention import explanation
from whywins.intervention.explanation import Explanation
from whywins.intervention.migration import from_format_1, from_format_2
from whywins.problem.settings import split_settings
from whywins.selection import model as selection
from whywins.selection.model import SelectorModel
from whywins.selection.policies import POLICIES
from whywins.store.format_1 import current_name

if TYPE_CHECKING:
    from whywins.intervention.survey import Survey
    from whywins.intervention.verification import Verification
    from whywins.selection.selection import Selection

ModelLike: TypeAlias = "FilePath | Explanation | SelectorModel | Selection | Verification | Survey"
_Reader: TypeAlias = Callable[[dict[str, Any], int], Explanation | SelectorModel]


# Only the file tells which kind it holds. With `Any`, a type checker accepts the use of either without a test.
def load_model(model: ModelLike) -> Explanation | Any:
    """Open a saved causal model or selector. No code runs.

    Parameters
    ----------
    model
        The file. A model, or a result that holds one, is passed through.

    Returns
    -------
    A `CausalModel` or a selector.

    Examples
    --------
    >>> whywins.load_model("model.json").causes
    ['count']
    """
    return load_either(model)


def load_either(model: ModelLike) -> Explanation | SelectorModel:
    if isinstance(model, str | os.PathLike):
        readers: dict[str, _Reader] = {explanation.KIND: _explanation, selection.KIND: _selector}
        return load_document(model, readers)
    if isinstance(model, Explanation | SelectorModel):
        return model
    # Loaded late, since they need pandas and `predict` does not.
    from whywins.intervention.verification import Verification
    from whywins.selection.selection import Selection

    if isinstance(model, Selection | Verification):
        return load_either(model.model)
    raise InputError("This needs one model: what `explain` gives for two algorithms, or what `select` gives.")


def load_explanation(model: ModelLike) -> Explanation:
    if not isinstance(found := load_either(model), Explanation):
        raise InputError("This is a selector, and a causal model is needed here. Make one with `explain --save`.")
    return found


def load_selector(path: FilePath) -> SelectorModel:
    return load_document(path, {selection.KIND: _selector})


def _explanation(saved: dict[str, Any], version: int) -> Explanation:
    if version == 1:
        saved = from_format_1(_with_provenance_of_format_2(saved))
    return Explanation.from_dict(from_format_2(saved) if version <= 2 else saved)


def _selector(saved: dict[str, Any], version: int) -> SelectorModel:
    current = _with_provenance_of_format_2(saved) if version == 1 else saved
    return SelectorModel.from_dict(current, POLICIES | {NeighbourPolicy.kind: NeighbourPolicy})


def _with_provenance_of_format_2(saved: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had one problem, knew a user's code by its sources alone, and compared means exactly."""
    provenance = saved["provenance"]
    if "algorithms" not in provenance:  # of imported results
        return saved
    algorithms = provenance["algorithms"]
    own_solvers = {
        split_settings(name)[0]: identity["version"]
        for name, identity in algorithms.items()
        if identity.get("method") == "own"
    }
    versions = own_solvers | provenance["own_indicators"]
    added = {
        "problem": PACKING.name,
        "code": [{"name": name, "version": version} for name, version in versions.items()],
        "specs": {name: current_name(name) for name in algorithms if current_name(name) != name},
        "exact": True,
    }
    return saved | {"provenance": provenance | added}

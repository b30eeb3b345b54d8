"""Opening saved models and selectors, of this format or an earlier one. No code runs."""

import os
from typing import TYPE_CHECKING, Any, TypeAlias

from whywins.base.documents import load_document
from whywins.base.errors import InputError
from whywins.base.files import FilePath
from whywins.binpacking.domain import PACKING
from whywins.binpacking.selection.policy import NeighbourPolicy
from whywins.causal import model as causal
from whywins.causal.migration import from_format_1
from whywins.intervention.explanation import Explanation
from whywins.problem.settings import split_settings
from whywins.selection import model as selection
from whywins.selection.model import SelectorModel
from whywins.selection.policies import POLICIES
from whywins.store.format_1 import current_name

if TYPE_CHECKING:
    from whywins.causal.survey import Survey
    from whywins.intervention.verdicts import Verification
    from whywins.selection.selection import Selection

ModelLike: TypeAlias = "FilePath | causal.CausalModel | SelectorModel | Selection | Verification | Survey"


def load_model(model: ModelLike) -> Explanation | SelectorModel:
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
    >>> whywins.load_model("model.json").causes  # doctest: +SKIP
    """
    if isinstance(model, str | os.PathLike):
        return load_document(model, {causal.KIND: _explanation, selection.KIND: _selector})  # type: ignore[return-value]
    found = getattr(model, "model", model)
    if not isinstance(found, Explanation | SelectorModel):
        raise InputError("This needs one model: what `explain` gives for two algorithms, or what `select` gives.")
    return found


def load_explanation(model: ModelLike) -> Explanation:
    if not isinstance(found := load_model(model), Explanation):
        raise InputError("This is a selector, and a causal model is needed here. Make one with `explain --save`.")
    return found


def load_selector(path: FilePath) -> SelectorModel:
    return load_document(path, {selection.KIND: _selector})


def _explanation(saved: dict[str, Any], version: int) -> Explanation:
    return Explanation.from_dict(from_format_1(_with_provenance_of_format_2(saved)) if version == 1 else saved)


def _selector(saved: dict[str, Any], version: int) -> SelectorModel:
    current = _with_provenance_of_format_2(saved) if version == 1 else saved
    return SelectorModel.from_dict(current, POLICIES | {NeighbourPolicy.kind: NeighbourPolicy})


def _with_provenance_of_format_2(saved: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had one problem, knew a user's code by its sources alone, and compared means exactly."""
    provenance = saved["provenance"]
    if "algorithms" not in provenance:
        return saved
    algorithms = provenance["algorithms"]
    own = {
        split_settings(name)[0]: known["version"] for name, known in algorithms.items() if known.get("method") == "own"
    }
    added = {
        "problem": PACKING.name,
        "code": [{"name": name, "version": version} for name, version in (own | provenance["own_indicators"]).items()],
        "specs": {name: current_name(name) for name in algorithms if current_name(name) != name},
        "exact": True,
    }
    return saved | {"provenance": provenance | added}

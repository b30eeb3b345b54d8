"""Opening saved models and selectors, of this format or an earlier one. No code runs."""

import math
import os
from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeAlias

from whywins.api.migration import current_explanation, current_selector
from whywins.base.documents import load_document, structured
from whywins.base.errors import InputError
from whywins.base.files import FilePath
from whywins.causal.model import CausalModel
from whywins.intervention import explanation
from whywins.intervention.explanation import Explanation, Verification
from whywins.selection import model as selection
from whywins.selection.model import SelectorModel

if TYPE_CHECKING:
    from whywins.intervention.survey import Survey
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
    # Loaded late, since it needs pandas and `predict` does not.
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
    """A file holds the model's fields beside the explanation's own, and may lack none."""
    saved = current_explanation(saved, version)
    model = {part.name: saved[part.name] for part in fields(CausalModel)}
    own = {part.name: saved[part.name] for part in fields(Explanation) if part.name != "model"}
    found = structured(own | {"model": model}, Explanation)
    rules = (found.model.overall, *found.rules, *found.model.post_run_rules, *found.model.probe_rules)
    if not all(math.isfinite(probability) for rule in rules for probability in rule.probabilities):
        raise ValueError("a rule's probabilities are not numbers")
    return found


def _selector(saved: dict[str, Any], version: int) -> SelectorModel:
    return structured(current_selector(saved, version), SelectorModel)

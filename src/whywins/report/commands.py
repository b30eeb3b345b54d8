"""The commands that give a result again. There are none for a result that took what only Python can pass."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace

from whywins.base.provenance import Provenance
from whywins.intervention.ablation_result import Ablation
from whywins.intervention.components import ComponentsRequest
from whywins.intervention.explanation import Explanation, Verification
from whywins.intervention.redesign import Redesign
from whywins.intervention.survey import Survey
from whywins.results.comparison import Comparison
from whywins.results.folds import ANOTHER_COLLECTION
from whywins.selection.selection import Selection
from whywins.separation.result import Separation

_MODEL_FILE = "reproduced-model.json"  # not model.json, which the reader may have and want to keep
_NOT_IN_A_NAME = re.compile(r"[=:\[/]|^-")  # with these, NAME=ALGORITHM would be read as something else
_SELECTOR_NAME = re.compile(r"[\w-]+")  # one that was given as an object goes by its repr


def for_comparison(comparison: Comparison) -> list[str]:
    provenance = comparison.provenance
    is_paired_only = all(pair.domination_success is None for pair in comparison.pairs)
    further = ["--no-independent"] if is_paired_only and provenance.runnable else []
    return _on_collection("compare", comparison.table.algorithms, provenance, further)


def for_selection(selection: Selection) -> list[str]:
    asked = selection.provenance
    selectors = [str(name) for name in selection.choices]
    is_tested_on_objects = asked.split == ANOTHER_COLLECTION and not asked.tested_on
    if is_tested_on_objects or not all(map(_SELECTOR_NAME.fullmatch, selectors)):
        return []
    words = ["--test-on", asked.tested_on] if asked.tested_on else ["--split", asked.split or "folds"]
    for name in selectors:
        words += ["--selector", name]
    return _on_collection("select", selection.table.algorithms, asked, words)


def for_separation(separation: Separation) -> list[str]:
    request = separation.request
    lists = {"moves": ",".join(request.moves) or None, "axes": ",".join(request.axes) or None}
    words = _options({"collection": request.collection, "start": request.start, **lists})
    for name in request.winners:
        words += ["--winner", name]
    if not request.shrink:
        words.append("--no-shrink")
    return _on_collection("separate", separation.algorithms, separation.provenance, words)


def for_ablation(ablation: Ablation, provenance: Provenance) -> list[str]:
    return _on_collection("ablate", (ablation.a, ablation.b), provenance)


def for_model(model: Explanation, further: Sequence[str] = ()) -> list[str]:
    return _on_collection("explain", (model.a, model.b), model.provenance, [*_method_words(model), *further])


def for_survey(survey: Survey) -> list[str]:
    """Its models share the runs that were allowed."""
    first = survey.models[0]
    share = first.provenance.max_runs
    asked = replace(
        survey.comparison.provenance,
        subsamples=first.provenance.subsamples,
        experiments=first.provenance.experiments,
        max_runs=share * len(survey.models) if share is not None and first.provenance.runnable else None,
    )
    return _on_collection("explain", survey.comparison.table.algorithms, asked, _method_words(first))


def for_verification(verification: Verification) -> list[str]:
    words = []
    if request := verification.request:
        words = _options({"pairs": request.pairs, "seed": request.seed, "also": ",".join(request.also) or None})
    return _on_model("verify", verification.model, words)


def for_components(request: ComponentsRequest) -> list[str]:
    if request.algorithm is None:
        return []
    words = _options({"algorithm": request.algorithm, "trials": request.trials, **_timing(request.provenance)})
    return _on_model("components", request.model, words)


def for_redesign(redesign: Redesign) -> list[str]:
    request = redesign.request
    if request.scored_on_objects:
        return []
    words = _options({"name": redesign.algorithm.name, "parent": redesign.parent, "score-on": request.score_on})
    words += _options(_timing(redesign.comparison.provenance))
    if redesign.is_switch:
        return _on_model("redesign", request.model, [*words, "--mode", "switch"])
    search = {
        "keep": ",".join(request.keep) or None,
        "free": ",".join(request.free) or None,
        "effort": None if redesign.effort == 1 else redesign.effort,
        "max-runs": redesign.max_runs,
        "trials": request.trials,
        "seed": request.seed,
    }
    words += _options(search)
    if not request.guided:
        words.append("--unguided")
    if not request.capping:
        words.append("--no-capping")
    return _on_model("redesign", request.model, words)


def python_call(function: str, provenance: Provenance, **arguments: object) -> list[str]:
    """For a public function that has no command of its own."""
    if not provenance.runnable or not _can_be_typed(provenance):
        return []
    algorithms = {name: provenance.specs.get(name, name) for name in provenance.algorithms}
    shared = {"on": provenance.collection, "runs": provenance.runs, "seed": provenance.seed}
    given = shared | {"time_limit": provenance.time_limit} | arguments
    keywords = [f"{name}={json.dumps(value)}" for name, value in given.items() if value is not None]
    call = ", ".join([json.dumps(algorithms if provenance.specs else list(algorithms)), *keywords])
    return [shlex.join(["python", "-c", f"import whywins; print(whywins.{function}({call}))"])]


def _method_words(model: Explanation) -> list[str]:
    words = [] if model.model.method == "default" else ["--method", model.model.method]
    return [*words, "--by-budget"] if model.model.budgets else words


def _on_model(action: str, model: Explanation, words: Sequence[str]) -> list[str]:
    if not (explaining := for_model(model, ["--save", _MODEL_FILE])):
        return []
    return [*explaining, shlex.join(["whywins", action, _MODEL_FILE, *words])]


def _can_be_typed(provenance: Provenance) -> bool:
    return bool(provenance.collection) and not provenance.range_cuts and not provenance.python_objects


def _on_collection(action: str, algorithms: Sequence[str], asked: Provenance, further: Sequence[str] = ()) -> list[str]:
    specs = {name: asked.specs[name] for name in algorithms if name in asked.specs}
    has_odd_names = any(map(_NOT_IN_A_NAME.search, specs)) or any("=" in name for name in asked.labels)
    if has_odd_names or not _can_be_typed(asked):
        return []
    words = ["whywins", action, *(f"{name}={specs[name]}" if name in specs else name for name in algorithms)]
    options = {
        "on": asked.collection,
        "runs": asked.runs if asked.runnable else None,
        "seed": asked.seed,
        **_timing(asked),
        **asked.options,
        "win": None if asked.win == "both" else asked.win,
        "subsamples": asked.subsamples,
        "max-runs": asked.max_runs,
        "only": ",".join(asked.only) or None,
    }
    words += _options(options)
    if not asked.knobs and action in ("explain", "select"):
        words.append("--no-knobs")
    if asked.experiments is False:
        words.append("--no-experiments")
    for name in asked.own_indicators:
        words += ["--indicators", name]
    for name, label in asked.labels.items():
        words += ["--label", f"{name}={label}"]
    return [shlex.join([*words, *further])]


def _timing(asked: Provenance) -> dict[str, object]:
    return {"measure": "time" if asked.by_time else None, "par": asked.par, "clock": asked.clock}


def _options(values: Mapping[str, object]) -> list[str]:
    words = []
    for name, value in values.items():
        if value is not None:
            words += [f"--{name.replace('_', '-')}", str(value)]
    return words

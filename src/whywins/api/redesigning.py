"""Deriving a new algorithm from a model."""

import re

from whywins.api.access import StoreLike
from whywins.api.comparing import comparison_of
from whywins.api.inputs import Plan, completed
from whywins.api.model_files import ModelLike, load_explanation
from whywins.api.options import Instances, ProblemLike, RunOptions, SchedulerLike
from whywins.api.problems import instances_of
from whywins.api.provenance import describe, versions
from whywins.api.reopening import reopened
from whywins.base.errors import InputError, unknown
from whywins.binpacking.solvers.catalogue import BUILT_IN, POOLS
from whywins.intervention.components import TRIALS
from whywins.intervention.derivation import derive
from whywins.intervention.redesign import Redesign
from whywins.problem.instance import ProblemInstance
from whywins.results.folds import is_held_out

MODES = ("components", "switch")
_LEAST_ON_A_SIDE = 10


def redesign(
    model: ModelLike,
    name: str,
    mode: str = "components",
    score_on: "Instances | None" = None,
    trials: int = TRIALS,
    replace: bool = False,
    jobs: int | None = None,
    scheduler: SchedulerLike = None,
    store: StoreLike = None,
    problem: ProblemLike = None,
) -> Redesign:
    """Derive an algorithm from a model, save it in the store as `name`, and score it on other instances.

    Those are `score_on`, or `C:test` for a model of `C:train`, or else every second instance of the model's own.
    """
    model = load_explanation(model)
    if mode not in MODES:
        raise unknown("mode", mode, MODES)
    is_taken = (
        name.lower() in (*BUILT_IN, *POOLS) or name in (model.a, model.b) or name.lower().endswith((".json", ".toml"))
    )
    if is_taken or not re.fullmatch(r"\w[\w.+-]*", name):
        raise InputError(f"{name!r} cannot name a new algorithm. Choose an unused name of letters, digits and hyphens.")
    with reopened(model, RunOptions(store=store, problem=problem, jobs=jobs, scheduler=scheduler)) as plan:
        lab = plan.lab
        training, held_out = _halves(plan, model.provenance["collection"] or "", score_on)
        features = plan.features.without([*lab.domain.costly, *model.refuted])
        derived, effects = derive(lab, name, plan.algorithms, training, features, mode == "components", trials)
        about = describe(lab.domain, [], features)
        definition = derived.to_dict() | {
            "problem": about["problem"],
            "indicators": list(about["own_indicators"]),
            "range_cuts": about["range_cuts"],
        }
        if not replace and lab.store.definitions().get(name, definition) != definition:
            raise InputError(f"The store has another algorithm named {name}. Choose another name, or add --replace.")
        lab.store.define(name, definition)
        scoring = Plan(lab, [derived, *plan.algorithms], held_out, features)
        inputs = completed(scoring, {"collection": None, "seed": lab.seed, "versions": versions()})
        return Redesign(derived, effects, comparison_of(inputs, independent=True))


def _halves(
    plan: Plan, collection: str, score_on: "Instances | None"
) -> tuple[list[ProblemInstance], list[ProblemInstance]]:
    instances = list(plan.instances)
    if score_on is None and collection.endswith(":train") and "," not in collection:
        score_on = collection.removesuffix(":train") + ":test"
    if score_on is None:
        held = is_held_out([instance.name for instance in instances], [instance.family for instance in instances])
        training, held_out = ([i for i, h in zip(instances, held, strict=True) if h == side] for side in (False, True))
    else:
        seen = {instance.key for instance in instances}
        training = instances
        held_out = [i for i in instances_of(plan.lab.store, score_on, plan.lab.domain) if i.key not in seen]
    if min(len(training), len(held_out)) < _LEAST_ON_A_SIDE:
        raise InputError(
            f"A redesign needs {_LEAST_ON_A_SIDE} instances to derive from and as many others to be scored on; "
            f"there are {len(training)} and {len(held_out)}. Use a larger collection, or --score-on another."
        )
    return training, held_out

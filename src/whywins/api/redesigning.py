"""Deriving a new algorithm from a model."""

import re
from collections.abc import Sequence
from dataclasses import replace as replaced
from itertools import compress
from typing import Unpack

import numpy as np

from whywins.api.access import StoreLike
from whywins.api.comparing import comparison_of
from whywins.api.inputs import completed, reopened
from whywins.api.model_files import ModelLike, load_explanation
from whywins.api.options import Instances, Place, ProblemLike, SchedulerLike, Timed, run_options
from whywins.api.problems import instances_of
from whywins.api.provenance import as_recorded, requested, with_code
from whywins.base.documents import plain
from whywins.base.errors import InputError, notice, unknown
from whywins.base.options import with_options
from whywins.base.parallel import one_library_thread
from whywins.base.provenance import Provenance
from whywins.binpacking.domain import PACKING
from whywins.binpacking.solvers.catalogue import BUILT_IN, POOLS
from whywins.experiment.lab import Lab
from whywins.experiment.plan import Plan
from whywins.experiment.tables import grouping_frame
from whywins.experiment.tasks import MOST_RUNS
from whywins.intervention.baselines import CONTAINED, OTHER, PARENT, SINGLE, baselines_in
from whywins.intervention.components import TRIALS
from whywins.intervention.derivation import SearchOptions, derive_switch, derive_variant
from whywins.intervention.derived import Derived, DerivedRecord
from whywins.intervention.explanation import Explanation
from whywins.intervention.gains import share_gains
from whywins.intervention.redesign import Redesign, RedesignRequest
from whywins.intervention.tuning.space import free_parameters
from whywins.problem.algorithm import Algorithm
from whywins.problem.features import Features
from whywins.problem.instance import ProblemInstance
from whywins.results.folds import deal_folds, is_held_out
from whywins.results.groups import find_groups

MODES = ("components", "switch")
_LEAST_RUNS = 30
_DEFAULT_RUNS = (2000, 12_000)  # between these, twice the runs that the model explains
_RUNS_WITH_SWITCHES = 8000  # at least, since rules on the situation are searched for too
_ABLATION_SHARE = 0.15  # of the runs
_AMPLE_ABLATION = 1200  # runs; further ones do more good in the search
_LEAST_ON_A_SIDE = 10  # with fewer instances, neither a derivation nor its score would mean anything


@with_options
@one_library_thread()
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
    *,
    parent: str | None = None,
    keep: str | Sequence[str] = (),
    free: str | Sequence[str] = (),
    max_runs: int | None = None,
    effort: float = 1.0,
    guided: bool = True,
    seed: int = 0,
    capping: bool = True,
    **timed: Unpack[Timed],
) -> Redesign:
    """Derive a variant of one of a model's algorithms, save it in the store, and score it beside its baselines.

    Parameters
    ----------
    model, name
        A causal model or its file, and the new algorithm's name in the store.
    mode
        `components` changes the parent's parameters. `switch` only chooses between the model's two algorithms.
    score_on
        The instances to score on. By default `C:test` for a model of `C:train`, or else half of the model's groups.
    trials
        The most runs of each setting on each instance.
    replace
        Replace a derived algorithm of the same name.
    jobs, scheduler, store, problem
        As for `compare`.
    parent
        The algorithm to redesign. By default, the model's first.
    keep, free
        Parameters that must not change, and those that may although the parent keeps them, such as `start`.
    max_runs
        The most runs for the search and the ablation. By default twice those explained, from 2,000 to 12,000,
        and at least 8,000 if the model's solver has switches.
    effort
        The most effort that the result may spend, as a multiple of the parent's.
    guided
        Use what the model found. Turn it off to measure what that is worth.
    seed
        The seed of the search. The solvers' seeds are the model's.
    measure, par, clock
        As for `compare`, and by default the model's. With `measure="time"`, the search is for the quickest setting.
    capping
        Cut off runs that can no longer win such a search. Turn it off to measure what that saves.

    Returns
    -------
    A result with `algorithm`, `baselines`, `changes`, `comparison` and `runs`.

    Examples
    --------
    >>> whywins.redesign("model.json", "tuned", keep=["tenure"], max_runs=200).runs <= 200
    True
    """
    model = load_explanation(model)
    if mode not in MODES:
        raise unknown("mode", mode, MODES)
    _check_name(name, model)
    _check_limits(trials, max_runs, effort, seed)
    is_switch = mode == "switch"
    if is_switch and (keep or free or effort != 1):
        raise InputError("A switch changes no parameters, so --keep, --free and --effort do not apply. Leave them out.")
    place = Place(store=store, jobs=jobs, scheduler=scheduler, problem=problem)
    options = as_recorded(run_options({**place, **timed}), model.provenance)
    if not is_switch and options["win"] == "time" and not options["measure"]:
        raise InputError(
            "This model was made with --win time, but a redesign searches for quality. Add --measure time to search "
            "for the quickest setting, or use --mode switch."
        )
    if options["measure"] and effort != 1:
        raise InputError("A search for the quickest setting needs no limit on effort. Leave out --effort.")
    with reopened(model, options) as plan:
        lab = plan.lab
        first, other = _parent_first(plan.algorithms, parent)
        training, held_out = training_and_held_out(plan, model.provenance.collection or "", score_on)
        features = _readable(plan, model, held_out)
        if is_switch:
            max_runs = 0
            found = derive_switch(lab, model, plan.algorithms, training, features)
        else:
            max_runs = max_runs or _default_runs(plan, model)
            search = SearchOptions(
                parent=first,
                free=free_parameters(first, _names(keep), _names(free)),
                max_runs=max_runs - min(int(_ABLATION_SHARE * max_runs), _AMPLE_ABLATION),
                trials=min(trials, max_runs),
                effort=effort,
                guided=guided,
                capping=capping,
                seed=seed,
            )
            lab.pace.expect(max_runs + lab.count_of_runs([first, first, other], len(held_out)))
            notice(f"Searching the settings of {first.name}, in at most {max_runs:,} runs.")
            found = derive_variant(lab, model, plan.algorithms, training, features, search)
        derived = Derived(name, found.branches, features, [instance.key for instance in training])
        _define(lab, derived, replace)

        roles = _baseline_roles(lab, derived, [first, other], found.single)
        scoring = Plan(lab, [derived, *roles], held_out, features)
        left = max_runs - found.runs
        independent = not lab.timing.is_measure  # the paper's measure is of quality
        second_runs = lab.count_of_runs(list(roles), len(held_out)) if independent else 0
        lab.pace.expect(second_runs + left)
        inputs = completed(scoring, requested(held_out, options | {"seed": lab.seed}))
        comparison = replaced(comparison_of(inputs, independent), labels=model.model.labels)
        changes, runs = ([], 0) if is_switch else share_gains(lab, derived, first, held_out, inputs.table, left)
        if comparison.provenance.searched:
            changes = [change.descriptive() for change in changes]
        request = RedesignRequest(
            model=model,
            score_on=score_on if isinstance(score_on, str) else None,
            scored_on_objects=not isinstance(score_on, str | None),
            trials=trials,
            keep=_names(keep),
            free=_names(free),
            guided=guided,
            capping=capping,
            seed=seed,
        )
        return Redesign(
            algorithm=derived,
            parent=first.name,
            is_switch=is_switch,
            causes=found.causes,
            asked=found.asked,
            effort=effort,
            baselines=baselines_in(comparison, roles, found.single),
            changes=changes,
            effects=found.effects,
            comparison=comparison,
            progress=found.progress,
            runs=found.runs + runs,
            seconds=found.seconds,
            max_runs=max_runs,
            request=request,
        )


def _check_name(name: str, model: Explanation) -> None:
    is_taken = (
        name.lower() in (*BUILT_IN, *POOLS) or name in (model.a, model.b) or name.lower().endswith((".json", ".toml"))
    )
    if is_taken or not re.fullmatch(r"\w[\w.+-]*", name):
        raise InputError(f"{name!r} cannot name a new algorithm. Choose an unused name of letters, digits and hyphens.")


def _check_limits(trials: int, max_runs: int | None, effort: float, seed: int) -> None:
    if not 1 <= trials <= MOST_RUNS or seed < 0:
        raise InputError(f"Give --trials from 1 to {MOST_RUNS:,}, and a --seed of 0 or more.")
    if max_runs is not None and max_runs < _LEAST_RUNS:
        raise InputError(f"A search needs some runs. Give a --max-runs of {_LEAST_RUNS} or more.")
    if not effort > 0:
        raise InputError("Give an --effort above zero: 0.5 for half the parent's, 2 for twice, or inf for any.")


def _names(given: str | Sequence[str]) -> list[str]:
    return [name.strip() for name in (given.split(",") if isinstance(given, str) else given) if name.strip()]


def _parent_first(pair: Sequence[Algorithm], parent: str | None) -> Sequence[Algorithm]:
    names = [algorithm.name for algorithm in pair]
    if parent is not None and parent not in names:
        raise unknown("algorithm in this model named", parent, names)
    return pair[::-1] if parent == names[1] else pair


def _default_runs(plan: Plan, model: Explanation) -> int:
    has_switches = any(switch.variables for switch in model.switches)
    return max(int(np.clip(2 * plan.runs, *_DEFAULT_RUNS)), _RUNS_WITH_SWITCHES * has_switches)


def _readable(plan: Plan, model: Explanation, held_out: Sequence[ProblemInstance]) -> Features:
    """The indicators that a branch may read. Knobs count only if the instances to be scored on have them."""
    features = plan.features.without([*plan.lab.domain.costly, *model.model.refuted])
    return features if all(instance.knobs for instance in held_out) else replaced(features, knobs=None)


def _define(lab: Lab, derived: Derived, replace: bool) -> None:
    about = with_code(Provenance(), lab.domain, [], derived.features)
    keys = sorted(derived.training_keys)
    definition = plain(
        DerivedRecord(derived.named_branches, keys, about.problem, list(about.own_indicators), about.range_cuts)
    )
    if not replace and lab.store.definitions().get(derived.name, definition) != definition:
        raise InputError(
            f"The store has another algorithm named {derived.name}. Choose another name, or add --replace. "
            "The runs are kept, so none is made again."
        )
    lab.store.define(derived.name, definition)


def _baseline_roles(lab: Lab, derived: Derived, pair: Sequence[Algorithm], single: Algorithm) -> dict[Algorithm, str]:
    """Each algorithm to be run beside the redesign, with its role."""
    roles = {pair[0].name: (pair[0], PARENT), pair[1].name: (pair[1], OTHER)}
    if len(derived.branches) > 1 or derived.has_policies:
        roles.setdefault(single.name, (single, SINGLE))
    starts = [member.parameters.get("start") for member in derived.members] if lab.domain is PACKING else []
    for start in starts:
        if isinstance(start, str) and start in BUILT_IN:
            roles.setdefault(start, (BUILT_IN[start], CONTAINED))
    return dict(roles.values())


def training_and_held_out(
    plan: Plan, collection: str, score_on: "Instances | None"
) -> tuple[list[ProblemInstance], list[ProblemInstance]]:
    instances = list(plan.instances)
    if score_on is None and collection.endswith(":train") and "," not in collection:
        score_on = collection.removesuffix(":train") + ":test"
    if score_on is None:
        held = _held_out_groups(instances, plan.lab.seed)
        training = list(compress(instances, ~held))
        held_out = list(compress(instances, held))
    else:
        seen = {instance.key for instance in instances}
        training = instances
        offered = instances_of(plan.lab.store, score_on, plan.lab.domain)
        held_out = [instance for instance in offered if instance.key not in seen]
    if min(len(training), len(held_out)) < _LEAST_ON_A_SIDE:
        raise InputError(
            f"A redesign needs {_LEAST_ON_A_SIDE} instances to derive from and as many of other groups to be scored "
            f"on; there are {len(training)} and {len(held_out)}. Use a larger collection, or --score-on another."
        )
    return training, held_out


def _held_out_groups(instances: Sequence[ProblemInstance], seed: int) -> np.ndarray:
    """Every second group. Instances that stand alone are parted as `C:train` and `C:test` are."""
    if (groups := find_groups(grouping_frame(instances))).are_shared:
        return deal_folds(groups.codes, seed) % 2 == 1
    return is_held_out([instance.name for instance in instances], [instance.family for instance in instances])

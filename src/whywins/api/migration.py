"""Saved explanations and selectors of earlier formats, brought up to date."""

from typing import Any

import numpy as np

from whywins.base.documents import unpack_array
from whywins.binpacking.domain import PACKING
from whywins.binpacking.selection.policy import NeighbourPolicy
from whywins.intervention.claims import CONFIRMED, KNOB, Claim
from whywins.problem.settings import split_settings
from whywins.selection.released import BandedCalibration, BlendedPolicy
from whywins.store.migration import current_name


def current_explanation(saved: dict[str, Any], version: int) -> dict[str, Any]:
    if version == 1:
        saved = _explanation_from_format_1(_with_provenance_of_format_2(saved))
    return _explanation_from_format_2(saved) if version <= 2 else saved


def current_selector(saved: dict[str, Any], version: int) -> dict[str, Any]:
    if version == 1:
        saved = _with_provenance_of_format_2(saved)
    return _selector_from_format_2(saved) if version <= 2 else saved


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


def _explanation_from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    """A format 1 model as format 2 holds it. It knew no groups, symptoms, forest or experiments.

    Its rules and edges need no change, since what they have gained has defaults.
    """
    accuracy = dict(saved["accuracy"])
    accuracy["rules"] = accuracy["pre_run"]
    if "intervals" in accuracy:
        accuracy["intervals"] = accuracy["intervals"] | {"rules": accuracy["intervals"]["pre_run"]}
    added: dict[str, Any] = {
        "measure": saved["provenance"].get("measure", ""),
        **{name: {} for name in ("sharpness", "labels")},
        **{name: [] for name in ("symptoms", "at_run_end", "confirmed", "refuted", "budgets")},
        **{name: [] for name in ("claims", "standing", "effort", "leads")},
        **dict.fromkeys(("grouping", "forest", "experience", "ablation", "cost", "race", "budget_unit")),
        "differ": True,
    }
    return added | saved | {"accuracy": accuracy}


def _explanation_from_format_2(saved: dict[str, Any]) -> dict[str, Any]:
    """Format 2 tested claims on the share of wins, and kept its comparison only as sentences, which become notes.

    It confirmed features by matching and behaviour by proportion. Those stay causes, but by observation.
    """
    claims = saved["claims"]
    knobs = {claim["variable"] for claim in claims if claim["kind"] == KNOB}
    experiment = {
        "scale": {"aspect": "quality", "measure": "share of wins", "is_ratio": False},
        "claims": list(map(_claim, claims)),
    }
    network = saved["network"] and saved["network"] | {
        "edges": [_edge(edge, knobs) for edge in saved["network"]["edges"]]
    }
    return saved | {
        "network": network,
        "forest": saved["forest"] and _forest(saved["forest"], saved["forest"]["needs"], "shares"),
        "notes": [*saved["standing"], *saved["effort"], *map(_note, claims), *saved["notes"]],
        "blanks": _blanks(saved["experience"]) if saved["experience"] else {},
        "comparison": None,
        "scale": None,
        "experiment": experiment if claims else None,
        "editable": [],
        "scalings": [],
        "switches": [],
    }


def _blanks(experience: dict[str, Any]) -> dict[str, int]:
    """Format 2 shows its blanks only in its sample of the training instances."""
    counts = np.isnan(unpack_array(experience["values"])).sum(axis=1)
    return {name: int(count) for name, count in zip(experience["names"], counts, strict=True) if count}


def _claim(saved: dict[str, Any]) -> dict[str, Any]:
    change = saved["interval"] and {
        "start": "low",
        "end": "high",
        "mean": saved["observed"],
        "interval": saved["interval"],
    }
    kept = {name: saved[name] for name in ("variable", "kind", "verdict", "claimed", "pairs", "also_moved")}
    return kept | {"change": change, "predicted": saved["predicted"] if saved["claimed"] else None}


def _note(claim: dict[str, Any]) -> str:
    """What format 2 said of a claim in words."""
    verdict = Claim(claim["variable"], claim["kind"], claim["verdict"], claimed=claim["claimed"]).verdict_text
    sentences = [f"As saved, and {verdict}: {claim['claim']}."]
    if claim["experiment"]:
        sentences.append(f"It was tried with {claim['experiment']}.")
    if claim["verdict"] == CONFIRMED and claim["kind"] != KNOB:
        sentences.append("That is by observation, since it was measured and not set.")
    return " ".join(filter(None, [*sentences, claim["dependence"], claim["note"]]))


def _edge(edge: dict[str, Any], knobs: set[str]) -> dict[str, Any]:
    was_measured = edge.get("by_experiment") and edge["source"] not in knobs
    return edge | {"by_experiment": False, "hidden_cause_possible": True} if was_measured else edge


def _selector_from_format_2(saved: dict[str, Any]) -> dict[str, Any]:
    bands = saved.get("bands")
    return saved | {
        "policy": _policy(saved["policy"]),
        "released_policy": {key: part for key, part in saved["policy"].items() if key != "kind"},
        "record": list(map(_hits, saved["record"])),
        "on_known_groups": _calibration(bands["familiar"]) if bands else None,
        "on_new_groups": _calibration(bands["unfamiliar"]) if bands else None,
    }


def _policy(saved: dict[str, Any]) -> dict[str, Any]:
    match saved["kind"]:
        case "forest":
            return {"kind": "forest", "forest": _forest(saved, saved["needs"], "losses")}
        case "pairwise":
            return saved | {"pairs": saved["duels"]}
        case "regret":
            return saved | {
                "kind": BlendedPolicy.kind,
                "forest": _forest(saved["by_instance"], saved["needs"], "losses"),
                "by_group": saved["by_group"] and _forest(saved["by_group"], saved["needs"], "losses"),
                "caution": saved["familiar_caution"],
                "caution_on_new_groups": saved["unfamiliar_caution"],
                "planner": saved["planner"] and saved["planner"] | {"neighbours": saved["neighbours"]},
            }
    return saved | {"kind": NeighbourPolicy.kind}


def _forest(saved: dict[str, Any], needs: list[str], values: str) -> dict[str, Any]:
    return saved | {"needs": needs, "values": saved[values]}


def _calibration(saved: dict[str, Any]) -> dict[str, Any]:
    return saved | {"kind": BandedCalibration.kind, "bands": list(map(_hits, saved["tallies"]))}


def _hits(saved: list[int]) -> dict[str, int]:
    return dict(zip(("best", "chosen", "groups"), saved, strict=False))

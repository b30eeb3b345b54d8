"""Saved causal models of earlier formats, brought up to date."""

from typing import Any


def from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    """A format 1 model as format 2 holds it. It knew no groups, symptoms or forest, and its rules predict.

    Its rules and edges need no change, since what they have gained has defaults.
    """
    accuracy = dict(saved["accuracy"])
    accuracy["rules"] = accuracy["pre_run"]
    if "intervals" in accuracy:
        accuracy["intervals"] = accuracy["intervals"] | {"rules": accuracy["intervals"]["pre_run"]}
    added: dict[str, Any] = {
        "measure": saved["provenance"].get("measure", ""),
        "sharpness": {},
        "symptoms": [],
        "at_run_end": [],
        "confirmed": [],
        "refuted": [],
        "differ": True,
        "grouping": None,
        "budgets": [],
        "forest": None,
        "experience": None,
        "labels": {},
    }
    return added | saved | {"accuracy": accuracy}

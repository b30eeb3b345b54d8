"""A model's scores on held-out instances. Users read them by key, as in `model.accuracy["pre_run"]`."""

from typing import TypedDict


class CalibrationBand(TypedDict):
    predicted: float  # the mean stated probability
    observed: float  # the share of those predictions that were right
    count: int


class Accuracy(TypedDict, total=False):
    """Each score is the share of instances whose winner was named. It is None if nothing was held out."""

    pre_run: float | None  # the model itself: its forest, or else its rules
    rules: float | None
    post_run: float | None  # rules that may read behaviour too
    probe: float | None  # rules that may read the behaviour of a short run
    network: float | None
    majority: float | None  # the usual winner
    naive_bayes: float | None
    random_forest: float | None
    intervals: dict[str, tuple[float, float]]  # for each of the above
    brier: dict[str, float]
    calibration: list[CalibrationBand]
    families_held_out: dict[str, float]


def scores_in(accuracy: Accuracy) -> dict[str, float]:
    """By predictor, for those that were scored."""
    return {predictor: score for predictor, score in accuracy.items() if isinstance(score, float)}

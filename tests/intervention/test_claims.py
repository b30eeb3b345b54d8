import pytest

from whywins.intervention.claims import Change, Claim


@pytest.mark.parametrize(
    ("interval", "sensitivity", "verdict", "size"),
    [
        ((0.3, 0.5), 1.0, "confirmed", "as predicted"),
        ((0.1, 0.3), 1.0, "confirmed", "smaller"),
        ((0.1, 0.3), 0.5, "confirmed", "as predicted"),
        ((-0.05, 0.09), 1.0, "refuted", None),
        ((-0.05, 0.09), 0.3, "inconclusive", None),
        ((-0.3, -0.1), 0.3, "refuted", None),
        ((-0.1, 0.3), 1.0, "inconclusive", None),
    ],
)
def test_direction_and_size_are_judged_apart_and_few_runs_refute_less(interval, sensitivity, verdict, size):
    change = Change(sum(interval) / 2, interval, pairs=100, sensitivity=sensitivity)
    claim = Claim("x", "knob", "x matters").judged(0.4, change)
    assert (claim.verdict, claim.size) == (verdict, size)

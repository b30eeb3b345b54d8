"""A miniature of the study of planted causes."""

import pytest
from planted import explained, tally

pytestmark = pytest.mark.shared_workers


@pytest.mark.parametrize(
    ("kind", "way"),
    [
        ("all hidden, with a marker", "knob"),
        ("noise only", "knob"),
        ("15% of the variance", "knob"),
        ("size only", "knob"),
        ("exclusive or", "edit"),
        ("conditional", "knob"),
        ("time", "edit"),
    ],
)
def test_the_planted_causes_and_no_others_are_established(kind, way, tmp_path):
    found = tally(kind, explained(kind, way, seed=3, store=tmp_path / "store.db"))
    assert (found.found, found.names_false, found.clears_true) == (found.true, False, False)
    assert abs(found.error) <= 0.1
    assert found.words <= 120
    assert found.runs <= (1000 if way == "knob" else 2000)


def test_a_cause_that_alternates_is_not_cleared(tmp_path):
    found = tally("odd sizes", explained("odd sizes", "knob", seed=3, store=tmp_path / "store.db"))
    assert (found.clears_true, found.names_false, found.cleared) == (False, False, found.idle)

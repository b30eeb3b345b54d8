import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from whywins.base.findings import joined_intervals, split_intervals
from whywins.base.labels import Labels, Naming
from whywins.binpacking.domain import PACKING
from whywins.binpacking.indicators import MEANINGS
from whywins.causal.conditions import Condition

NAMES = st.from_regex(r"[a-z0-9_.\[\]()+\\]{1,6}( [b-h])?", fullmatch=True)
CUTS = st.none() | st.floats(-1e6, 1e6)


@given(st.lists(st.tuples(NAMES, CUTS, CUTS, st.booleans()), min_size=1, max_size=3))
def test_a_region_is_reworded_as_if_its_indicators_had_been_named_so(parts):
    def region(rename):
        conditions = (Condition(rename(name), low, high, missing, missing) for name, low, high, missing in parts)
        return " and ".join(map(str, conditions))

    labels = Labels({name: f"the {name}" for name, *_ in parts})
    assert labels.in_region(region(str)) == region(labels.of)


def test_a_code_stands_beside_its_words_once():
    names = Naming(Labels({"n": "size", "vs": "depth", "map": "shape"}, {"m": "the edges"}, ["ts"]))
    assert names.of("n") == "size (n)"
    assert names.in_region("n ≤ 3 and m > 2") == "size ≤ 3 and m > 2"
    assert names.each(["m", "vs[ts]", "map=ring"]) == ["m", "ts's depth (vs[ts])", "shape (map=ring)"]
    assert names.of("map=ring") == "shape (ring)"


def test_every_packing_indicator_has_words_of_its_own():
    assert {*MEANINGS, *PACKING.knobs} <= set(PACKING.labels)
    assert len(set(PACKING.labels.values())) == len(PACKING.labels)


def test_intervals_split_into_numbers_and_join_again():
    table = pd.DataFrame({"share interval": [(0.1, 0.2), None], "interval": None, "name": ["a", "b"]})
    numbers = split_intervals(table)
    assert list(numbers) == ["share low", "share high", "low", "high", "name"]
    assert numbers.dtypes.tolist()[:4] == [float] * 4
    assert joined_intervals(numbers).to_dict("list") == table.to_dict("list")

import re

from hypothesis import given
from hypothesis import strategies as st

from whywins.report.lettering import label_lines, sentence_case
from whywins.report.style import tick_text

NUMBERS = st.sampled_from(["0.925", "1e-05", "12,500", "7", "1234567890.0123456789012"])
WORDS = st.text("abcXYZλ", min_size=1, max_size=30)
MARKS = st.sampled_from([" ", ":", "_", "=", "-", ",", " ≤ ", "[", "/"])


@given(st.lists(st.tuples(WORDS, MARKS, NUMBERS, MARKS), min_size=1, max_size=4), st.integers(5, 40))
def test_lines_lose_nothing_and_keep_numbers_whole(parts, letters):
    text = "".join(map("".join, parts))
    lines = label_lines(text, letters)
    assert re.sub(r"\s", "", "".join(lines)) == re.sub(r"\s", "", text)
    assert all(any(number in line for line in lines) for _, _, number, _ in parts)


def test_a_line_ends_at_a_space_before_it_ends_in_a_word():
    assert label_lines("lead of ts-multi", 12) == ["lead of", "ts-multi"]
    assert label_lines("mean item size ≤ 0.25", 16) == ["mean item", "size ≤ 0.25"]
    assert label_lines("ts:tenure=38,start=ffd", 13) == ["ts:tenure=38,", "start=ffd"]


def test_symbols_and_codes_keep_their_case():
    assert [sentence_case(text) for text in ("tour length", "pH", "n_vars")] == ["Tour length", "pH", "n_vars"]


def test_ticks_are_short():
    assert [tick_text(value) for value in (0, 0.01, -2500, 3e6, 1e-6)] == ["0", "0.01", "−2.5k", "3M", "10⁻⁶"]

from hypothesis import given
from hypothesis import strategies as st

from whywins.base.reading import decode

CELLS = st.text(st.characters(categories=["L", "N", "P", "Sm", "Sc", "Zs"]), max_size=12)


@given(st.lists(CELLS, min_size=2, max_size=6), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_unicode_text_comes_back_however_odd_it_looks(cells, encoding):
    text = ",".join(cells) + "\nsolver,status,runtime\n1,2,3\n"
    assert decode(text.encode(encoding)) == text


def test_a_western_spreadsheet_export_is_read():
    text = "Größe;coût €\n1;2\n"
    assert decode(text.encode("cp1252")) == text

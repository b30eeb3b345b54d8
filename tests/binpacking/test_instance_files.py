import io
import tarfile
import zipfile
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import whywins
from whywins import InputError
from whywins.binpacking.formats.bpplib import bpplib_text
from whywins.binpacking.optima import read_optima


def read(content, **options):
    Path("input").write_bytes(content.encode() if isinstance(content, str) else content)
    return whywins.read_instances("input", **options)


def numbers(instance):
    return [instance.in_units(weight) for weight in instance.weights], instance.in_units(instance.capacity)


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)  # undated, so that fuzzing repeats
    return buffer.getvalue()


def workbook(rows):
    buffer = io.BytesIO()
    pd.DataFrame(rows).to_excel(buffer, header=False, index=False)
    return buffer.getvalue()


WITH_CAPACITY = [
    "3\n10\n6\n6\n4\n",
    "3 10\n6 6 4",
    "\ufeff3\r\n10\r\n\r\n6\r\n6\r\n4\r\n\x1a",
    "My items\n\n3\n10\n6\n6\n4",
    "1\n p1 \n 10 3 2\n6\n6\n4",
    "p1\n10 3 2\n6\n6\n4",
    "'BPP  1'\n 2\n 10\n 6  2\n 4  1\n",
    "2\n10\n6\t2\n4\t1\n",
    "2;\n10;\n6;2\n4;1\n",
    "1\n10\n2\n6 2\n4 1\n",
    "//n\n3\n//c\n10\n//Known Best\n-1\n//w\n6\n6\n4",
    "//n\n3\n//c\n10\n//Known Best\n2\n//w\n6\n6\n4",
    '{"binCapacity": 10, "itemWeights": [6, 6, 4]}',
    '{"capacity": 10, "items": [{"size": 6, "count": 2}, {"size": 4}]}',
    '{"capacity": 10, "items": [{"number": 7, "weight": 6, "qty": 2}, {"number": 8, "weight": 4}]}',
    '{"capacity": 10, "items": [{"weight": 6}, {"weight": 4}], "demands": [2, 1]}',
    '{"capacity": 10, "weights": {"a": 6, "b": 4}, "quantities": {"b": 1, "a": 2}}',
    "weight,capacity\n6,10\n6,\n4,\n",
    "3\n10\n6\n6\n4".encode("utf-16"),
    zipped({"a.BPP": "3 10 6 6 4", "README.txt": "words"}),
    "3\n10,0\n6,0\n6,0\n4,0",
]
WITHOUT_CAPACITY = [
    "6\n6\n4\n",
    "6, 6, 4",
    "6,6,4",
    "[6, 6, 4]",
    "Weight\n6\n6\n4",
    "word,count\na,6\nb,6\nc,4",
    "id,weight\n1,6\n2,6\n3,4",
    "ID,X,COPIES,NESTING\n0,6,2,-4\n1,4,1,-4",
    "Cut list;;\n;;\nNAME;Length (mm);Qty\nä;6,0;2\n;;\nb;4;1\n".encode("cp1252"),
    "Orders, March\nname,size\na,6\nb,6\nc,4",
    "length,number\n6,2\n4,1",
    "size\tqty\n6\t2\n4\t1",
    "weight quantity\n6 2\n4 1",
    '"weight"\n6\n6\n4',
    workbook([["Title", None], [None, None], ["Size", "Count"], [6, 2], [4.0, 1]]),
    "name,weight\na,6\nb,6\nc,4\nTotal,16",
    pd.DataFrame({"weight": [6, 6, 4]}).to_parquet(),
]


@pytest.mark.parametrize("number", range(len(WITH_CAPACITY)))
def test_forms_with_a_capacity(number):
    assert [numbers(instance) for instance in read(WITH_CAPACITY[number])] == [([6, 6, 4], 10)]


@pytest.mark.parametrize("number", range(len(WITHOUT_CAPACITY)))
def test_forms_without_a_capacity(number):
    assert [numbers(instance) for instance in read(WITHOUT_CAPACITY[number], capacity=10)] == [([6, 6, 4], 10)]
    with pytest.raises(InputError, match="--capacity"):
        read(WITHOUT_CAPACITY[number])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("4\n10\n6\n6\n4", {}, "gives 4 items and the list has 3"),
        ("4\n10\n6\n6\n4", {"capacity": 10}, "gives 4 items and the list has 3"),
        ("3\n10\n6\n6\n4\n2", {}, "gives 3 items and the list has 4"),
        ("3\n10\n6\n6\n4", {"capacity": 20}, "--bare"),
        ("2\n p1\n 10 1 1\n6", {}, "gives 2 instances"),
        ("name,weight\npiano,11", {"capacity": 10}, "item 1 \\('piano'\\), of weight 11"),
        ("a,b\n1,2\n3,4", {"capacity": 10}, "--weight-column"),
        ("name,weight\na,1\nb,\n", {"capacity": 10}, "line 3 has no weight"),
        ("name,weight\na,1\nb,2\nc,heavy\n", {"capacity": 10}, "line 4.*'heavy'"),
        ("3\n10\n6\nsix\n4", {}, "line 4.*'six'"),
        ("name,weight\na,1\nb,2\nTotal,4\n", {"capacity": 10}, "line 4 looks like a summary"),
        ("2\n10\n6,2\n4,1", {}, "--decimal"),
        ("name;weight\na;1.250", {"capacity": 2000}, "--decimal"),
        ("weight,qty\n1,20000000", {"capacity": 10}, "10,000,000"),
        ("weight,qty\n1,1.5", {"capacity": 10}, "whole number"),
        ("1\n1\n0.10000000000000000001", {}, "too many digits"),
        ("number,weight\n1,6\n2,6\n3,4", {"capacity": 10}, "number may hold quantities"),
        ('{"weights": {"a": 6}, "quantities": {"b": 1}}', {"capacity": 10}, "same labels"),
        ('// items\n{"capacity": 10, "weights": [6]}', {}, "line 1: this is not valid JSON"),
        ("", {}, "empty"),
        ("a,6\nb,4\n", {"capacity": 10}, "Add a header row"),
        ("1O\n6\n4\n", {"capacity": 10}, "line 1: '1O'"),
        (b"\x00\x01\x02\xff" * 9, {}, "not a text file"),
    ],
)
def test_doubtful_files_are_refused_with_the_cause(content, options, message):
    with pytest.raises(InputError, match=f"^input: .*{message}"):
        read(content, **options)


def test_a_parquet_file_with_damaged_metadata_is_refused():
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.table({"weight": [1]}, metadata={"pandas": "{}"}), "items")
    with pytest.raises(InputError, match="damaged"):
        whywins.read_instances("items", capacity=5)


def test_an_empty_column_gives_no_labels():
    assert read("name,weight\n,6\n,4", capacity=10)[0].labels is None


@given(st.lists(st.integers(0, 9999), max_size=6), st.sampled_from([1, 10, 1000]))
def test_an_exported_instance_reads_back(weights, unit):
    instance = whywins.Instance([weight / unit for weight in weights], 9999 / unit)
    assert numbers(read(bpplib_text(instance))[0]) == numbers(instance)


@pytest.mark.parametrize("table", ["name,optimum\nP.txt,2\nq,1", "p 2", "p\t2\t2\nq\t1\t2", "name;LB;UB\np;2;2"])
def test_tables_of_optima(table):
    instance = whywins.Instance([6, 6, 4], 10, "p")
    Path("optima").write_text(table)
    assert read_optima("optima", [instance]) == [(instance, 2)]
    with pytest.raises(InputError, match="names several"):
        read_optima("optima", [instance, whywins.Instance([6, 6, 5], 10, "p")])


def test_options_settle_doubts():
    assert numbers(read("2\n10\n6,2\n4,1", decimal="comma")[0]) == ([6.2, 4.1], 10)
    assert numbers(read("2\n10\n6,2\n4,1", decimal="point")[0]) == ([6, 6, 4], 10)
    assert numbers(read("2\n10\n6\n4", capacity="20", bare=True)[0]) == ([2, 10, 6, 4], 20)
    assert numbers(read("a,b\n1,2\n3,1", capacity=9, weight_column="A", quantity_column="b")[0]) == ([1, 1, 3], 9)


def test_a_tar_named_txt_and_a_huge_zip_are_refused(monkeypatch):
    Path("a").write_text("1 2 1")
    with tarfile.open("bin.txt", "w") as archive:
        archive.add("a")
    with pytest.raises(InputError, match="tar archive"):
        whywins.read_instances("bin.txt")
    monkeypatch.setattr("whywins.base.reading.MAX_UNPACKED_BYTES", 3)
    with pytest.raises(InputError, match="2 GB"):
        read(zipped({"a": "1 2 1"}))


def test_solve_returns_labels_and_writes_them_as_text(command):
    Path("items.csv").write_text("label;kg\n=SUM(A1);0,2\n007;0,1\n$x^2$ <b>;0,3\n")
    (solution,) = command("solve", "items.csv", "--capacity", "0,3", "--csv", "out.csv", "--figure", "out.svg")
    assert sorted(solution["labels"]) == [["$x^2$ <b>"], ["=SUM(A1)", "007"]]
    assert ",'=SUM(A1),0.2" in Path("out.csv").read_text()
    assert "$x^2$ &lt;b&gt;" in Path("out.svg").read_text()


@given(
    st.lists(st.tuples(st.integers(0, 5000), st.integers(1, 3)), min_size=1, max_size=8),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), (";", ".")]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["", "Stock list\n"]),
    st.sampled_from([str.lower, str.upper]),
)
def test_a_table_reads_the_same_however_it_is_saved(rows, dialect, newline, encoding, title, case):
    separator, mark = dialect
    lines = [case(separator.join(["name", "weight", "quantity"]))]
    lines += [
        separator.join([f"pièce {k}", f"{w / 100:.2f}".replace(".", mark), str(n)]) for k, (w, n) in enumerate(rows)
    ]
    (instance,) = read((title + newline.join(lines)).encode(encoding), capacity=50)
    assert numbers(instance)[0] == [weight / 100 for weight, count in rows for _ in range(count)]
    assert instance.labels[0] == "pièce 0"


@given(st.sampled_from(WITH_CAPACITY + WITHOUT_CAPACITY), st.data())
def test_damaged_files_give_a_reading_or_a_message(sample, data):
    content = bytearray(sample.encode() if isinstance(sample, str) else sample)
    pieces = st.binary(max_size=3) | st.sampled_from(
        [b"\n", b",", b";", b'"', b"'", b"-", b"e9", b"1e999", b".", b" ", b"nan", b"[]"]
    )
    for _ in range(data.draw(st.integers(1, 4))):
        start = data.draw(st.integers(0, len(content)))
        content[start : start + data.draw(st.integers(0, 4))] = data.draw(pieces)
    with suppress(InputError):
        for instance in read(bytes(content), capacity=data.draw(st.sampled_from([None, 10]))):
            assert all(0 <= weight <= instance.capacity for weight in instance.weights)


@pytest.mark.parametrize(
    ("file", "items", "capacity", "total"),
    [
        ("esicup/1d/scholl/bin1data.zip", 50, 100, 2434),
        ("orlib/binpack1.txt", 120, 150, 7078),
        ("esicup/1d/falkenauer/binpack5.txt", 60, 100, 2000),
        ("esicup/1d/hard28/hard28", 160, 1000, 60958),
        ("files/bpp.vbp", 100, 1000, 17553),
        ("files/ggacgt_BPP1.txt", 100, 1000, 17331),
        ("files/pycsp3_n1c1w4a.json", 50, 100, 3113),
        ("files/burke_testdual0_binpack0.txt", 5000, None, 249881),
        ("files/hamlet_word_count.csv", 1000, None, 27604),
        ("files/packingsolver_2024-04-21_items.csv", 43554, None, 82629398),
    ],
)
def test_public_files(reference, file, items, capacity, total):
    first = whywins.read_instances(reference / file, capacity=None if capacity else 9000)[0]
    assert (len(first), first.in_units(first.capacity), first.in_units(first.total)) == (items, capacity or 9000, total)


def test_all_classic_instances_import_with_their_optima(reference, command):
    optima = reference / "optima-1370.csv"
    imported = command("import", reference / "esicup", reference / "orlib", "--collection", "all", "--optima", optima)
    assert (imported["instances"], imported["optima"]) == (1615, 1370)
    assert len({instance.name for instance in whywins.instances("all")}) == 1615


@pytest.mark.parametrize("header", ["board_length_mm,qty,part", "cut,Qty needed,part"])
def test_the_column_beside_a_quantity_is_the_weight(header):
    Path("cuts.csv").write_text(f"{header}\n700,2,Shelf\n300,3,Rail\n")
    (instance,) = whywins.read_instances("cuts.csv", capacity=1000)
    assert (len(instance), instance.key) == (5, whywins.Instance([700, 700, 300, 300, 300], 1000).key)

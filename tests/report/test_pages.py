"""Pages, figures and tables of every kind of result, read without a browser."""

import csv
import html
import re
import shlex
from collections import Counter
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import whywins
from whywins import InputError
from whywins.base.findings import joined_intervals
from whywins.intervention.explanation import Verification, VerificationRequest
from whywins.report.layout import blocks, chapters

MARKUP = "<img src=x onerror=alert(1)>$\\x$"
LATEX = r"[_b&% \input{x} #^~"
KINDS = ("explain", "verify", "compare", "ablate", "components", "survey")
NUMBERS_AS_TEXT = re.compile(r"^[-+\d.,%e ]+$|\d (of|to) [-+]?\d|\d%")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.source = Path(path).read_text()
        self.tags = Counter()
        self.attributes = []
        self.texts = []
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.attributes += attributes

    def handle_data(self, text):
        self.texts.append(text)

    def inside(self, pattern):
        return [html.unescape(text) for text in re.findall(pattern, self.source, re.DOTALL)]


def crossing_table(first="first", second="second", feature="x", third=False):
    """The first wins where the feature is low."""
    x = np.linspace(0, 1, 90)
    values = pd.DataFrame({first: x, second: 1 - x} | ({"third": x + 1} if third else {})).rename(index=str)
    return whywins.read_results(values, pd.DataFrame({feature: x}).rename(index=str), maximise=False)


@pytest.fixture(scope="module")
def results(pair_model, pair_store):
    pair = ("ts-multi", "ts-single")
    return {
        "explain": pair_model,
        "verify": Verification(pair_model, pair_model.experiment, [], VerificationRequest(pairs=10, runs=3, seed=0)),
        "compare": whywins.compare(*pair, on="small", runs=3, independent=False, store=pair_store),
        "ablate": whywins.ablate(*pair, on="small", runs=3, max_runs=800, store=pair_store),
        "components": whywins.components(pair_model, trials=1, store=pair_store),
        "survey": whywins.explain(on=crossing_table(third=True), subsamples=1),
    }


@pytest.mark.parametrize("kind", KINDS)
def test_tables_hold_numbers(results, kind):
    tables = results[kind].tables()
    assert tables
    for title, table in tables.items():
        for column, cells in table.items():
            if cells.dtype.kind in "iufb":
                continue
            for cell in cells.dropna():
                assert isinstance(cell, str), (title, column, cell)
                assert not NUMBERS_AS_TEXT.search(cell), (title, column, cell)


def test_a_rules_row_holds_its_counts_and_interval(pair_model):
    rule = pair_model.rules[0]
    table = pair_model.tables()["Rules before a run"]
    assert table.loc[0, ["wins", "instances", "95% low", "95% high"]].tolist() == [
        rule.wins,
        rule.count,
        *rule.interval,
    ]
    assert joined_intervals(table).loc[0, "95% interval"] == rule.interval


@pytest.mark.parametrize("kind", KINDS)
def test_a_chapter_says_each_thing_once(results, kind):
    for chapter in chapters(results[kind]):
        lines = [line for lines in chapter.answer.values() for line in lines]
        lines += [line for section in chapter.sections for line in section.lines]
        titles = [block.title for block in chapter.blocks()]
        assert len(set(lines)) == len(lines) and len(set(titles)) == len(titles)
        assert chapter.lead is not None
        if kind != "survey":
            assert all(line in " ".join(lines) for line in results[kind].conclusions())


@pytest.mark.parametrize("kind", ["explain", "verify", "compare", "ablate", "components"])
def test_a_page_has_every_table(results, kind):
    assert set(results[kind].tables()) <= {block.title for block in blocks(results[kind])}


def test_a_page_opens_with_the_answer_and_its_figure(pair_model):
    page = Page(whywins.write_report(pair_model, "page.html"))
    sections = page.inside(r'class="section-title"[^>]*>(.*?)<')
    assert {"Why", "Where", "What to change", "How far to trust it", "To reproduce this"} <= set(sections)
    assert chapters(pair_model)[0].lead.title == "The gap along its causes"
    opening = page.source[: page.source.index('class="section-title"')]
    assert opening.count("<figure") == 1
    assert " ".join(" ".join(page.inside("<dd>(.*?)</dd>")).split()) == pair_model.conclusions()[0]
    anchors = {value for name, value in page.attributes if name == "id"}
    assert len(links := page.inside('<a href="#(.*?)"')) == len(sections) and set(links) <= anchors
    assert "{" not in page.source[page.source.index("What it ran with") :]


def test_the_command_on_a_page_gives_the_same_result(command, pages_without_figures):
    Path("runs.csv").write_text("instance,p,q\n" + "".join(f"i{k},{k + 0.5},{90 - k}\n" for k in range(90)))
    Path("features.csv").write_text("instance,x\n" + "".join(f"i{k},{k}\n" for k in range(90)))
    command("import-results", "runs.csv", "--features", "features.csv", "--collection", "c")
    options = ["--on", "c", "--tolerance", "0.1", "--subsamples", "2", "--only", "x", "--label", "x=the user's size"]
    first = command("explain", "Mine's=p", "q", *options, "--report", "page.html")
    (line,) = Page("page.html").inside("<pre>(.*?)</pre>")
    assert command(*shlex.split(line)[1:]) == first
    assert "the user's size (x)" in first["conclusions"][0]


def test_no_command_is_given_for_a_solver_that_only_python_knows(pages_without_figures):
    def singly(instance, seed):
        return [[item] for item in range(len(instance.weights))]

    whywins.generate("tiny", copies=1, max_items=50)
    for solver, commands in (({"mine": singly}, 0), ("bfd", 1)):
        page = Page(whywins.write_report(whywins.compare(solver, "ffd", on="tiny", runs=1), f"{commands}.html"))
        assert len(page.inside("<pre>(.*?)</pre>")) == commands


def test_a_selection_has_a_page_with_its_command(command):
    rows = "".join(f"i{k},{k + 0.5},{60 - k}\n" for k in range(60))
    Path("runs.csv").write_text(f"instance,p,q\n{rows}")
    Path("features.csv").write_text("instance,x\n" + "".join(f"i{k},{k}\n" for k in range(60)))
    command("import-results", "runs.csv", "--features", "features.csv", "--collection", "c")
    first = command("select", "--on", "c", "--split", "alternate", "--report", "page.html", "--tables", "tables")
    (line,) = Page("page.html").inside("<pre>(.*?)</pre>")
    assert command(*shlex.split(line)[1:])["conclusions"] == first["conclusions"]


def test_only_the_named_indicators_take_part(pair_store):
    options = {"on": "small", "runs": 3, "subsamples": 1, "experiments": False, "store": pair_store}
    model = whywins.explain("ts-multi", "ts-single", only=["slack_in_items"], **options)
    assert list(model.ranges) == ["slack_in_items"]
    assert "only slack_in_items took part" in " ".join(model.details())
    with pytest.raises(InputError, match="Did you mean 'slack'"):
        whywins.explain("ts-multi", "ts-single", only=["slak"], **options)


def test_labels_are_shown_and_saved_while_codes_stay_the_keys():
    model = whywins.explain(on=crossing_table(), labels={"x": "density"}, subsamples=1)
    model = whywins.load_model(model.save("model.json"))
    assert " ".join(model.conclusions()).count("(x)") == 1
    assert "density (x) " in model.conclusions()[0]
    assert model.to_dict()["causes"] == ["x"]
    assert model.tables()["Rules before a run"]["where"].str.startswith("x ").all()
    assert whywins.figures(model)["dominance-regions"].axes[0].get_xlabel() == "Density"


@pytest.mark.parametrize(("labels", "message"), [({"xx": "size"}, "Did you mean 'x'"), ({"x": " "}, "no text")])
def test_a_wrong_label_is_refused(labels, message):
    with pytest.raises(InputError, match=message):
        whywins.compare(on=crossing_table(), labels=labels)


def test_users_text_stays_text_on_a_page():
    table = crossing_table(MARKUP, LATEX, f"</svg>{MARKUP}")
    labelled = whywins.explain(on=table, labels={f"</svg>{MARKUP}": f"<script>{MARKUP}"}, subsamples=1)
    results = {
        "plain": whywins.explain(on=table, subsamples=1),
        "labelled": labelled,
        MARKUP: whywins.compare(on=table),
    }
    page = Page(whywins.write_report(results, "page.html", MARKUP, {MARKUP: {MARKUP: MARKUP}}))
    assert not {"img", "script"} & set(page.tags)
    assert not [name for name, _ in page.attributes if name.startswith("on")]
    assert page.tags["svg"] == page.source.count("</svg>") == page.tags["figure"]
    assert f"{MARKUP} wins" in page.texts  # in a legend
    assert "<img" not in labelled._repr_html_()


def test_users_text_stays_text_in_latex_and_csv():
    model = whywins.explain(on=crossing_table("=1+1", LATEX), labels={"x": "$a\\\\b$\n\n%"}, subsamples=1)
    for file in whywins.save_tables(model, "tables"):
        if file.suffix == ".csv":
            assert not [cell for row in csv.reader(file.read_text().splitlines()) for cell in row if cell[:1] == "="]
        else:
            assert not re.search(r"\\input|(?<!\\)[%#]|\n\n", file.read_text())
    rules = Path("tables/rules-before-a-run.tex").read_text()
    assert r"{[}\_b\&\% \textbackslash{}input\{x\} \#" in rules


def test_figures_fit_a_column(pair_model):
    figures = whywins.figures(pair_model, width=3.4)
    for name, figure in figures.items():
        figure.draw_without_rendering()
        drawn = figure.get_tightbbox()
        assert figure.get_figwidth() == 3.4 and drawn.x0 > -0.02 and drawn.x1 < 3.42, name
    for axes in [*figures["dominance-regions"].axes, *figures["sample-trajectories"].axes]:
        low, high = axes.get_xlim()
        assert sum(low <= tick <= high for tick in axes.get_xticks()) >= 2


def test_a_trajectorys_axis_is_named_by_its_sample(pair_model):
    samples = [replace(sample, label="tour length") for sample in pair_model.trajectories]
    figure = whywins.figures(replace(pair_model, model=replace(pair_model.model, trajectories=samples)))[
        "sample-trajectories"
    ]
    assert {axes.get_ylabel() for axes in figure.axes} == {"Tour length"}

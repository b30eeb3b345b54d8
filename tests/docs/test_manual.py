"""The manual, followed as a reader would: its examples run, and give the results that its text says."""

import re
import shutil
from pathlib import Path

import make_reference
import pytest
import run_examples
from helpers import says_the_same

import whywins
from whywins.base.documents import plain
from whywins.binpacking.indicators import MEANINGS
from whywins.binpacking.solvers.catalogue import BUILT_IN
from whywins.cli import output
from whywins.problem import trajectory

ROOT = Path(__file__).parents[2]
REFERENCE = make_reference.PAGE.read_text()
CHECKED_BELOW = {
    "architecture",
    "mechanisms",
    "model-a-pair",
    "own-problem",
    "own-program",
    "own-results",
    "own-solver",
}


@pytest.fixture
def documents(monkeypatch):
    """What --json would have held for each command that is run, in order."""
    found = []
    print_findings = output.print_findings

    def print_and_keep(result):
        found.append(plain(result.to_dict()))
        print_findings(result)

    monkeypatch.setattr(output, "print_findings", print_and_keep)
    return found


@pytest.fixture
def follow(documents, monkeypatch, with_switches, with_whole_forests):
    """Follows a page. Returns each command's documents, and the variables of the Python examples."""
    by_command = {}
    execute = run_examples.execute

    def execute_and_check(arguments):
        documents.clear()
        status = execute(arguments)
        for document in documents:
            assert promised_keys(arguments[0]) <= keys_in(document)
            by_command.setdefault(arguments[0], []).append(document)
        return status

    def follow_page(name):
        variables = {}
        for transcript in run_examples.follow(name):
            assert_output_is_current(transcript)
            variables |= transcript.variables
        return by_command, variables

    monkeypatch.setattr(run_examples, "execute", execute_and_check)
    return follow_page


def promised_keys(command):
    (always,) = re.findall(rf"^\| `{command}` \| (.*?) \|", REFERENCE, re.MULTILINE)
    return set(re.findall(r"\w+", " ".join(re.findall(r"`(.*?)`", always))))


def keys_in(document):
    if isinstance(document, dict):
        return set(document).union(*map(keys_in, document.values()))
    return set().union(*map(keys_in, document)) if isinstance(document, list) else set()


def assert_output_is_current(transcript):
    shown_blocks = run_examples.BLOCK.finditer(transcript.page.read_text())
    for shown, real in zip(shown_blocks, run_examples.BLOCK.finditer(transcript.refreshed), strict=True):
        advice = f"Run docs/run_examples.py. {transcript.page.name} gives:\n{real['body']}"
        assert says_the_same(shown["body"], real["body"]), advice


def clear_rules(model, winner):
    return [rule for rule in model["rules"] if rule["clear"] and rule["winner"] == winner]


@pytest.mark.parametrize(
    ("real", "is_same"),
    [
        ("cold beats warm\non 1,204   instances, by 0.73% (-0.1 to 1.5)", True),
        ("warm beats cold on 1,200 instances, by 0.73% (-0.1 to 1.5)", False),
        ("cold beats warm on 1,200 instances, by 0.83% (-0.1 to 1.5)", False),
        ("cold beats warm on 1,200 instances, by 0.73% (0.1 to 1.5)", False),
    ],
)
def test_a_wrong_winner_or_figure_in_a_pasted_output_is_caught(real, is_same):
    assert says_the_same("cold beats warm on 1,200 instances, by 0.73% (-0.1 to 1.5)", real) == is_same


def test_the_first_tutorial_and_its_predictions(follow, pages_without_figures):
    printed, variables = follow("model-a-pair")
    (model,) = printed["explain"]
    assert clear_rules(model, "ts-multi")
    assert "ts-single" in {rule["winner"] for rule in model["rules"]}
    assert (model["evidence"]["size"], model["cleared"]) == ("experiment", ["placebo"])
    assert all(rule["count"] for rule in model["rules"])
    assert model["differences"][0]["setting"] == "swap11=on"
    assert model["accuracy"]["pre_run"] > model["accuracy"]["majority"] + 0.2

    (by_model,), (by_selector,) = printed["predict"]
    assert by_model["winner"] == variables["prediction"]["winner"] == "ts-multi"
    assert "distinct" in by_selector["outside_range"]
    (selection,) = printed["select"]
    assert selection["gap_closed"] > 0.5


def test_the_tutorial_on_a_problem_of_ones_own_and_its_redesign(follow):
    printed, variables = follow("own-problem")
    (model,) = printed["explain"]
    assert (model["evidence"]["cities"], model["cleared"]) == ("experiment", ["side"])
    assert clear_rules(model, "warm") and clear_rules(model, "cold")
    assert printed["predict"][0][0]["winner"] == "cold"
    on_files = variables["model"]
    assert (on_files.evidence["kept"], list(on_files.cleared)) == ("experiment", ["turn"])

    claims = {claim["variable"]: claim for claim in printed["verify"][0]["claims"]}
    assert claims["cities"]["verdict"] == "confirmed"
    assert claims["cities"]["observed"] < 0  # warm's lead falls with more cities

    assert printed["redesign"][0]["improves_on"]["warm"]
    assert "cities" in variables["found"].algorithm.rule[0]


def test_the_tutorial_on_results_of_ones_own(follow, pages_without_figures):
    printed, variables = follow("own-results")
    assert printed["import-results"][0]["columns"]["restarts"] == "behaviour"
    (model,) = printed["explain"]
    assert model["evidence"] == {"ratio": "observation"}
    assert clear_rules(model, "walk") and clear_rules(model, "cdcl")
    assert len(variables["table"].features) == model["instances"]


def test_the_tutorial_on_a_solver_of_ones_own(follow):
    printed, _ = follow("own-solver")
    (against_ffd,) = printed["compare"][0]["pairs"]
    assert against_ffd["leader"] == "ffd"


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_the_tutorial_on_a_program_of_ones_own(follow):
    printed, _ = follow("own-program")
    (comparison,) = printed["compare"]
    assert comparison["measure"] == "seconds (PAR2)"
    assert comparison["pairs"][0]["faster"] == "pruned"
    page = (ROOT / "docs" / "own-program.md").read_text()
    for totals in comparison["algorithms"].values():  # of the page's figures, only the counts repeat
        assert f" {totals['evaluations']:,.0f} " in page
    assert list(Path("tables").glob("*.tex")) and list(Path("figures").glob("*.pdf"))


def test_the_tutorial_on_mechanisms(follow):
    printed, _ = follow("mechanisms")
    (model,) = printed["explain"]
    (mechanism,) = model["mechanisms"]
    assert model["switches"][0]["setting"] == "flips=1"
    assert mechanism["share"] > 0.8 > mechanism["decisions"]


def test_the_example_of_a_built_in_solver(follow):
    _, variables = follow("architecture")
    assert variables["solution"].packing == [[1], [2, 3], [0]]


@pytest.mark.parametrize("name", [name for name in run_examples.first_pages() if name not in CHECKED_BELOW])
def test_the_other_pages(name, follow, pages_without_figures):
    printed, variables = follow(name)
    assert printed or variables


def test_the_example_files_read(command):
    examples = ROOT / "data" / "examples"
    for name, bins in {"plain.txt": 4, "several.txt": 2, "items.json": 3}.items():
        assert command("solve", examples / name)[0]["bins"] == bins
    assert command("solve", examples / "cut-list.csv", "--capacity", 240)[0]["items"] == 17
    assert command("import-results", examples / "runs.csv", "--collection", "c", "--cutoff", 60)["single_best"] == 19.25


def test_the_reference_is_current():
    assert make_reference.current_page() == REFERENCE, "Run docs/make_reference.py."


def test_the_manual_names_everything():
    for command in make_reference.commands():
        assert promised_keys(command.name)
    for name in whywins.__all__:
        assert re.search(rf"`{name}\b", REFERENCE), name
    method = (ROOT / "docs" / "bin-packing.md").read_text()
    for name in [*MEANINGS, *trajectory.MEANINGS, *BUILT_IN]:
        assert f"`{name}`" in method


def test_links_lead_to_a_file_and_a_heading():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("data/*.md"), *ROOT.glob("studies/*/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            assert not anchor or anchor in anchors_of(target), (page, file, anchor)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

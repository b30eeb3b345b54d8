import os
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import run_example, says_the_same

import whywins
from whywins.base.documents import plain
from whywins.report.output import write_page
from whywins.report.page import Block, Chapter

README = Path(__file__).parents[2] / "README.md"
HEIGHTS = """return [...document.querySelectorAll('figure svg')]
    .map(svg => [svg.closest('figure').getAttribute('aria-label'), svg.getBoundingClientRect().height])"""


@pytest.fixture(scope="module")
def browser():
    from selenium import webdriver

    binary, driver = shutil.which("chromium") or shutil.which("google-chrome"), shutil.which("chromedriver")
    if not (binary and driver):
        pytest.skip("Chromium and chromedriver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = binary
    disabled = ["gpu", "quic", "background-networking", "component-update", "sync"]
    for flag in ["headless", "no-first-run", *(f"disable-{part}" for part in disabled)] + ["no-sandbox"] * (
        os.geteuid() == 0
    ):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        session.set_window_size(1000, 900)
        yield session


def test_the_demo_report_in_a_browser(browser, with_switches, with_whole_forests):
    receipt = run_example(whywins.demo)["receipt"]
    quote = " ".join(re.findall(r"^> +(.+)", README.read_text(), re.MULTILINE))
    printed = " ".join(receipt.conclusions())
    # The searches follow the processor's rounding, so from there on only what they conclude is checked.
    assert says_the_same(quote.partition("Switched")[0], printed.partition("Switched")[0]), printed
    verdicts = re.compile(r"\S+ earns|beats (?:its parent )?\S+")
    assert verdicts.findall(quote) == verdicts.findall(printed)
    found = plain(receipt.to_dict())
    assert "confirmed" in {claim["verdict"] for claim in found["claims"]}
    (mechanism,) = found["model"]["mechanisms"]
    assert [condition["indicator"] for condition in mechanism["conditions"]] == ["left"]
    assert mechanism["share"] >= 0.9 and mechanism["decisions"] <= 0.3
    assert found["redesign"]["improves_on"] == {"FunSearch": True, "best-fit": True}
    browser.get(Path("whywins-demo/report.html").resolve().as_uri())
    ask = browser.execute_script
    headings = ask("return [...document.querySelectorAll('h2, h3')].map(h => h.innerText)")
    assert {"Causal graph", "Rules before a run", "Dominance regions", "Mechanisms", "To reproduce this"} <= set(
        headings
    )
    assert ask("return document.querySelector('.conclusion').getBoundingClientRect().top") < 300
    heights = dict(ask(HEIGHTS))
    assert heights.pop("Causal graph") > 80  # one row of two boxes
    assert len(heights) >= 4 and min(heights.values()) > 100
    assert "confirmed" in ask("return document.querySelector('[aria-label=\"Causal graph\"]').textContent")
    assert ask("return document.documentElement.scrollWidth <= window.innerWidth")
    assert ask("return performance.getEntriesByType('resource').length") == 0
    assert browser.get_log("browser") == []


def test_a_long_setting_wraps_within_its_table(browser):
    setting = "search:" + ",".join(f"parameter_{number}=0.125" for number in range(12))
    table = pd.DataFrame({"baseline": [setting], "role": ["best single setting"], "wins": [3]})
    page = write_page([Chapter("A redesign", {}, Block("Baselines", table=table))], "page.html", "A redesign")
    browser.get(page.resolve().as_uri())
    assert browser.execute_script(
        "const box = document.querySelector('.scroll'); return box.scrollWidth <= box.clientWidth"
    )


def test_figures_save_in_three_formats(pair_model):
    files = whywins.save_figures(pair_model, "figures", ["pdf"])
    assert {file.stem for file in files} >= {"dominance-regions", "causal-graph", "sample-trajectories"}
    files = whywins.save_figures(whywins.solve(whywins.Instance([6, 5, 4], 10)), "packing")
    assert {file.read_bytes()[:4] for file in files} == {b"<?xm", b"%PDF", b"\x89PNG"}

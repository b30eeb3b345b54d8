import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import whywins
from whywins import InputError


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


def test_the_demo_report_in_a_browser(browser, command):
    found = command("demo", "--out", "demo")
    assert "confirmed" in {claim["verdict"] for claim in found["claims"]}
    assert all(found["redesign"]["improves_on"][rival] for rival in ("ts-multi", "ts-single"))
    browser.get(Path("demo/report.html").resolve().as_uri())
    ask = browser.execute_script
    headings = ask("return [...document.querySelectorAll('h2, h3')].map(h => h.innerText)")
    assert {
        "Causal graph",
        "Rules before a run",
        "Dominance regions",
        "Sample trajectories",
        "To reproduce this",
    } <= set(headings)
    assert ask("return document.querySelector('.conclusion').getBoundingClientRect().top") < 300
    assert (
        min(ask("return [...document.querySelectorAll('figure svg')].map(s => s.getBoundingClientRect().height)")) > 100
    )
    assert "confirmed" in ask("return document.querySelector('[aria-label=\"Causal graph\"]').textContent")
    assert ask("return document.documentElement.scrollWidth <= window.innerWidth")
    assert ask("return performance.getEntriesByType('resource').length") == 0
    assert browser.get_log("browser") == []


def test_figures_save_in_three_formats(pair_model):
    files = whywins.save_figures(pair_model, "figures")
    assert {file.stem for file in files} >= {"dominance-regions", "causal-graph", "sample-trajectories"}
    assert {file.read_bytes()[:4] for file in files} == {b"<?xm", b"%PDF", b"\x89PNG"}


def test_fetch_checks_caches_and_names_the_alternatives(reference, monkeypatch, command):
    monkeypatch.setenv("WHYWINS_CACHE", str(Path("cache").resolve()))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    mirror = Path(
        shutil.copytree(reference, "mirror", ignore=shutil.ignore_patterns("aslib"), copy_function=shutil.copyfile)
    )
    u120, hard = mirror / "orlib/binpack1.txt", mirror / "esicup/1d/hard28/hard28"
    u120.write_bytes(u120.read_bytes().replace(b"\n", b" \r\n"))
    intact = hard.read_bytes()
    hard.write_bytes(intact.replace(b"696", b"697"))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=mirror.resolve())) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        with pytest.raises(InputError, match="checksum"):
            whywins.fetch("classic", address)
        assert not Path("whywins.db").exists()
        hard.write_bytes(intact)
        assert whywins.fetch("classic", address).optima == 1615
        server.shutdown()
    assert command("fetch", "classic", "--from", address, "--store", "second.db")["instances"] == 1615
    shutil.rmtree("cache/classic")
    assert "whywins generate" in command("fetch", "classic", "--from", address, fails=True)

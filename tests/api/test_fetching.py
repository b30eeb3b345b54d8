import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import whywins
from whywins import InputError


def test_fetch_checks_caches_and_names_the_alternatives(reference, monkeypatch, command):
    monkeypatch.setenv("WHYWINS_CACHE", str(Path("cache").resolve()))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    mirror = Path(
        shutil.copytree(reference, "mirror", ignore=shutil.ignore_patterns("aslib"), copy_function=shutil.copyfile)
    )
    u120 = mirror / "orlib/binpack1.txt"
    hard = mirror / "esicup/1d/hard28/hard28"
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


def test_another_u120_is_refused_and_does_not_stay_in_the_way(reference, monkeypatch):
    monkeypatch.setenv("WHYWINS_CACHE", str(Path("cache").resolve()))
    Path("mirror/orlib").mkdir(parents=True)
    Path("mirror/orlib/binpack1.txt").write_text("1\n u120_00\n 150 1 1\n42\n")
    with pytest.raises(InputError, match="checksum"):
        whywins.fetch("classic", "mirror")
    assert whywins.fetch("classic", reference).instances == 1615

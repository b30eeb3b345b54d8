"""The whole product on a small generated collection."""

from pathlib import Path

from whywins.api.explaining import explain
from whywins.api.importing import generate
from whywins.api.intervening import redesign, verify
from whywins.base.files import FilePath, check_writable
from whywins.base.findings import Receipt
from whywins.base.notices import notice
from whywins.causal.model import CausalModel
from whywins.report.output import write_report
from whywins.store.store import Store


def demo(out: FilePath = "whywins-demo", jobs: int | None = None) -> Receipt:
    """Explain a pair, verify the explanation and derive a redesign. The folder gets the report, model and store."""
    folder = Path(out)
    check_writable(folder / "report.html")
    with Store(folder / "demo.db") as store:
        generate("demo", copies=4, max_items=200, store=store)
        notice("Running and explaining two variants of Tabu Search. The first time, kernels are compiled.")
        model = explain("ts-multi", "ts-single", on="demo", runs=3, subsamples=20, jobs=jobs, store=store)
        assert isinstance(model, CausalModel)
        model.save(folder / "model.json")
        notice("Testing the explanation on fresh instances.")
        verified = verify(model, pairs=60, jobs=jobs, store=store)
        notice("Deriving a better algorithm.")
        derived = redesign(model, "ts-demo", trials=6, replace=True, jobs=jobs, store=store)
    parts = {"The explanation, tested by experiment": verified, "The redesign": derived}
    report = write_report(parts, folder / "report.html", "Why ts-multi or ts-single wins, and what to build instead")
    lines = [*model.conclusions(), "", *verified.conclusions(), "", *derived.conclusions(), "", f"Open {report}."]
    return Receipt(
        lines, {"report": str(report), "model": model.to_dict(), **verified.to_dict(), "redesign": derived.to_dict()}
    )

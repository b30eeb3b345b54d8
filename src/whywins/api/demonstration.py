"""The whole product on a small generated collection."""

from dataclasses import replace
from pathlib import Path

from whywins.api.collecting import generate
from whywins.api.explaining import explain
from whywins.api.model_files import load_explanation
from whywins.api.redesigning import redesign
from whywins.base.errors import notice
from whywins.base.files import FilePath, check_writable, overwriting
from whywins.report.experiment_pages import with_redesign
from whywins.report.explanation_pages import model_chapter
from whywins.report.output import write_page
from whywins.results.receipts import Demonstrated
from whywins.store.store import Store

_EXAMPLE = "whywins.examples.online"
_PAIR = {"FunSearch": f"{_EXAMPLE}:pack:rule=funsearch_or", "best-fit": f"{_EXAMPLE}:pack"}
_LISTS = {"items": (30, 2000, "log"), "sizes": ["uniform"]}


def demo(out: FilePath = "whywins-demo", jobs: int | None = None, overwrite: bool = False) -> Demonstrated:
    """Explain a pair, test the explanation by experiment, and derive a redesign.

    Parameters
    ----------
    out
        The folder for the report, the model and the store.
    jobs
        Cores to use. By default, all.
    overwrite
        Replace files there even if whywins did not write them.

    Returns
    -------
    A receipt with `report`, `model`, `claims` and `redesign`.

    Examples
    --------
    >>> receipt = whywins.demo()
    >>> receipt.report
    'whywins-demo/report.html'
    """
    folder = Path(out)
    with overwriting(overwrite):
        for file in ("report.html", "model.json"):
            check_writable(folder / file)
        with Store(folder / "demo.db") as store:
            generate("demo", problem=f"{_EXAMPLE}:Online", count=800, knobs=_LISTS, jobs=jobs, store=store)
            notice("Running and explaining two rules for online bin packing. The first time, kernels are compiled.")
            explained = explain(_PAIR, on="demo:train", jobs=jobs, store=store)
            model = load_explanation(explained)
            model.save(folder / "model.json")
            notice("Deriving a better algorithm.")
            derived = redesign(model, "redesigned", replace=True, jobs=jobs, store=store)
        page = with_redesign(model_chapter(model), derived)
        page = replace(page, record=replace(page.record, commands=["whywins demo"]))
        report = write_page([page], folder / "report.html", "Why FunSearch beats best fit, and what to build instead")
    document = model.to_dict()
    return Demonstrated(
        report=str(report),
        model=document,
        claims=document["claims"],
        redesign=derived.to_dict(),
        explanation=model,
        notes=model.model.notes,
    )

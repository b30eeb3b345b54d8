"""Commands that explain, predict, select and experiment."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import whywins
from whywins.base.errors import InputError
from whywins.base.files import check_writable
from whywins.base.notices import notice
from whywins.cli import options as o
from whywins.cli.output import deliver


def demo(
    out: Annotated[Path, Option(help="The folder for the report.")] = Path("whywins-demo"),
    jobs: o.Jobs = None,
    json: o.Json = False,
) -> None:
    """Explain, verify and redesign a pair of algorithms on generated instances."""
    deliver(lambda: whywins.demo(out, jobs), json)


def explain(
    on: o.On,
    algorithms: o.Algorithms = None,
    method: Annotated[str, Option(help="default, or paper for the method as published.")] = "default",
    indicators: o.Indicators = None,
    ranges: Annotated[
        Path | None, Option(help="A saved evolved-knn selector, whose size ranges become indicators.")
    ] = None,
    subsamples: Annotated[int, Option(help="Subsamples behind each edge's stability.")] = 50,
    network: Annotated[
        list[Path] | None, Option("--export", help="Write the network: .bif, .xmlbif, .net, .txt (Tetrad) or .dot.")
    ] = None,
    runs: o.Runs = 15,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    time_limit: o.TimeLimit = None,
    save: o.Save = None,
    report: o.Report = None,
    figures: o.Figures = None,
    store: o.Store = None,
    json: o.Json = False,
) -> None:
    """Why and where each of two algorithms wins. With more, it covers the pairs that matter."""
    from whywins.causal.export import network_format

    running = o.running(locals())
    for path in network or []:
        network_format(path)
        check_writable(path)

    def compute() -> Any:
        options = {"method": method, "indicators": indicators or (), "ranges": ranges, "subsamples": subsamples}
        model = whywins.explain(algorithms or [], on=on, **options, **running)
        if (save or network) and not isinstance(model, whywins.CausalModel):
            raise InputError("--save and --export take the model of one pair. Name two algorithms.")
        for path in network or []:
            if model.network is None:
                notice(f"{path} is not written, since the model has no graph.")
            else:
                model.export(path)
        return model

    deliver(compute, json, report, figures, save)


def predict(
    model: o.Model,
    files: Annotated[
        list[Path] | None, Argument(help="Instance files; for a model of imported results, tables of features.")
    ] = None,
    on: Annotated[str | None, Option(help="A collection to predict on.")] = None,
    features: Annotated[Path | None, Option(help="A table of features to predict on.")] = None,
    probe: Annotated[bool, Option("--probe", help="Run both algorithms briefly first, and report the cost.")] = False,
    capacity: o.Capacity = None,
    weight_column: o.WeightColumn = None,
    quantity_column: o.QuantityColumn = None,
    label_column: o.LabelColumn = None,
    decimal: o.Decimal = None,
    bare: o.Bare = False,
    store: o.Store = None,
    json: o.Json = False,
) -> None:
    """Predict the winner on new instances, with its probability and rule."""
    reading = o.reading(locals())
    deliver(
        lambda: whywins.predict(model, files or [], on=on, features=features, probe=probe, store=store, **reading), json
    )


def compare(
    on: o.On,
    algorithms: o.Algorithms = None,
    independent: Annotated[bool, Option(help="Add the paper's domination success, from a second set of runs.")] = True,
    runs: o.Runs = 15,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    time_limit: o.TimeLimit = None,
    report: o.Report = None,
    figures: o.Figures = None,
    store: o.Store = None,
    json: o.Json = False,
) -> None:
    """Wins, ties and losses, totals, and paired tests."""
    running = o.running(locals())
    deliver(lambda: whywins.compare(algorithms or [], on=on, independent=independent, **running), json, report, figures)


def select(
    on: o.On,
    algorithms: o.Algorithms = None,
    selector: Annotated[
        list[str] | None, Option(help="default, causal, evolved-knn, fixed-knn, per-bin or all. May be repeated.")
    ] = None,
    split: Annotated[str, Option(help="folds, alternate, every-fifth or families.")] = "folds",
    test_on: Annotated[str | None, Option(help="Train on all of --on, and judge on this collection.")] = None,
    indicators: o.Indicators = None,
    runs: o.Runs = 15,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    time_limit: o.TimeLimit = None,
    save: o.Save = None,
    report: o.Report = None,
    figures: o.Figures = None,
    store: o.Store = None,
    json: o.Json = False,
) -> None:
    """Train selectors, and judge them beside the single best and the oracle."""
    options = {"selector": selector or "default", "split": split, "test_on": test_on, "indicators": indicators or ()}
    running = o.running(locals())
    deliver(lambda: whywins.select(algorithms or [], on=on, **options, **running), json, report, figures, save)


def verify(
    model: o.Model,
    pairs: Annotated[int, Option(help="Matched pairs for each claim.")] = 100,
    also: Annotated[str | None, Option(help="Further indicators to test: NAME,NAME.")] = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    report: o.Report = None,
    figures: o.Figures = None,
    store: o.Store = None,
    json: o.Json = False,
) -> None:
    """Test each claim of a model by experiment."""
    deliver(lambda: whywins.verify(model, pairs, o.listed(also), seed, jobs, scheduler, store), json, report, figures)


def components(
    model: o.Model,
    algorithm: Annotated[str | None, Option(help="By default, the model's first algorithm.")] = None,
    trials: o.Trials = 12,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    report: o.Report = None,
    figures: o.Figures = None,
    store: o.Store = None,
    json: o.Json = False,
) -> None:
    """Measure what each component of an algorithm does in each region."""
    deliver(lambda: whywins.components(model, algorithm, trials, jobs, scheduler, store), json, report, figures)


def redesign(
    model: o.Model,
    name: Annotated[str, Option(help="The new algorithm's name in the store.")],
    mode: Annotated[str, Option(help="components, or switch to choose only between the two parents.")] = "components",
    score_on: Annotated[str | None, Option(help="The collection to score on. By default, a held-out half.")] = None,
    trials: o.Trials = 12,
    replace: Annotated[bool, Option("--replace", help="Replace a derived algorithm of the same name.")] = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    report: o.Report = None,
    figures: o.Figures = None,
    store: o.Store = None,
    json: o.Json = False,
) -> None:
    """Derive a new algorithm from a model, and score it on other instances."""
    deliver(
        lambda: whywins.redesign(model, name, mode, score_on, trials, replace, jobs, scheduler, store),
        json,
        report,
        figures,
    )


def study(
    file: Annotated[Path, Argument(help="A TOML file of steps.")],
    out: Annotated[Path | None, Option(help="The folder for the results. By default, out beside the file.")] = None,
    data: Annotated[str | None, Option(help="A folder or mirror of benchmark data.")] = None,
    miniature: Annotated[bool, Option("--miniature", help="Use each step's small settings.")] = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    store: Annotated[Path | None, Option(help="By default WHYWINS_STORE, or study.db among the results.")] = None,
    json: o.Json = False,
) -> None:
    """Run a declared experiment, and write its tables, figures and report."""
    deliver(lambda: whywins.study(file, out, data, miniature, jobs, scheduler, store), json)

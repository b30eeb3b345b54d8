"""Commands that explain, predict, compare and select."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import whywins
from whywins.api.options import Explaining, Judging, Scoring
from whywins.base.errors import InputError, notice
from whywins.base.files import check_writable
from whywins.base.findings import Findings
from whywins.binpacking.formats.options import ReadOptions
from whywins.cli import options as o
from whywins.cli.options import Output, Writing
from whywins.cli.output import announce, deliver


def demo(
    *,
    out: Annotated[Path, Option(help="The folder for the report.")] = Path("whywins-demo"),
    jobs: o.Jobs = None,
    output: Writing,
) -> None:
    """Explain, test and redesign a pair of algorithms on generated instances."""
    deliver(lambda: whywins.demo(out, jobs), output)


def explain(
    *,
    algorithms: o.Algorithms = None,
    on: o.On,
    indicators: o.Indicators = None,
    only: Annotated[str | None, Option(help="Explain by these instance indicators alone: NAME,NAME.")] = None,
    labels: o.Labels = None,
    network: Annotated[
        list[Path] | None, Option("--export", help="Write the network: .bif, .xmlbif, .net, .txt (Tetrad) or .dot.")
    ] = None,
    save: o.Save = None,
    options: Explaining,
    output: Output,
) -> None:
    """Who wins, where and why. With more than two algorithms, it covers the pairs that matter."""
    from whywins.causal.export import network_format

    for path in network or []:
        network_format(path)
        check_writable(path)
    check_writable(save, "causal model")

    def compute() -> Findings:
        model = whywins.explain(
            *o.named(algorithms),
            on=on,
            indicators=indicators or (),
            only=o.listed(only),
            labels=o.labelled(labels),
            **options,
        )
        if not isinstance(model, whywins.Explanation):
            if save or network:
                raise InputError("--save and --export take the model of one pair. Name two algorithms.")
            return model
        if save:
            model.save(save)
        for path in network or []:
            if model.network is None:
                notice(f"{path} is not written, since the model has no graph.")
            else:
                model.export(path)
        return model

    deliver(compute, output)
    announce(save)


def predict(
    *,
    model: o.Model,
    files: Annotated[
        list[Path] | None, Argument(help="Instance files; for a model of imported results, tables of features.")
    ] = None,
    on: Annotated[str | None, Option(help="A collection to predict on, or a part of one such as C:test.")] = None,
    features: Annotated[Path | None, Option(help="A table of features to predict on.")] = None,
    probe: Annotated[bool, Option("--probe", help="Run both algorithms briefly first, and report the cost.")] = False,
    budget: Annotated[float | None, Option(help="For a model made with --by-budget, the budget to predict at.")] = None,
    store: o.Store = None,
    reading: ReadOptions,
    output: Output,
) -> None:
    """Predict the winner on new instances, with its probability and rule."""
    deliver(
        lambda: whywins.predict(
            model, files or [], on=on, features=features, probe=probe, budget=budget, store=store, **reading
        ),
        output,
    )


def compare(
    *,
    algorithms: o.Algorithms = None,
    on: o.On,
    indicators: o.Indicators = None,
    labels: o.Labels = None,
    independent: Annotated[
        bool, Option(help="Also count wins on unrelated seeds, as Pérez et al. do, from a second set of runs.")
    ] = True,
    options: Judging,
    output: Output,
) -> None:
    """Wins, ties and losses, totals, and paired tests: overall, by region and by budget."""
    deliver(
        lambda: whywins.compare(
            *o.named(algorithms),
            on=on,
            indicators=indicators or (),
            labels=o.labelled(labels),
            independent=independent,
            **options,
        ),
        output,
    )


def select(
    *,
    algorithms: o.Algorithms = None,
    on: o.On,
    selector: Annotated[
        list[str] | None, Option(help="default, causal, evolved-knn, fixed-knn, per-bin or all. May be repeated.")
    ] = None,
    split: Annotated[
        str, Option(help="How instances are held out: folds, families, instances, alternate or every-fifth.")
    ] = "folds",
    test_on: Annotated[str | None, Option(help="Train on all of --on, and judge on this collection.")] = None,
    indicators: o.Indicators = None,
    knobs: o.Knobs = True,
    save: o.Save = None,
    options: Scoring,
    output: Output,
) -> None:
    """Train selectors, and judge them beside the single best algorithm and the oracle."""
    check_writable(save, "selector")

    def compute() -> Findings:
        selection = whywins.select(
            *o.named(algorithms),
            on=on,
            selector=selector or "default",
            split=split,
            test_on=test_on,
            indicators=indicators or (),
            knobs=knobs,
            **options,
        )
        if save:
            selection.save(save)
        return selection

    deliver(compute, output)
    announce(save)

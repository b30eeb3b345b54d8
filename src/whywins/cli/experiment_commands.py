"""Commands that experiment."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import whywins
from whywins.api.options import Place, Running, Scoring, Timed
from whywins.cli import options as o
from whywins.cli.options import Output, Writing
from whywins.cli.output import deliver

Trials = Annotated[int, Option(help="The most runs of each setting on each instance.")]


def verify(
    *,
    model: o.Model,
    pairs: Annotated[int, Option(help="Blocks of four fresh instances.")] = 100,
    also: Annotated[str | None, Option(help="Further indicators to give a verdict on: NAME,NAME.")] = None,
    seed: o.Seed = 0,
    timed: Timed,
    place: Place,
    output: Output,
) -> None:
    """Repeat a model's experiment on fresh instances, for every knob and edit."""
    deliver(lambda: whywins.verify(model, pairs, o.listed(also), seed, **timed, **place), output)


def ablate(
    *,
    algorithms: o.Algorithms,
    on: o.On,
    indicators: o.Indicators = None,
    labels: o.Labels = None,
    max_runs: Annotated[
        int | None, Option(help="The most runs of hybrids. By default, as many as 400 instances need.")
    ] = None,
    options: Scoring,
    output: Output,
) -> None:
    """Share out the gap between two settings of one method among their differences."""
    deliver(
        lambda: whywins.ablate(
            *o.named(algorithms),
            on=on,
            indicators=indicators or (),
            labels=o.labelled(labels),
            max_runs=max_runs,
            **options,
        ),
        output,
    )


def components(
    *,
    model: o.Model,
    algorithm: Annotated[str | None, Option(help="The algorithm to vary. By default, the model's first.")] = None,
    trials: Trials = 3,
    timed: Timed,
    place: Place,
    output: Output,
) -> None:
    """Measure what each parameter of an algorithm does in each region."""
    deliver(lambda: whywins.components(model, algorithm, trials, **timed, **place), output)


def redesign(
    *,
    model: o.Model,
    name: Annotated[str, Option(help="The new algorithm's name in the store.")],
    mode: Annotated[
        str, Option(help="components, to tune one parent, or switch, to choose between the two.")
    ] = "components",
    parent: Annotated[str | None, Option(help="The algorithm to redesign. By default, the model's first.")] = None,
    keep: Annotated[str | None, Option(help="Parameters that must not change: NAME,NAME.")] = None,
    free: Annotated[
        str | None, Option(help="Parameters to change that are kept by default, such as start: NAME,NAME.")
    ] = None,
    effort: Annotated[float, Option(help="The most effort allowed, as a multiple of the parent's.")] = 1.0,
    max_runs: Annotated[
        int | None, Option(help="The most runs for the search. By default twice those explained, from 2,000 to 12,000.")
    ] = None,
    guided: Annotated[bool, Option("--guided/--unguided", help="Use what the model found.")] = True,
    capping: Annotated[bool, Option(help="With --measure time, cut off runs that can no longer win.")] = True,
    score_on: Annotated[str | None, Option(help="The collection to score on. By default, held-out groups.")] = None,
    seed: o.Seed = 0,
    trials: Trials = 3,
    replace: Annotated[bool, Option("--replace", help="Replace a derived algorithm of the same name.")] = False,
    timed: Timed,
    place: Place,
    output: Output,
) -> None:
    """Derive a variant of an algorithm from a model, and score it beside its baselines."""
    deliver(
        lambda: whywins.redesign(
            model,
            name,
            mode=mode,
            score_on=score_on,
            trials=trials,
            replace=replace,
            parent=parent,
            keep=o.listed(keep),
            free=o.listed(free),
            max_runs=max_runs,
            effort=effort,
            guided=guided,
            capping=capping,
            seed=seed,
            **timed,
            **place,
        ),
        output,
    )


def separate(
    *,
    algorithms: o.Algorithms,
    on: o.On,
    collection: Annotated[str | None, Option(help="The collection for the instances found.")] = None,
    max_runs: Annotated[int | None, Option(help="The most solver runs in all. By default, 20,000.")] = None,
    winners: Annotated[
        list[str] | None, Option("--winner", help="Look only for this algorithm's wins. May be repeated.")
    ] = None,
    moves: Annotated[
        str | None, Option(help="Some of knobs,edits,mutate. By default, all that the problem has.")
    ] = None,
    axes: Annotated[str | None, Option(help="The two indicators to spread the instances over: NAME,NAME.")] = None,
    start: Annotated[str | None, Option(help="Shrink the instance of this name, with no search.")] = None,
    shrink: Annotated[bool, Option(help="Look for the smallest example of each side's win.")] = True,
    replace: Annotated[bool, Option("--replace", help="Replace what earlier searches put in the collection.")] = False,
    measure: Annotated[
        str | None, Option(help="time, to search by CPU seconds. By default, the problem's objective.")
    ] = None,
    win: Annotated[str, Option(help="quality, or time to search by the count of evaluations.")] = "quality",
    indicators: o.Indicators = None,
    running: Running,
    output: Output,
) -> None:
    """Search for instances on which each algorithm beats the others, and shrink them to the smallest."""
    deliver(
        lambda: whywins.separate(
            *o.named(algorithms),
            on=on,
            collection=collection,
            max_runs=max_runs,
            winners=winners or (),
            moves=o.listed(moves),
            axes=o.listed(axes),
            start=start,
            shrink=shrink,
            replace=replace,
            measure=measure,
            win=win,
            indicators=indicators or (),
            **running,
        ),
        output,
    )


def study(
    *,
    file: Annotated[Path, Argument(help="A TOML file of steps.")],
    out: Annotated[Path | None, Option(help="The folder for the results. By default, out beside the file.")] = None,
    data: Annotated[str | None, Option(help="A folder or mirror of benchmark data.")] = None,
    miniature: Annotated[bool, Option("--miniature", help="Use each step's small settings.")] = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    store: Annotated[Path | None, Option(help="The store. By default WHYWINS_STORE, or study.db in --out.")] = None,
    output: Writing,
) -> None:
    """Run a declared experiment, and write its tables, figures and report."""
    deliver(
        lambda: whywins.study(
            file, out=out, data=data, miniature=miniature, jobs=jobs, scheduler=scheduler, store=store
        ),
        output,
    )

"""The figures that only bin packing has. Importing this module adds them to reports."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from whywins.base.findings import counted
from whywins.binpacking.instance import Instance
from whywins.binpacking.selection.lengths import LengthStudy
from whywins.binpacking.selection.policy import NeighbourPolicy
from whywins.binpacking.size_ranges import range_shares
from whywins.binpacking.solution import Solution
from whywins.binpacking.wording import sizes_by_bin
from whywins.report.commands import python_call
from whywins.report.comparison_pages import policy_blocks
from whywins.report.layout import chapter, plain_chapter
from whywins.report.lettering import printable
from whywins.report.page import Block, Chapter, Record
from whywins.report.separation_pages import algorithm_colour, example_blocks
from whywins.report.style import (
    FAINT,
    FIRST,
    INK,
    PALE_FIRST,
    SECOND,
    add_legend,
    fitted,
    letters,
    new_figure,
    new_panels,
    panel_columns,
    percent_ticks,
    whole_ticks,
)
from whywins.separation.result import Example

_MOST_BINS_DRAWN = 60
_MOST_ITEMS_DRAWN = 3000  # beyond these, a bin is one bar
_METRICS = {"accuracy": "Accuracy", "optimal": "Instances solved optimally", "extra_bins": "Extra bins"}


@chapter.register
def _solution(solution: Solution) -> Chapter:
    return Chapter("A packing", answer={}, lead=Block("Packing", draw=partial(packing, solution)))


@chapter.register
def _lengths(study: LengthStudy) -> Chapter:
    lengths = study.runs["length"].unique().tolist()
    repeats = len(study.runs) // len(lengths)
    caption = f"Each box has the median and quartiles of {repeats} runs of the EA."
    figure = Block("Evolved attributes on the test half", caption, partial(by_length, study))
    call = python_call("evolve", study.provenance, lengths=lengths, repeats=repeats)
    return plain_chapter("Evolved attributes", study, [figure], Record.of(study.provenance, call))


@policy_blocks.register
def _neighbours(policy: NeighbourPolicy, name: str, example: Instance) -> Iterator[Block]:
    caption = "The ranges drawn over one instance. Ticks mark its item sizes."
    yield Block(f"Size ranges of {name}", caption, partial(size_ranges, example, policy.cuts))


@example_blocks.register
def _example(instance: Instance, example: Example) -> Iterator[Block]:
    if all(example.answers[name] is not None for name in (example.winner, example.rival)):
        caption = f"{counted(len(instance), 'item')} in bins of {instance.in_units(instance.capacity):,}."
        yield Block(f"The smallest win of {example.winner}", caption, partial(two_packings, instance, example))


def two_packings(instance: Instance, example: Example) -> Figure:
    """The winner's beside its closest rival's, with the size on each item that has room for it."""
    packings = {name: sizes_by_bin(instance, example.answers[name]) for name in (example.winner, example.rival)}
    rows = min(max(map(len, packings.values())), _MOST_BINS_DRAWN)
    figure, panels = new_panels(len(packings), 0.8 + 0.27 * rows)
    share = 0.85 / panel_columns(len(packings))
    capacity = instance.in_units(instance.capacity)
    for axes, (name, bins) in zip(panels, packings.items(), strict=True):
        edge = algorithm_colour(list(example.values), name)
        face = to_rgba(edge, 0.35)
        for row, sizes in enumerate(bins[:rows]):
            spans = list(zip(np.cumsum(sizes) - sizes, sizes, strict=True))
            axes.broken_barh([(0, capacity)], (row - 0.4, 0.8), facecolor="none", edgecolor=FAINT, linewidth=0.5)
            axes.broken_barh(spans, (row - 0.4, 0.8), facecolor=face, edgecolor=edge, linewidth=0.8)
            for left, size in spans:
                if len(str(size)) <= letters(share) * size / capacity:
                    axes.text(left + size / 2, row, str(size), ha="center", va="center_baseline")
        more = f", the first {rows} shown" if len(bins) > rows else ""
        title = fitted(f"{name}: {counted(len(bins), 'bin')}{more}", share)
        axes.set(xlim=(0, capacity), ylim=(rows - 0.5, -0.5), xticks=[0, capacity], yticks=[], title=title)
        axes.set_xlabel("Load")
    return figure


def size_ranges(instance: Instance, cuts: Sequence[float]) -> Figure:
    figure = new_figure(2.9)
    edges = np.array([0, *cuts, 1])
    axes = figure.subplots()
    axes.bar(
        edges[:-1],
        range_shares(instance, cuts),
        np.diff(edges),
        align="edge",
        color=PALE_FIRST,
        edgecolor=FIRST,
        linewidth=0.6,
    )
    axes.vlines(cuts, 0, 1, transform=axes.get_xaxis_transform(), color=FAINT, linewidth=0.6, zorder=0)
    sizes = np.unique((instance.sizes / instance.reduced_capacity).round(3))
    axes.plot(sizes, np.zeros(len(sizes)), "|", color=INK, markersize=9, clip_on=False)
    axes.set(
        xlim=(0, 1),
        xlabel="Item size, as a share of the capacity",
        ylabel="Items in the range",
        title=fitted(instance.name, 0.8),
    )
    percent_ticks(axes.xaxis)
    percent_ticks(axes.yaxis)
    return figure


def by_length(study: LengthStudy) -> Figure:
    figure, panels = new_panels(len(study.fixed), 2.2)
    groups = dict(list(study.runs.groupby("length")))
    for axes, (metric, fixed) in zip(panels, study.fixed.items(), strict=True):
        samples = [runs[metric] for runs in groups.values()]
        axes.boxplot(samples, tick_labels=list(map(str, groups)), medianprops={"color": FIRST})
        axes.axhline(fixed, color=SECOND, linestyle="--", label="Fixed attributes")
        axes.set(xlabel="Chromosome length (most cuts)", ylabel=_METRICS[metric])
        set_ticks = percent_ticks if metric == "accuracy" else whole_ticks
        set_ticks(axes.yaxis)
    add_legend(figure, panels)
    return figure


def packing(solution: Solution) -> Figure:
    """A bar for each bin, with labels on the items that have room for them."""
    instance = solution.instance
    items = solution.packing[:_MOST_BINS_DRAWN]
    figure = new_figure(1.2 + 0.24 * len(items))
    axes = figure.subplots()
    crowded = sum(map(len, items)) > _MOST_ITEMS_DRAWN
    for row, (content, labels) in enumerate(zip(items, solution.labels, strict=False)):
        widths = instance.weights[content] / instance.scale
        widths = widths.sum(keepdims=True) if crowded else widths
        lefts = np.cumsum(widths) - widths
        axes.broken_barh(
            list(zip(lefts, widths, strict=True)), (row - 0.4, 0.8), facecolor="#b9d9ee", edgecolor=FIRST, linewidth=0.5
        )
        for left, width, label in zip(lefts, widths, labels, strict=False):
            if not crowded and len(label) <= letters(0.95) * width * instance.scale / instance.capacity:
                axes.text(left + width / 2, row, printable(label), ha="center", va="center_baseline", size="small")
    more = f", the first {len(items)} shown" if len(items) < solution.bins else ""
    name = f"{instance.name}: " if instance.name else ""
    title = fitted(f"{name}{counted(solution.bins, 'bin')}{more} (algorithm {solution.algorithm})", 0.8)
    axes.set(
        xlim=(0, instance.in_units(instance.capacity)),
        ylim=(max(len(items), 1) - 0.5, -0.5),
        xlabel="Load",
        ylabel="Bin",
        title=title,
    )
    whole_ticks(axes.yaxis)
    axes.spines["right"].set_visible(True)
    return figure

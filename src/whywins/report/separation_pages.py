"""The chapter of a search for separating instances, with its map."""

from collections.abc import Iterator, Sequence
from functools import partial, singledispatch

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from whywins.base.findings import TRUST
from whywins.problem.instance import ProblemInstance
from whywins.report import commands
from whywins.report.gap_text import amount_text
from whywins.report.lettering import sentence_case
from whywins.report.page import Block, Chapter, Record, Section, folded, taken
from whywins.report.separation_text import BEYOND, FOUND, LACKS, SIDES, SMALLEST
from whywins.report.style import INK, PALETTE, add_legend, fitted, keep_apart, log_ticks, new_panels, panel_columns
from whywins.separation.result import Example, Separation, Side

_COLOURS = PALETTE[:-2]  # without the greys, which are the benchmark's
_MOST_PANELS = 9
_LEAST_AREA = 4  # of a marker, in square points
_MOST_AREA = 60


def separation_chapter(separation: Separation) -> Chapter:
    account = separation.account()
    tables = separation.tables()
    maps = []
    if separation.found and separation.axes and not separation.request.start:
        caption = (
            "A panel for each winner, with a cross for each instance of the benchmark. The larger a coloured "
            "point, the larger the lead there. A ring marks the best."
        )
        maps.append(Block("Map of the instances", caption, partial(instance_map, separation)))
    drawn = [block for example in separation.smallest for block in example_blocks(example.instance, example)]
    return Chapter.of(
        title="Instances that tell the algorithms apart",
        answer=account.answer,
        sections=[
            Section("Who wins where", (), [*maps, *taken(tables, SIDES), *folded(taken(tables, FOUND))]),
            Section(SMALLEST, account.details[SMALLEST], drawn),
            Section(LACKS, account.details[LACKS], taken(tables, BEYOND)),
            Section(TRUST, account.details[TRUST]),
        ],
        names=separation.names,
        record=Record.of(separation.provenance, commands.for_separation(separation)),
    )


@singledispatch
def example_blocks(instance: ProblemInstance, example: Example) -> Iterator[Block]:
    """A problem may have a way to draw the answers."""
    yield from ()


def algorithm_colour(algorithms: Sequence[str], name: str) -> str:
    return _COLOURS[algorithms.index(name) % len(_COLOURS)]


def instance_map(separation: Separation) -> Figure:
    sides = [side for side in separation.sides if side.count][:_MOST_PANELS]
    figure, panels = new_panels(len(sides), 3.2)
    width = 0.85 / panel_columns(len(sides))
    labels = [sentence_case(separation.names.of(axis.name)) for axis in separation.axes]
    for panel, side in zip(panels, sides, strict=True):
        if panel is not panels[0]:
            panel.sharex(panels[0])
            panel.sharey(panels[0])
        _draw_side(panel, separation, side)
        lead = f"{amount_text(side.best_gap or 0.0, separation.scale)} in {separation.scale.measure}"
        panel.set_title(fitted(f"{side.winner}: best lead {lead}", width))
        panel.set_xlabel(fitted(labels[0], width))
        panel.set_ylabel(fitted(labels[1] if len(labels) > 1 else "Lead", 0.33))
    for panel in panels:
        for axis, drawn, set_scale in zip(
            separation.axes, (panel.xaxis, panel.yaxis), (panel.set_xscale, panel.set_yscale), strict=False
        ):
            if axis.is_log:
                set_scale("log")
                log_ticks(drawn)
            else:
                keep_apart(drawn)
    add_legend(figure, panels)
    return figure


def _draw_side(panel: Axes, separation: Separation, side: Side) -> None:
    """With one axis, the lead goes upwards, and the benchmark lies along the foot."""
    found = [one for one in separation.found if one.winner == side.winner]
    gaps = np.array([one.gap for one in found])
    across, up, *_ = np.column_stack([[one.point for one in found], gaps]).T
    benchmark = separation.benchmark.to_numpy()
    known_across, known_up, *_ = np.column_stack([benchmark, np.zeros(len(benchmark))]).T
    colour = algorithm_colour(separation.algorithms, side.winner)
    areas = _LEAST_AREA + (_MOST_AREA - _LEAST_AREA) * gaps / gaps.max()
    panel.scatter(across, up, areas, colour, alpha=0.75, linewidths=0)
    panel.scatter(known_across, known_up, 16, INK, alpha=0.6, marker="+", linewidths=0.7, label="The benchmark")
    panel.scatter(across[:1], up[:1], 2 * _MOST_AREA, "none", edgecolors=INK, label="The best found")

"""The figure of a model's sample trajectories."""

from matplotlib.figure import Figure

from whywins.causal.model import CausalModel
from whywins.report import style
from whywins.report.lettering import line_count, sentence_case, wrapped
from whywins.report.ticks import log_ticks

_LABEL_LETTERS = 24  # as many as fit beside a panel


def trajectories(model: CausalModel) -> Figure:
    instances = {sample.winner: sample.instance for sample in model.trajectories}
    share = 0.8 / style.panel_columns(len(instances))
    titles = [style.fitted(f"{winner} wins on {instance}", share) for winner, instance in instances.items()]
    figure, panels = style.new_panels(len(titles), 2.1 + style.text_height(max(map(line_count, titles))))
    for axes, winner, title in zip(panels, instances, titles, strict=True):
        samples = [sample for sample in model.trajectories if sample.winner == winner]
        for sample in samples:
            is_second = sample.algorithm == model.b
            axes.plot(
                sample.steps,
                sample.fitness,
                linestyle="--" if is_second else "-",
                color=style.SIDE_COLOURS[is_second],
                linewidth=1.1,
                marker="o" if len(sample.steps) == 1 else "",  # a line through one point would not show
                label=style.legend_label(sample.algorithm),
            )
        quantity = sentence_case(samples[0].label)
        axes.set(title=title, xscale="log", xlabel="Solutions accepted", ylabel=wrapped(quantity, _LABEL_LETTERS))
        log_ticks(axes.xaxis)
    style.add_legend(figure, panels)
    return figure

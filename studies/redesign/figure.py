"""Draw quality against runs spent from results.csv, and print the means."""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

HERE = Path(__file__).parent
STYLES = {
    "redesign": ("whywins", "#0072B2", "o"),
    "halved": ("whywins, allowed 6,000 runs", "#000000", "*"),
    "unguided": ("whywins without the model", "#56B4E9", "D"),
    "optuna": ("Optuna, WilcoxonPruner", "#D55E00", "s"),
    "irace": ("irace", "#009E73", "^"),
}
PARENTS = {"ta-multi": 301, "ts-multi": 414}  # their own extra bins on the test half

results = pd.read_csv(HERE / "results.csv")
figure, panels = plt.subplots(1, 2, figsize=(9, 4.3), layout="constrained")
for axes, (parent, own) in zip(panels, PARENTS.items(), strict=True):
    axes.axhline(own, color="grey", linestyle=":", label="the parent")
    for method, (label, colour, marker) in STYLES.items():
        rows = results[(results["parent"] == parent) & (results["method"] == method)]
        if len(rows):
            means = rows.groupby("runs")["extra_bins"].mean()
            axes.plot(means, color=colour, marker=marker, linestyle="-" if len(means) > 1 else "", label=label)
            axes.scatter(rows["runs"], rows["extra_bins"], s=10, color=colour, alpha=0.5, linewidths=0)
    axes.set(title=parent, xlabel="Runs spent", ylabel="Extra bins on 685 test instances")
    axes.set_xticks(results["runs"].unique())
    axes.spines[["top", "right"]].set_visible(False)
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
figure.savefig(HERE / "quality.png", dpi=110)
print(results.groupby(["parent", "method", "runs"])[["extra_bins", "effort"]].agg(["mean", "max", "count"]).round(2))

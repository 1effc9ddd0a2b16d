"""Draws the README's plot of F1 against speed."""

from dataclasses import dataclass
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure


@dataclass
class Point:
    name: str
    words_a_second: float
    f1: float
    is_ours: bool


def draw(panels: dict[str, list[Point]], path: Path) -> None:
    """`panels` has the systems' points on each corpus, by its title."""
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "jerga", "font.family": "sans-serif"})
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    all_axes = figure.subplots(1, len(panels), sharey=True, subplot_kw={"xscale": "log"})
    for axes, (title, points) in zip(all_axes, panels.items(), strict=True):
        for point in points:
            colour, marker = ("#0b6fa4", "o") if point.is_ours else ("#b4500f", "s")
            place = (point.words_a_second, point.f1)
            axes.scatter(*place, color=colour, marker=marker, s=50)
            name = f"jerga {point.name}" if point.is_ours else point.name.split("/")[-1]
            offset, side = ((-6, -10), "right") if point.is_ours else ((0, 7), "center")
            axes.annotate(name, place, offset, textcoords="offset points", ha=side, color=colour, fontsize=9)
        axes.margins(x=0.22)
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.set(xlabel="words a second, on one core", ylim=(0, 90))
        axes.set_title(title, loc="left")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    all_axes[0].set_ylabel("F1 on PER, LOC and ORG")
    figure.savefig(path, metadata={"Date": None, "Creator": None})

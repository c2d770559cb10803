"""An evaluation's figures as one HTML page, with its plots inline."""

import io

import jinja2
import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cristae.training.scores import Scores

_BLUE = "#2a6fb0"


def render_report(metrics: Scores) -> str:
    plots = []
    for key, draw in (
        ("confusion_matrix", _confusion),
        ("per_class", _mcc),
        ("by_identity", _identity),
        ("reliability", _reliability),
    ):
        if key in metrics:
            figure = Figure(figsize=(4.6, 3.6))
            figure.subplots_adjust(left=0.2, bottom=0.22, right=0.97, top=0.9)
            draw(figure.subplots(), metrics)
            with matplotlib.rc_context({"svg.fonttype": "none"}):
                figure.savefig(svg := io.StringIO(), format="svg", metadata={"Date": None})
            plots.append(Markup("<svg" + svg.getvalue().partition("<svg")[2]))
    pages = jinja2.Environment(loader=jinja2.PackageLoader("cristae.training"), autoescape=True)
    return pages.get_template("evaluation.html").render(m=metrics, plots=plots)


def _short(labels: list[str]) -> list[str]:
    return [
        label.replace("intermembrane_space", "IMS").removesuffix("_membrane") for label in labels
    ]


def _confusion(axes: Axes, metrics: Scores) -> None:
    matrix, names = np.array(metrics["confusion_matrix"]), _short(metrics["classes"])
    shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(matrix):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column + 0.5, row + 0.5, str(count), ha="center", va="center", color=colour)
    axes.set_xticks(np.arange(len(names)) + 0.5, names)
    axes.set_yticks(np.arange(len(names)) + 0.5, names)
    axes.invert_yaxis()
    axes.set(title="Confusion matrix", xlabel="Called", ylabel="True")


def _mcc(axes: Axes, metrics: Scores) -> None:
    classes = metrics["per_class"]
    names = _short(list(classes))
    axes.bar(names, [scores["mcc"] for scores in classes.values()], color=_BLUE)
    low, high = np.transpose([scores["mcc_interval"] for scores in classes.values()])
    axes.vlines(names, low, high, "black")
    axes.set(title="MCC, with 95% intervals", ylim=(min(0, axes.get_ylim()[0]), 1))


def _identity(axes: Axes, metrics: Scores) -> None:
    bins = metrics["by_identity"]
    bars = axes.bar(list(bins), [found["accuracy"] for found in bins.values()], color=_BLUE)
    axes.bar_label(bars, [f"n = {found['n']}" for found in bins.values()], fontsize=8)
    axes.tick_params("x", labelrotation=25, labelsize=8)
    axes.set(title="By identity to the nearest training protein", ylabel="Accuracy", ylim=(0, 1.08))


def _reliability(axes: Axes, metrics: Scores) -> None:
    share, stated, right = np.transpose(metrics["reliability"])
    axes.plot([0, 1], [0, 1], color="grey", linewidth=1)
    axes.scatter(stated, right, 15 + 400 * share, color=_BLUE)
    axes.set(
        title="Calibration",
        xlabel="Probability of the call (area: proteins)",
        ylabel="Share correct",
    )

"""One self-contained HTML page: an overview of all proteins, and details of some."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import jinja2

from cristae import __version__
from cristae.explain.explanation import Explanation
from cristae.io.writers import safe_cell
from cristae.protein import COLUMNS, NOT_MITOCHONDRIAL, SKIPPED, Compartment, Prediction

NAMES = {
    Compartment.OUTER_MEMBRANE: "Outer membrane",
    Compartment.INTERMEMBRANE_SPACE: "Intermembrane space",
    Compartment.INNER_MEMBRANE: "Inner membrane",
    Compartment.MATRIX: "Matrix",
    NOT_MITOCHONDRIAL: "Not mitochondrial",
    SKIPPED: "Skipped",
}


def _ticks(length: int) -> list[int]:
    """About eight round positions along a protein."""
    step = next(
        s * 10**power for power in range(7) for s in (1, 2, 5) if s * 10**power >= length / 9
    )
    return list(dict.fromkeys([1, *range(step, length + 1, step)]))


def _on_wheel(index: int) -> tuple[float, float]:
    angle = math.radians(100 * index)  # an α-helix turns by 100° a residue
    return round(88 * math.sin(angle), 1), round(-88 * math.cos(angle), 1)


PAGES = jinja2.Environment(
    loader=jinja2.PackageLoader("cristae.web"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
PAGES.globals.update(names=NAMES, version=__version__, ticks=_ticks, on_wheel=_on_wheel)


def render_report(
    predictions: Sequence[Prediction], explained: Mapping[int, Explanation], model: str
) -> str:
    """`explained` is keyed by position in `predictions`."""
    table = {
        "columns": COLUMNS,
        "rows": [
            [safe_cell(value) for value in prediction.row().values()] for prediction in predictions
        ],
        "detailed": list(explained),
        "names": NAMES,
    }
    return PAGES.get_template("report.html").render(
        counts=Counter(prediction.prediction for prediction in predictions),
        total=len(predictions),
        table=table,
        explained=explained,
        model=model,
    )

"""Proteins, the places they can sit, and what is predicted of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Compartment(StrEnum):
    """The four compartments of a mitochondrion, from the outside in."""

    OUTER_MEMBRANE = "outer_membrane"
    INTERMEMBRANE_SPACE = "intermembrane_space"
    INNER_MEMBRANE = "inner_membrane"
    MATRIX = "matrix"


NOT_MITOCHONDRIAL = "not_mitochondrial"
SKIPPED = "skipped"

# Training labels for mitochondrial proteins whose compartment is unknown, or known only in part.
MITOCHONDRIAL = "mitochondrial"
EITHER_MEMBRANE = "mitochondrial_membrane"


@dataclass(frozen=True, slots=True)
class Protein:
    """One input record. `skipped` holds the reason where it cannot be predicted."""

    id: str
    sequence: str
    description: str = ""
    notes: tuple[str, ...] = ()
    skipped: str = ""


@dataclass(frozen=True, slots=True)
class LabelledProtein:
    """A protein with every location that its source gives it, usually one."""

    id: str
    sequence: str
    labels: frozenset[str]


@dataclass(frozen=True, slots=True)
class Prediction:
    """What a model says of one protein. `probabilities` hold given that it is mitochondrial."""

    protein: Protein
    prediction: str
    p_mitochondrial: float | None = None
    probabilities: Mapping[Compartment, float] = field(default_factory=dict)
    plausible: tuple[Compartment, ...] = ()
    p_presequence: float | None = None
    cleavage_site: int | None = None
    notes: tuple[str, ...] = ()

    def row(self) -> dict[str, str | int | float | None]:
        """The values of `COLUMNS`, with None for what was not computed."""
        return {
            "id": self.protein.id,
            "length": len(self.protein.sequence),
            "prediction": str(self.prediction),
            "p_mitochondrial": self.p_mitochondrial,
            **{f"p_{place}": self.probabilities.get(place) for place in Compartment},
            "plausible": ";".join(self.plausible),
            "p_presequence": self.p_presequence,
            "cleavage_site": self.cleavage_site,
            "notes": "; ".join(self.notes),
        }


COLUMNS = tuple(Prediction(Protein("", ""), SKIPPED).row())

# Common protein tags, without an initial Met. GFP is the enhanced variant, EGFP.
TAGS = {
    "FLAG": "DYKDDDDK",
    "3xFLAG": "DYKDHDGDYKDHDIDYKDDDDK",
    "HA": "YPYDVPDYA",
    "His": "HHHHHH",
    "Myc": "EQKLISEEDL",
    "V5": "GKPIPNPLLGLDST",
    "GFP": (
        "VSKGEELFTGVVPILVELDGDVNGHKFSVSGEGEGDATYGKLTLKFICTTGKLPVPWPTLVTTLTYGVQCFSRYPDHMKQHDFFKSAMPE"
        "GYVQERTIFFKDDGNYKTRAEVKFEGDTLVNRIELKGIDFKEDGNILGHKLEYNYNSHNVYIMADKQKNGIKVNFKIRHNIEDGSVQLAD"
        "HYQQNTPIGDGPVLLPDNHYLSTQSALSKDPNEKRDHMVLLEFVTAAGITLGMDELYK"
    ),
}

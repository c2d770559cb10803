"""The words that people and UniProt use for locations, as labels."""

import re
from collections.abc import Iterable

from cristae.errors import CristaeError
from cristae.io.tables import column_key
from cristae.protein import EITHER_MEMBRANE, MITOCHONDRIAL, NOT_MITOCHONDRIAL, Compartment

GO_TERMS: dict[str, str] = {
    Compartment.OUTER_MEMBRANE: "GO:0005741",
    Compartment.INTERMEMBRANE_SPACE: "GO:0005758",
    Compartment.INNER_MEMBRANE: "GO:0005743",
    Compartment.MATRIX: "GO:0005759",
    EITHER_MEMBRANE: "GO:0031966",
    MITOCHONDRIAL: "GO:0005739",
}

_WITHIN_MITOCHONDRIA: dict[str, tuple[str, ...]] = {
    Compartment.OUTER_MEMBRANE: ("outer membrane", "outer", "OM", "OMM", "MOM"),
    Compartment.INTERMEMBRANE_SPACE: ("intermembrane space", "intermembrane", "IMS"),
    Compartment.INNER_MEMBRANE: ("inner membrane", "inner", "IM", "IMM", "MIM"),
    Compartment.MATRIX: ("matrix",),
}
_OTHER_NAMES: dict[str, tuple[str, ...]] = {
    Compartment.OUTER_MEMBRANE: ("outer mitochondrial membrane",),
    Compartment.INNER_MEMBRANE: ("inner mitochondrial membrane",),
    EITHER_MEMBRANE: ("mitochondrial membrane", "mitochondrion membrane"),
    MITOCHONDRIAL: ("mitochondrial", "mitochondrion", "mitochondria", "mito"),
    NOT_MITOCHONDRIAL: (
        *("not mitochondrial", "non-mitochondrial", "not mito", "non-mito"),
        *("cytoplasm", "cytosol", "nucleus", "secreted", "extracellular", "cell membrane"),
        *("plasma membrane", "endoplasmic reticulum", "Golgi apparatus", "lysosome", "vacuole"),
        *("peroxisome", "plastid", "chloroplast"),
    ),
}
_SYNONYMS = {
    **{
        column_key(prefix + name): str(label)
        for label, names in _WITHIN_MITOCHONDRIA.items()
        for name in names
        for prefix in ("", "mitochondrial", "mitochondrion")
    },
    **{column_key(name): str(label) for label, names in _OTHER_NAMES.items() for name in names},
    **{column_key(term): str(label) for label, term in GO_TERMS.items()},
}
_NO_VALUE = {"", "na", "nan", "none", "null", "unknown"}
_MEMBRANES = {Compartment.OUTER_MEMBRANE, Compartment.INNER_MEMBRANE}
_EXPERIMENTAL = "ECO:0000269"


def known_label(text: str) -> str | None:
    """The label that `text` is a listed synonym of. Case, spaces and punctuation do not count."""
    return _SYNONYMS.get(column_key(text))


def is_missing(text: str) -> bool:
    """Whether a label's cell is blank, or says so as R and spreadsheets do."""
    return column_key(text) in _NO_VALUE


def parse_label(text: str) -> str:
    """The label that `text` names.

    >>> parse_label("Inner_Membrane"), parse_label("IMS"), parse_label("GO:0005759")
    ('inner_membrane', 'intermembrane_space', 'matrix')
    """
    if label := known_label(text):
        return label
    if column_key(text) == "inter":
        raise CristaeError(
            f"the label {text!r} is ambiguous. Write intermembrane_space or inner_membrane."
        )
    raise CristaeError(
        f"{text[:60]!r} is not a known label. Write {', '.join(Compartment)}, "
        f"{MITOCHONDRIAL} or {NOT_MITOCHONDRIAL}."
    )


def parse_labels(text: str) -> frozenset[str]:
    """The labels in a cell, which may list several or none."""
    if is_missing(text):
        return frozenset()
    parts = re.split(r"[;,|/+&]| and ", text)
    labels = {parse_label(part.strip()) for part in parts if part.strip()}
    # "Matrix; Cytosol" is a mitochondrial protein that is found elsewhere too.
    return most_specific(labels - {NOT_MITOCHONDRIAL} or labels)


def most_specific(labels: Iterable[str]) -> frozenset[str]:
    """Drop the labels that others imply: a matrix protein is mitochondrial, with no conflict."""
    kept = set(labels)
    if kept & _MEMBRANES:
        kept.discard(EITHER_MEMBRANE)
    if kept - {MITOCHONDRIAL, NOT_MITOCHONDRIAL}:
        kept.discard(MITOCHONDRIAL)
    return frozenset(kept)


def uniprot_labels(comment: str, *, any_evidence: bool = False) -> frozenset[str]:
    """The labels in UniProt's "Subcellular location [CC]".

    Each statement reads "location {evidence}; topology; orientation." Only the location counts,
    so the "Matrix side" of the inner membrane is the inner membrane.
    """
    # Evidence may hold full stops ("Ref.5"), so it is reduced to a mark before splitting.
    comment = re.sub(r"\{[^{}]*\}", lambda tags: "\0" * (_EXPERIMENTAL in tags[0]), comment)
    labels, doubtful = set(), False
    for block in comment.split("SUBCELLULAR LOCATION:"):
        statements = block.partition("Note=")[0]
        if ":" in statements:  # "[Isoform 2]:", or a chain's name: not the sequence at hand
            continue
        for statement in statements.split("."):
            location = statement.partition(";")[0].strip()
            supported = any_evidence or "\0" in location
            label = known_label(location.partition(",")[0])
            if "mitochondri" not in location.lower():
                if location and supported:
                    labels.add(NOT_MITOCHONDRIAL)
            elif supported and location.lower().startswith("mitochondri"):
                labels.add(label or MITOCHONDRIAL)
            else:
                doubtful = True
    # A protein that may be mitochondrial, by similarity or in a host, is no safe negative.
    if doubtful or len(labels) > 1:
        labels.discard(NOT_MITOCHONDRIAL)
    return most_specific(labels)

"""Variants in HGVS protein notation, and tagged constructs."""

import re
from collections.abc import Sequence
from dataclasses import replace

from Bio.Data.IUPACData import protein_letters_3to1_extended

from cristae.errors import CristaeError
from cristae.io.accessions import accession
from cristae.io.sequences import clean_protein
from cristae.protein import TAGS, Protein

_LETTERS = protein_letters_3to1_extended | {"Xaa": "X", "Ter": "*"}
_RESIDUE = f"(?:{'|'.join(_LETTERS)}|[A-Z*])"
_CHANGE = re.compile(
    rf"(?P<first>{_RESIDUE})(?P<start>\d{{1,9}})(?:_(?P<last>{_RESIDUE})(?P<end>\d{{1,9}}))?"
    rf"(?P<kind>delins|del|ins|dup|=|\?|)(?P<new>{_RESIDUE}*)"
)
_FORMS = "Write it as p.Arg10Pro, p.Arg10del, p.Leu2_Met46del or p.Met1? (start at the next Met)."


def _one_letter(residues: str) -> str:
    return "".join(_LETTERS.get(name, name) for name in re.findall(_RESIDUE, residues))


def apply_variant(sequence: str, variant: str) -> str:
    """The changed sequence, once the reference residues have been checked."""
    change = _CHANGE.fullmatch(variant.strip().removeprefix("p.").strip("()"))
    if not change:
        raise CristaeError(f"{variant}: not a change that cristae can apply. {_FORMS}")
    start, end = int(change["start"]), int(change["end"] or change["start"])
    for name, position in ((change["first"], start), (change["last"] or change["first"], end)):
        if not 1 <= position <= len(sequence):
            raise CristaeError(f"{variant}: the protein has {len(sequence)} residues.")
        if sequence[position - 1] != _one_letter(name):
            raise CristaeError(
                f"{variant}: residue {position} is {sequence[position - 1]}, not "
                f"{_one_letter(name)}. Check the isoform, and count from the precursor's first Met."
            )
    old, new = sequence[start - 1 : end], _one_letter(change["new"])
    match change["kind"]:
        case "?" if start == end == 1 and not new:
            if "M" not in sequence[1:]:
                raise CristaeError(f"{variant}: the protein has no later Met to start from.")
            return sequence[sequence.index("M", 1) :]
        case "" if len(old) == len(new) == 1:
            pass
        case "delins" if old and new:
            pass
        case "ins" if len(old) == 2 and new:
            new = old[0] + new + old[1]
        case "del" | "=" | "dup" as kind if old and not new:
            new = old * ("del", "=", "dup").index(kind)
        case _:
            raise CristaeError(f"{variant}: not a change that cristae can apply. {_FORMS}")
    return (sequence[: start - 1] + new + sequence[end:]).partition("*")[0]


def apply_tag(sequence: str, tag: str) -> str:
    """`tag` is N: or C:, then a tag's name or its residues. An N-terminal tag follows the Met."""
    end, _, name = tag.strip().partition(":")
    residues = {known.upper(): text for known, text in TAGS.items()}.get(name.upper())
    # A short word is more likely the name of a tag that we lack than a peptide.
    if residues is None and re.fullmatch("[ACDEFGHIKLMNPQRSTVWY]{6,}", name):
        residues = name
    if end.upper() not in ("N", "C") or residues is None:
        raise CristaeError(
            f"{tag}: write a tag as N:FLAG or C:GFP, with one of {', '.join(TAGS)}, or with six or "
            "more residues in capitals."
        )
    if end.upper() == "C":
        return sequence + residues
    return "M" + residues.removeprefix("M") + sequence.removeprefix("M")


def constructs(
    proteins: Sequence[Protein], variants: Sequence[str], tags: Sequence[str]
) -> dict[int, list[Protein]]:
    """The changed proteins, by the index of their wild type. `ID:` before a change chooses it."""
    made: dict[int, list[Protein]] = {}
    for changes, apply, colons in ((variants, apply_variant, 1), (tags, apply_tag, 2)):
        for text in changes:
            id, *rest = text.rsplit(":", colons)
            id, change = (id, ":".join(rest)) if len(rest) == colons else ("", text)
            rows = find_proteins(proteins, id) if id else range(len(proteins))
            if len(rows) != 1:
                raise CristaeError(
                    f"{text}: {len(rows)} proteins could be meant. Put one's id first, as in "
                    f"{proteins[rows[0]].id}:{change}, and make sure that no other has that id."
                )
            wild = proteins[rows[0]]
            if wild.skipped:
                raise CristaeError(f"{text}: {wild.id} cannot be predicted: {wild.skipped}.")
            changed = clean_protein(f"{wild.id} {change}", apply(wild.sequence, change))
            made.setdefault(rows[0], []).append(
                replace(changed, description=f"{change} of {wild.id}")
            )
    return made


def find_proteins(proteins: Sequence[Protein], id: str) -> list[int]:
    rows = [
        row for row, protein in enumerate(proteins) if id in (protein.id, accession(protein.id))
    ]
    if not rows:
        raise CristaeError(f"No protein in the input has the id {id}.")
    return rows

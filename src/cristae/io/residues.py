"""Decide whether a record's text is a protein, and what to say of it."""

import re

from cristae.protein import Protein

MIN_LENGTH = 10
MAX_LENGTH = 100_000

_LAYOUT = re.compile(r"[\s0-9\u00ad\u200b-\u200d\u2060\ufeff\x1a]+")
_NOT_A_LETTER = re.compile(r"[^A-Za-z]")
_THREE_LETTER_CODES = re.compile(
    r"(?:ALA|ARG|ASN|ASP|CYS|GLN|GLU|GLY|HIS|ILE|LEU|LYS|MET|PHE|PRO|SER|THR|TRP|TYR|VAL"
    r"|SEC|PYL|ASX|GLX|XLE|XAA|UNK|TER|END|STOP){3,}+"
)
_NUCLEOTIDE_CODES = re.compile(r"[ACGTUNRYKMSWBDHVX]+")
_FRAGMENT = re.compile(
    r"(?<![a-z])fragments?(?![a-z])"  # UniProt
    r"|5(?:['′’]|[ _-]?prime)[ _-]?partial|type:internal"  # TransDecoder
    r"|, partial\b"  # NCBI
    r"|# 1 # \S*partial=1|# -1 # \S*partial=.1"  # Prodigal flags the contig's ends, not the gene's
)


def strip_layout(text: str) -> str:
    """Remove white space, invisible characters and position numbers."""
    return text if text.isascii() and text.isalpha() else _LAYOUT.sub("", text)


def clean_protein(
    id: str, raw_sequence: str, description: str = "", *, aligned: bool = False
) -> Protein:
    """A protein of upper-case letters, with notes or the reason to skip it.

    `aligned` says that the record is a row of an alignment, where "." is a gap and not a stop.
    """
    text = strip_layout(raw_sequence)
    ungapped = text.replace("-", "").replace(".", "") if aligned else text.replace("-", "")
    residues = ungapped.rstrip("*.")
    sequence = _NOT_A_LETTER.sub("", residues).upper()
    if sequence == "SEQUENCEUNAVAILABLE":
        return Protein(id, "", description, skipped="the export says 'Sequence unavailable'")
    if reason := _reason_to_skip(residues, sequence):
        return Protein(id, sequence, description, skipped=reason)

    notes = []
    if gaps := len(text) - len(ungapped):
        notes.append(f"alignment gaps removed ({gaps})")
    if (unknown := _unknown_share(sequence)) > 0.1:
        notes.append(f"{unknown:.0%} of the residues are unknown")
    if _FRAGMENT.search(f"{id} {description}".lower()):
        notes.append("marked as a fragment: the targeting signal may be missing")
    elif sequence[0] != "M":
        notes.append("no initial Met: the targeting signal may be missing")
    return Protein(id, sequence, description, tuple(notes))


def is_three_letter_code(letters: str) -> bool:
    """Whether upper-case letters spell residues as MET, ALA and so on."""
    return _THREE_LETTER_CODES.fullmatch(letters) is not None


def _reason_to_skip(residues: str, sequence: str) -> str:
    if not residues:
        return "empty record: no residues"
    if is_three_letter_code(sequence):
        return "three-letter codes: convert them to one-letter codes"
    if _is_nucleic_acid(sequence):
        return "DNA or RNA: translate it first"
    if len(residues) != len(sequence) and (sign := _NOT_A_LETTER.search(residues)):
        if sign[0] in "*.":
            return f"internal stop ({sign[0]}) at position {sign.end()}: check the gene model"
        return f"{sign[0]!r} at position {sign.end()} is not a residue"
    if len(sequence) < MIN_LENGTH:
        return f"too short: under {MIN_LENGTH} residues"
    if len(sequence) > MAX_LENGTH:
        return f"too long: over {MAX_LENGTH:,} residues"
    if (unknown := _unknown_share(sequence)) > 0.5:
        return f"{unknown:.0%} of the residues are unknown"
    return ""


def _is_nucleic_acid(sequence: str) -> bool:
    """Every nucleotide code is also a residue, and silks and antifreezes are rich in A, G and T."""
    if sequence.startswith("M") or not _NUCLEOTIDE_CODES.fullmatch(sequence):
        return False
    bases = sum(map(sequence.count, "ACGTUN"))
    if bases == len(sequence):
        return True
    # Ambiguity codes are believed only beside all four bases; X masks repeats.
    all_four = {*"ACGT"} <= set(sequence.replace("U", "T"))
    return all_four and bases >= 0.85 * (len(sequence) - sequence.count("X"))


def _unknown_share(sequence: str) -> float:
    return sum(map(sequence.count, "XBZJ")) / len(sequence)

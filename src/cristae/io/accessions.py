"""The part of an id by which two files can be joined."""

import re

_UNIPROT = re.compile(
    r"(?:UniProt(?:KB)?:)?"
    r"((?:[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2})(?:-\d+)?)(?:\.\d+)?",
    re.IGNORECASE,
)
_VERSIONED = re.compile(r"([ANWXY]P_\d+|ENS[A-Z]*P\d+|[A-Z]{3}\d{5,7})\.\d+")
_DATABASES = {"sp", "tr", "ref", "gb", "emb", "dbj"}


def accession(id: str) -> str:
    """The accession in an id, with its isoform number and no version; else the id itself.

    >>> accession("sp|P08574-2|CY1_HUMAN"), accession("gi|7525080|ref|NP_051037.1|")
    ('P08574-2', 'NP_051037')
    """
    id = id.strip()
    fields = id.split("|")
    for database, field in zip(["", *fields], fields, strict=False):
        if match := _UNIPROT.fullmatch(field) or _VERSIONED.fullmatch(field):
            return match[1].upper()
        if database in _DATABASES and field:
            return field
    return id


def is_uniprot(accession: str) -> bool:
    return bool(_UNIPROT.fullmatch(accession))


def canonical(accession: str) -> str:
    """A UniProt isoform's entry. Other ids keep their hyphens: YAL016C-A is a gene of its own."""
    return accession.partition("-")[0] if is_uniprot(accession) else accession

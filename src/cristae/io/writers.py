"""Write predictions as they arrive, in each of the output formats."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import TextIO

from cristae.errors import CristaeError
from cristae.io.cells import DECIMALS, safe_cell, write_rows
from cristae.io.destinations import check_output, open_output, plain_suffix
from cristae.io.locations import GO_TERMS
from cristae.protein import COLUMNS, Prediction

__all__ = ["FORMATS", "check_output", "format_for", "open_output", "safe_cell", "write_predictions"]

FORMATS = ("tsv", "csv", "json", "gff3", "fasta")
JSON_VERSION = 1

_SUFFIXES = {f".{format}": format for format in FORMATS} | {
    ".gff": "gff3",
    ".fa": "fasta",
    ".faa": "fasta",
    ".fas": "fasta",
}
_FASTA_WIDTH = 60


def format_for(path: str | Path | None) -> str:
    """The format that a file's suffix asks for, and TSV if it asks for none."""
    return "tsv" if path is None else _SUFFIXES.get(plain_suffix(Path(path)), "tsv")


def write_predictions(
    predictions: Iterable[Prediction], stream: TextIO, format: str, run: Mapping[str, object]
) -> None:
    """Write `predictions` in one of `FORMATS`. `run`, the record of the run, goes into JSON."""
    match format:
        case "tsv" | "csv":
            rows = (prediction.row().values() for prediction in predictions)
            write_rows(chain([COLUMNS], rows), stream, "," if format == "csv" else "\t")
        case "json":
            _write_json(predictions, stream, run)
        case "gff3":
            _write_gff3(predictions, stream)
        case "fasta":
            _write_fasta(predictions, stream)
        case _:
            raise CristaeError(f"No format is named {format!r}. Choose from {', '.join(FORMATS)}.")


def _rounded_row(prediction: Prediction) -> dict[str, object]:
    """The row in Python's own numbers, where a model may have left NumPy's."""
    row: dict[str, object] = {}
    for column, value in prediction.row().items():
        if value is None or isinstance(value, str):
            row[column] = value
        else:
            row[column] = round(float(value), DECIMALS) if column.startswith("p_") else int(value)
    return row


def _write_json(
    predictions: Iterable[Prediction], stream: TextIO, run: Mapping[str, object]
) -> None:
    stream.write(f'{{"format_version": {JSON_VERSION},\n"predictions": [')
    for number, prediction in enumerate(predictions):
        row = _rounded_row(prediction) | {
            "plausible": prediction.plausible,
            "notes": prediction.notes,
            "description": prediction.protein.description,
        }
        stream.write(",\n" if number else "\n")
        stream.write(json.dumps(row, ensure_ascii=False, allow_nan=False))
    # Last, so that the record can hold what is known only once the run has ended.
    stream.write(f'\n],\n"run": {json.dumps(dict(run), default=str)}}}\n')


def _write_gff3(predictions: Iterable[Prediction], stream: TextIO) -> None:
    stream.write("##gff-version 3\n")
    seen = Counter[str]()
    for number, prediction in enumerate(predictions, 1):
        protein = prediction.protein
        seqid = _escape(protein.id or "unnamed", r"^[-+@]|[^a-zA-Z0-9.:^*$@!+_?|-]")
        seen[seqid] += 1
        while seen[seqid] > 1:  # each seqid names one sequence
            seqid = f"{seqid}.{seen[seqid]}"
            seen[seqid] += 1
        if not protein.sequence:  # a feature cannot be empty
            stream.write(f"# {seqid} {prediction.prediction}: {_escape(*prediction.notes[:1])}\n")
            continue
        row = _rounded_row(prediction)
        attributes = {
            "ID": f"protein{number}",
            "Name": protein.id,
            "Ontology_term": GO_TERMS.get(prediction.prediction),
            **{column: row[column] for column in COLUMNS[2:]},
            "plausible": prediction.plausible,
            "notes": None,
            "Note": prediction.notes,
        }
        stream.write(f"##sequence-region {seqid} 1 {len(protein.sequence)}\n")
        stream.write(_feature(seqid, "polypeptide", len(protein.sequence), None, attributes))
        if prediction.cleavage_site:
            end = min(prediction.cleavage_site, len(protein.sequence))
            parent = {"Parent": attributes["ID"]}
            stream.write(_feature(seqid, "transit_peptide", end, row["p_presequence"], parent))
        stream.write("###\n")


def _feature(seqid: str, type: str, end: int, score: object, attributes: Mapping) -> str:
    pairs = ";".join(
        f"{tag}={','.join(map(_escape, value if isinstance(value, tuple) else [str(value)]))}"
        for tag, value in attributes.items()
        if value not in (None, "", ())
    )
    return f"{seqid}\tcristae\t{type}\t1\t{end}\t{safe_cell(score) or '.'}\t.\t.\t{pairs}\n"


def _escape(text: str = "", reserved: str = r"[\x00-\x1f\x7f\x85\u2028\u2029%;=&,]") -> str:
    return re.sub(reserved, lambda sign: "%" + sign[0].encode().hex("%").upper(), text)


def _write_fasta(predictions: Iterable[Prediction], stream: TextIO) -> None:
    for prediction in predictions:
        if prediction.prediction not in GO_TERMS:
            continue
        protein = prediction.protein
        header = f"{protein.id} {protein.description} prediction={prediction.prediction}"
        stream.write(f">{' '.join(header.split())}\n")
        for start in range(0, len(protein.sequence), _FASTA_WIDTH):
            stream.write(protein.sequence[start : start + _FASTA_WIDTH] + "\n")

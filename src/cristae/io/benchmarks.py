"""Published data sets by name, from `CRISTAE_DATA` or downloaded once."""

import os
from dataclasses import replace
from pathlib import Path

from cristae.errors import CristaeError
from cristae.io.accessions import accession
from cristae.io.label_files import Entry
from cristae.io.labels import LabelledSet, conflicts, join_entries, read_labelled
from cristae.io.sequences import read_proteins
from cristae.protein import Compartment
from cristae.storage import cache_folder

BENCHMARKS = {
    "SM424-18": ("SM424-18.fasta",),
    "SubMitoPred": ("SubMitoPred.fasta",),
    "M983": ("submito-pspcp.fasta",),
    "M317": ("submito2006.fas", "submito2006.label"),
    "M495": ("M495.txt",),
    "M4-585": ("s40-seqs.fas", "s40-labels.tsv"),
}
# These rest on derived files that have no public address.
LOCAL_SETS = {
    "swissprot": "swissprot/experimental_locations.tsv.gz",
    "plant": "benchmarks/plant_accessions.tsv",
    "non-plant": "benchmarks/plant_accessions.tsv",
}

HOST = "https://raw.githubusercontent.com"
_MIXER = "xwanggroup/Mito-Mixer/af8d71061d04b51de9122155b4939cb865e5bb76/data"
_XGBOOST = "QUST-AIBBDRC/SubMito-XGBoost/428634c8ec79c7f86d4d737e3fbe751ddbe27fce/All_datasets"
_CATBOOST = "jinyinping/CatBoost-SubMito/e2397c73bd93301b3637dcf6249b0a43edd940ed/data/M4-585"
# Each file's folder on HOST, and its SHA-256.
DOWNLOADS = {
    "SM424-18.fasta": (_MIXER, "9962e39fed648c98fde1c1a8a4e2104a3c484094ff02fc98b72af02644d0bdcc"),
    "SubMitoPred.fasta": (
        _MIXER,
        "cb585b8f06f933275d25e3159b86b42359541bb4fe295971f6f9ab6987a19b85",
    ),
    "submito-pspcp.fasta": (
        _MIXER,
        "e31d3c372aaf9d44c3aa587f0a618fcbdbc68febbaaca2a8f5f8042aeeb4b59f",
    ),
    "submito2006.fas": (
        f"{_XGBOOST}/M317",
        "999360e5cb9b1f09501bb667266d6bfa4af3b6aefc2a0621aa3ccf7a90a13c50",
    ),
    "submito2006.label": (
        f"{_XGBOOST}/M317",
        "23211563f75ed6393f35f93945251afe0a82e0164ce017a63bd74103381ce2a9",
    ),
    "M495.txt": (_XGBOOST, "16e7e1bc2e5e7c706ca8a0bfa626cfaf9a52b4cd5481c93f5e3057e3d85f2d34"),
    "s40-seqs.fas": (_CATBOOST, "4c4637dc1485ddedd7f00f06e369732800896dc2ed67a9e44ca885e6483246d9"),
    "s40-labels.tsv": (
        _CATBOOST,
        "16e38ab92b51cc596d27e0165865a4db5231113453867b2efa649f4a381c7237",
    ),
}

_M495_PREFIXES = {
    "i": Compartment.INNER_MEMBRANE.value,
    "m": Compartment.MATRIX.value,
    "o": Compartment.OUTER_MEMBRANE.value,
}


def benchmark_name(text: str) -> str | None:
    """The usual spelling of a data set's name, or None if it names none."""
    return next((name for name in (*BENCHMARKS, *LOCAL_SETS) if name.lower() == text.lower()), None)


def load_benchmark(name: str) -> LabelledSet:
    """A data set of `BENCHMARKS` or `LOCAL_SETS`, with accessions as ids."""
    known = benchmark_name(name)
    if known is None:
        raise CristaeError(
            f"No data set is named {name!r}. Choose from {', '.join([*BENCHMARKS, *LOCAL_SETS])}."
        )
    if known in LOCAL_SETS:
        path = _local_file(LOCAL_SETS[known])
        if path is None:
            raise CristaeError(
                f"{known} cannot be downloaded. "
                f"Set CRISTAE_DATA to a folder that holds {LOCAL_SETS[known]}."
            )
        return read_labelled([path]) if known == "swissprot" else _split(path, known == "plant")
    paths = [_local_file(f"benchmarks/{file}") or _download(file) for file in BENCHMARKS[known]]
    data = _read_m495(paths[0]) if known == "M495" else read_labelled(paths)
    proteins = [replace(protein, id=accession(protein.id)) for protein in data.proteins]
    return LabelledSet(proteins, data.notes)


def _read_m495(path: Path) -> LabelledSet:
    entries = []
    for protein in read_proteins([path]):
        label = _M495_PREFIXES.get(protein.id.partition("|")[0])
        entries.append(Entry(protein.id, protein, frozenset([label] if label else [])))
    return join_entries({str(path): entries})


def _split(plant_list: Path, plant: bool) -> LabelledSet:
    """Pool three sets as the SubMito-XGBoost paper does: a shared protein counts in each."""
    plants = {tuple(line.split()) for line in plant_list.read_text(encoding="utf-8").splitlines()}
    proteins = [
        protein
        for name in ("M317", "M983", "M495")
        for protein in load_benchmark(name).proteins
        if ((name, protein.id) in plants) == plant
    ]
    return LabelledSet(proteins, conflicts(proteins))


def _local_file(relative: str) -> Path | None:
    folder = os.environ.get("CRISTAE_DATA")
    if folder and (path := Path(folder).expanduser() / relative).is_file():
        return path
    return None


def _download(file: str) -> Path:
    try:
        import pooch
    except ImportError:
        raise CristaeError(
            "Downloading a benchmark needs the train extra: pip install 'cristae[train]'"
        ) from None
    folder, checksum = DOWNLOADS[file]
    url = f"{HOST}/{folder}/{file}"
    pooch.get_logger().setLevel("WARNING")  # it would print each download
    try:
        return Path(pooch.retrieve(url, f"sha256:{checksum}", file, cache_folder("benchmarks")))
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if isinstance(error, ValueError) else type(error).__name__
        raise CristaeError(
            f"Cannot download {url} ({cause}). Try again, or save the file as "
            f"benchmarks/{file} in a folder and set CRISTAE_DATA to that folder."
        ) from error

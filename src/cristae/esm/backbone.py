"""Which ESM-2 weights are meant, and where to get them."""

import hashlib
import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from safetensors import SafetensorError, safe_open

from cristae.errors import CristaeError

WEIGHTS_FILE = "model.safetensors"
_WIDTHS = (320, 480, 640, 1280)  # those that have packaged graphs


@dataclass(frozen=True)
class Backbone:
    """One set of ESM-2 weights, identified by checksum. `source` is a Hub id or a folder."""

    source: str
    revision: str
    sha256: str
    depth: int
    width: int

    def __post_init__(self) -> None:
        if not re.fullmatch("[0-9a-f]{64}", self.sha256):  # it becomes part of a path
            raise ValueError("not a SHA-256 checksum")
        if self.width not in _WIDTHS:
            raise CristaeError(f"{self.source} is not shaped like ESM-2 8M, 35M, 150M or 650M.")

    def checkpoint(self) -> Path:
        """The checked weights: from the source folder, from `CRISTAE_WEIGHTS`, or from the Hub."""
        folders = [] if self.revision else [Path(self.source)]
        if root := os.environ.get("CRISTAE_WEIGHTS"):
            folders += [Path(root) / Path(self.source).name, Path(root)]
        for path in (folder / WEIGHTS_FILE for folder in folders):
            if path.is_file() and _checksum(path) == self.sha256:
                return path
        hub = next((pinned for pinned in PINNED.values() if pinned.sha256 == self.sha256), self)
        if hub.revision:
            for again in (False, True):  # a damaged download is fetched once more
                path = _download(hub.source, hub.revision, again)
                if _checksum(path) == self.sha256:
                    return path
        raise CristaeError(
            f"{self.source} does not hold the expected weights (SHA-256 {self.sha256[:12]}…). "
            f"Set CRISTAE_WEIGHTS to the folder that has the right {WEIGHTS_FILE}."
        )


PINNED = {
    "8M": Backbone(
        "facebook/esm2_t6_8M_UR50D",
        "c731040fcd8d73dceaa04b0a8e6329b345b0f5df",
        "24c5fa474c48f3b754b86efe752d5f189d2bcd88190fa2270fc92b2ef3034189",
        depth=6,
        width=320,
    ),
    "35M": Backbone(
        "facebook/esm2_t12_35M_UR50D",
        "6fbf070e65b0b7291e7bbcd451118c216cff79d8",
        "e35647818e0e064351d4531ed480d225a002567b4b2b93ad3a9246d753150fc0",
        depth=12,
        width=480,
    ),
    "150M": Backbone(
        "facebook/esm2_t30_150M_UR50D",
        "a695f6045e2e32885fa60af20c13cb35398ce30c",
        "c3f1da8aea53bddd32c246c86168c23b9fd72341fb9db9a94436f855f5053566",
        depth=30,
        width=640,
    ),
    "650M": Backbone(
        "facebook/esm2_t33_650M_UR50D",
        "08e4846e537177426273712802403f7ba8261b6c",
        "a08adabb949fa67ad3c14b509d04fd60368b35007b0095e3358f81200c4f4db0",
        depth=33,
        width=1280,
    ),
}


@cache
def find_backbone(name: str) -> Backbone:
    """The backbone called `name`: a size such as 35M, a Hub id, or a folder of weights."""
    for size, pinned in PINNED.items():
        if name.lower() in (size.lower(), pinned.source.lower()):
            return pinned
    if Path(name).is_dir():
        path = Path(name).resolve() / WEIGHTS_FILE
        source, revision = str(path.parent), ""
    elif name.count("/") == 1 and not name.startswith((".", "/")):
        path = _download(name, None, again=False)
        source, revision = name, path.parent.name
    else:
        raise CristaeError(f"No backbone {name!r}. Give {', '.join(PINNED)}, a Hub id or a folder.")
    try:
        with safe_open(path, "np") as weights:
            names = weights.keys()
            depth = sum(key.endswith(".intermediate.dense.weight") for key in names)
            width = weights.get_slice("esm.embeddings.word_embeddings.weight").get_shape()[1]
    except (OSError, SafetensorError) as error:
        raise CristaeError(f"{path} is not an ESM-2 checkpoint: {error}") from error
    return Backbone(source, revision, _checksum(path), depth, width)


def _checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _download(repository: str, revision: str | None, again: bool) -> Path:
    import huggingface_hub

    try:
        return Path(
            huggingface_hub.hf_hub_download(
                repository, WEIGHTS_FILE, revision=revision, force_download=again
            )
        )
    except Exception as error:  # the client raises its HTTP library's errors as well as its own
        raise CristaeError(
            f"Could not download {repository} from huggingface.co ({type(error).__name__}). "
            "Without a network, run 'cristae download' on a connected machine and copy its cache "
            f"folder here (CRISTAE_CACHE), or set CRISTAE_WEIGHTS to a folder with {WEIGHTS_FILE}."
        ) from error

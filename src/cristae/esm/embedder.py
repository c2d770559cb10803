"""Views of proteins' embeddings, each computed once."""

from collections.abc import Callable, Iterable, Sequence
from threading import Lock

import numpy as np

from cristae.esm.backbone import Backbone
from cristae.esm.encoder import Encoder
from cristae.esm.views import Encoding, View
from cristae.store import Store

Embedding = dict[View, np.ndarray]
Progress = Callable[[str, int, int], None]  # what is being done, how many are done, of how many

_VERSION = 1  # part of every key: raise it with any change to the encoder's or the views' numbers


class Embedder:
    """Keeps backbones loaded. With `cache`, embeddings are stored on disk as they are made."""

    def __init__(self, *, threads: int = 1, device: str = "cpu", cache: bool = False) -> None:
        self.threads = threads
        self.device = device
        self._store = Store("embeddings") if cache else None
        self._encoders: dict[tuple[Backbone, str], Encoder] = {}
        self._loading = Lock()

    def embed(
        self, sequences: Sequence[str], views: Iterable[View], progress: Progress | None = None
    ) -> list[Embedding]:
        """Every view of every sequence, in one pass for all the views that share an encoding."""
        views = list(dict.fromkeys(views))
        embeddings: list[Embedding] = [{} for _ in sequences]
        for encoding in dict.fromkeys(view.encoding for view in views):
            seen = [encoding.seen(sequence) for sequence in sequences]
            shared = [view for view in views if view.encoding == encoding]
            found = {residues: self._recall(residues, shared) for residues in dict.fromkeys(seen)}
            self._complete(found, encoding, shared, progress)
            for embedding, residues in zip(embeddings, seen, strict=True):
                embedding.update(found[residues])
        return embeddings

    def _complete(
        self,
        found: dict[str, Embedding],
        encoding: Encoding,
        views: list[View],
        progress: Progress | None,
    ) -> None:
        # Longest first, so that no core is left alone with a long protein at the end.
        missing = sorted((r for r in found if len(found[r]) < len(views)), key=len, reverse=True)
        if not missing:
            return
        layers = {view.layer for view in views}
        encoder = self._encoder(encoding)
        embedded = encoder.embed(missing, layers)
        for done, (residues, states) in enumerate(zip(missing, embedded, strict=True), start=1):
            for view in views:
                rows = states[view.layer]
                rows = encoder.residue_scores(rows) if view.rows == "profile" else rows
                found[residues][view] = view.reduce(rows, residues)
            if self._store:
                arrays = found[residues].items()
                self._store.put({self._key(v, residues): array.tobytes() for v, array in arrays})
            if progress:
                progress("Embedding", done, len(missing))

    def _encoder(self, encoding: Encoding) -> Encoder:
        key = (encoding.backbone, encoding.precision)
        with self._loading:
            if key not in self._encoders:
                self._encoders[key] = Encoder(
                    encoding.backbone,
                    precision=encoding.precision,
                    threads=self.threads,
                    device=self.device,
                )
        return self._encoders[key]

    def _recall(self, residues: str, views: list[View]) -> Embedding:
        embedding = {}
        for view in views:
            if self._store and (stored := self._store.get(self._key(view, residues))):
                embedding[view] = np.frombuffer(stored, np.float16).reshape(-1, view.columns)
        return embedding

    def _key(self, view: View, residues: str) -> str:
        precision = view.encoding.precision if self.device == "cpu" else self.device
        backbone = view.encoding.backbone.sha256
        return f"{_VERSION} {backbone} {precision} {view.layer} {view.rows} {residues}"

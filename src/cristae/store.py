"""Stored embeddings and results: bounded, shared between runs, and safe against a kill."""

import hashlib
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import diskcache

from cristae.errors import CristaeError
from cristae.storage import cache_folder

# The oldest entries go first once a store passes its limit.
LIMITS = {"results": 10**9, "embeddings": 20 * 10**9}


class _BytesOnly(diskcache.Disk):
    """A cache may be shared, so nothing in it is ever unpickled."""

    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> Any:
        return (
            None
            if mode == diskcache.core.MODE_PICKLE
            else super().fetch(mode, filename, value, read)
        )


class Store:
    """Bytes by text key. A damaged entry reads as missing, so it is computed again."""

    def __init__(self, name: str) -> None:
        self.folder = cache_folder(name)
        with self._explained():
            # Not SQLite's write-ahead log, which fails on the network file systems of clusters.
            self._cache = diskcache.Cache(
                self.folder,
                disk=_BytesOnly,
                size_limit=LIMITS[name],
                sqlite_journal_mode="truncate",
            )

    def get(self, key: str) -> bytes | None:
        with self._explained():
            entry = self._cache.get(_digest(key))
        if isinstance(entry, bytes) and entry[:4] == _seal(key, entry[4:]):
            return entry[4:]
        return None

    def put(self, entries: dict[str, bytes]) -> None:
        with self._explained(), self._cache.transact():
            for key, value in entries.items():
                self._cache.set(_digest(key), _seal(key, value) + value)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise CristaeError(
                f"The cache in {self.folder} cannot be used: {error}. Free some space, move it "
                "with CRISTAE_CACHE, or empty it with 'cristae cache --clear'."
            ) from error


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def _seal(key: str, value: bytes) -> bytes:
    return zlib.crc32(value, zlib.crc32(key.encode())).to_bytes(4)

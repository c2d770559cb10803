"""Stored embeddings and results: bounded, shared between runs, and safe against a kill."""

import hashlib
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import diskcache

from cristae.errors import CristaeError
from cristae.storage import cache_folder, clear_cache

# The oldest entries go first once a store passes its limit.
LIMITS = {"results": 10**9, "embeddings": 20 * 10**9, "pssm": 5 * 10**9}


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
        self._name = name

    def get(self, key: str) -> bytes | None:
        entry = None
        with self._guarded():
            entry = self._cache.get(_digest(key))
        if isinstance(entry, bytes) and entry[:4] == _seal(key, entry[4:]):
            return entry[4:]
        return None

    def put(self, entries: dict[str, bytes]) -> None:
        with self._guarded(), self._cache.transact(retry=True):
            for key, value in entries.items():
                self._cache.set(_digest(key), _seal(key, value) + value)

    @cached_property
    def _cache(self) -> diskcache.Cache:
        # Not SQLite's write-ahead log, which fails on the network file systems of clusters.
        return diskcache.Cache(
            cache_folder(self._name),
            disk=_BytesOnly,
            size_limit=LIMITS[self._name],
            sqlite_journal_mode="truncate",
        )

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise CristaeError(
                f"The cache in {cache_folder(self._name)} cannot be used: {error}. Free some "
                "space, or move it with CRISTAE_CACHE. The same command then carries on."
            ) from error
        except sqlite3.DatabaseError:  # the index itself is damaged
            clear_cache([self._name])
            vars(self).pop("_cache", None)


def remembered(key: str, compute: Callable[[], bytes], *, cache: bool) -> bytes:
    """The stored result under `key`, computing and storing it if need be."""
    store = Store("results")
    if not cache:
        return compute()
    if (value := store.get(key)) is None:
        store.put({key: (value := compute())})
    return value


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def _seal(key: str, value: bytes) -> bytes:
    return zlib.crc32(value, zlib.crc32(key.encode())).to_bytes(4)

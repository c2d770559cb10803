"""Where cristae keeps files, and how it writes them whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def cache_folder(name: str) -> Path:
    """A subfolder of `CRISTAE_CACHE`, or of the user's cache folder."""
    root = os.environ.get("CRISTAE_CACHE") or platformdirs.user_cache_dir("cristae")
    folder = Path(root).expanduser() / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft path beside `path`, which takes its place only if the block finishes."""
    if path.exists() and not path.is_file():  # /dev/null or a pipe must not be replaced
        yield path
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def folder_size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def clear_cache(names: list[str]) -> None:
    for name in names:
        shutil.rmtree(cache_folder(name))

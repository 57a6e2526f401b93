"""The cache of compiled models and host builds.

An entry is one file, which appears whole or not at all. Its name holds a hash of its contents, so any damage shows.
"""

import contextlib
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

import platformdirs

_MOST_BYTES = 2**30


def folder() -> Path:
    """Where the cache is."""
    return Path(os.environ.get("CGCOMPILE_CACHE") or platformdirs.user_cache_dir("cgcompile")).absolute()


@cache
def _own_source() -> bytes:
    """A hash of the compiler itself, so that no entry outlives the code that made it."""
    package = Path(__file__).parents[1]
    paths = [
        *package.rglob("*.py"),
        *package.rglob("*.toml"),
        *(package / "templates").rglob("*"),
        *(package / "runtime_c").rglob("*"),
    ]
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, paths)):
        digest.update(path.read_bytes())
    return digest.digest()


def key(*parts: object) -> str:
    """What names the entry that depends on `parts`."""
    return _hash(_own_source() + ascii(parts).encode())


def fetch(key: str, suffix: str, make: Callable[[], bytes]) -> bytes:
    """The entry's contents. If it is missing or damaged, `make` gives them, and they are kept if they can be."""
    with contextlib.suppress(OSError):
        for path in folder().glob(f"cgc-{key}-*"):
            if path.is_file() and path == _path(key, suffix, contents := path.read_bytes()):
                return contents
            _remove(path)
    contents = make()
    with contextlib.suppress(OSError):  # the cache only saves time, so nothing fails for want of it
        _store(_path(key, suffix, contents), contents)
    return contents


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:40]


def _path(key: str, suffix: str, contents: bytes) -> Path:
    return folder() / f"cgc-{key}-{_hash(contents)}{suffix}"


def _store(path: Path, contents: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".new-", dir=path.parent) as scratch:
        Path(scratch, path.name).write_bytes(contents)
        Path(scratch, path.name).replace(path)
    _trim(path)


def _trim(newest: Path) -> None:
    total = 0
    for path in sorted(newest.parent.glob("cgc-*"), key=lambda path: path.lstat().st_mtime, reverse=True):
        total += path.lstat().st_size
        if total > _MOST_BYTES and path != newest:
            _remove(path)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()

"""Writing generated files into a user's folder: all of them or none, and never over a file that is not ours."""

import contextlib
import os
import signal
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from cgcompile.model.errors import OptionError
from cgcompile.version import MARK

_HEAD_BYTES = 512


def write_all(folder: Path, files: Mapping[str, str]) -> list[Path]:
    """Write `files`, by their paths within `folder`, and return the full paths."""
    targets = {folder / name: text for name, text in files.items()}
    parents = {parent for target in targets for parent in target.parents}
    created = sorted((parent for parent in parents if not parent.exists()), reverse=True)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _alone_in(folder), tempfile.TemporaryDirectory(prefix=".new-", dir=folder) as scratch:
            for number, (target, text) in enumerate(targets.items()):
                _check_ours(target)
                target.parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, str(number)).write_text(text, encoding="utf-8", newline="\n")
            with _uninterrupted():
                for number, target in enumerate(targets):
                    Path(scratch, str(number)).replace(target)
    except BaseException:
        for parent in created:
            with contextlib.suppress(OSError):
                parent.rmdir()
        raise
    return list(targets)


def _check_ours(target: Path) -> None:
    if target.exists():
        with target.open("rb") as file:
            if MARK.encode() not in file.read(_HEAD_BYTES):
                raise OptionError(f"{target} was not made by cgcompile, so nothing was written: choose another place")


@contextlib.contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Keep two builds from mixing their files. Windows cannot lock a folder."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C until the block ends."""
    caught = []
    try:
        before = signal.signal(signal.SIGINT, lambda number, _frame: caught.append(number))
    except ValueError:  # only the main thread is ever interrupted
        yield
        return
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
        if caught:
            signal.raise_signal(signal.SIGINT)

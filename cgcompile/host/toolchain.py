"""Finding and running compilers."""

import os
import platform
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from cgcompile.model.errors import OptionError, ToolError

# Sums may be reordered, so that they vectorise. That changes rounding only: no term is negative.
_FAST = "-O2 -ftree-vectorize -ffp-contract=fast -fassociative-math -fno-signed-zeros -fno-trapping-math"


def find(program: str, package: str) -> str:
    """The path of a program, or an error that says what to install."""
    path = shutil.which(program)
    if path is None:
        raise ToolError(f"{program} was not found: install it (on Debian or Ubuntu: apt install {package})")
    return path


def words(text: str) -> list[str]:
    """A command or flags, split as a shell would split them."""
    try:
        return shlex.split(text)
    except ValueError as error:
        raise OptionError(f"cannot read {text!r}: {error}") from None


def host_compiler(given: str | None = None) -> list[str]:
    """The command of this machine's C compiler: as given, or $CC, or the first of cc, gcc and clang."""
    program, *arguments = words(given or os.environ.get("CC", "")) or [
        next(filter(shutil.which, ("cc", "gcc", "clang")), "gcc")
    ]
    return [find(program, "gcc"), *arguments]


def host_flags() -> list[str]:
    """The flags that make generated code fastest on this machine."""
    x86 = platform.machine().lower() in ("x86_64", "amd64")
    return ["-std=c99", *_FAST.split(), *(["-march=native", "-mprefer-vector-width=512"] if x86 else [])]


def run(command: Sequence[str | Path], folder: Path | None = None, timeout: float | None = None) -> str:
    """Run a tool, and return its standard output. Its temporary files go in `folder`, as a killed tool leaves them."""
    name = Path(command[0]).name
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | ({"TMPDIR": str(folder.absolute())} if folder else {}),
            timeout=timeout,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
    except subprocess.TimeoutExpired:
        raise ToolError(f"{name} did not finish in {timeout:.0f} s") from None
    if done.returncode:
        lines = done.stderr.strip().splitlines()
        cause = next((line for line in lines if "error" in line.lower()), lines[-1] if lines else "no message")
        error = ToolError(f"{name} failed with status {done.returncode}: {cause}")
        error.add_note(done.stderr)
        raise error
    return done.stdout

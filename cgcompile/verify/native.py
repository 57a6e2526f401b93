"""Running the harness on this machine. It is a process of its own, so Ctrl-C can end it."""

import tempfile
from pathlib import Path

from cgcompile.api import Model
from cgcompile.host import toolchain
from cgcompile.host.library import write_files
from cgcompile.verify.protocol import Protocol, Run


def run_on_host(model: Model, protocol: Protocol, cc: str | None = None, cflags: str = "") -> Run:
    """Build the model with the flags that `cgcompile run` uses and then `cflags`, and make the calls."""
    with tempfile.TemporaryDirectory(prefix="cgcompile-") as scratch:
        folder = Path(scratch)
        write_files(folder, {**model.files, "cgc_harness.c": protocol.harness()})
        sources = [f"./{model.signature.name}.c", "cgc_harness.c"]
        toolchain.run(
            [
                *toolchain.host_compiler(cc),
                *toolchain.host_flags(),
                *toolchain.words(cflags),
                *sources,
                "-o",
                "harness",
            ],
            folder,
        )
        (folder / "requests").write_bytes(protocol.stream)
        toolchain.run([folder / "harness"], folder)
        return protocol.decode((folder / "replies").read_bytes())

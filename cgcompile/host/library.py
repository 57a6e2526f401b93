"""A generated model as a shared library of this machine, bound through cffi."""

import platform
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import cffi
import numpy as np

from cgcompile.c.signature import Signature
from cgcompile.host import cache as build_cache
from cgcompile.host import toolchain
from cgcompile.model.errors import ToolError

IMPOSSIBLE, BAD_EVIDENCE = 1, 2  # statuses of the generated C

# What templates/host.c.j2 defines. It is the same for every model and number type.
_DECLARATIONS = """
typedef struct {
    uint16_t *codes; double *mantissas; int32_t *exponents; double *readings; uint8_t *weighted; void *workspace;
    void *belief; uint64_t step_limit;
} cgc_host_call_t;
size_t cgc_host_belief_bytes(void);
void cgc_host_init(void *belief);
void cgc_host_init_from(void *belief, const uint32_t *states, const double *probabilities, size_t count);
void cgc_host_save(const void *belief, void *saved);
int cgc_host_open(void *belief, const char *saved, size_t size);
int cgc_host_step(const cgc_host_call_t *call, double *out);
size_t cgc_host_workspace_bytes(void);
int cgc_host_pe(const cgc_host_call_t *call, double *out);
int cgc_host_infer(const cgc_host_call_t *call, double *out);
int cgc_host_mpe(const cgc_host_call_t *call, double *out);
int cgc_host_map(const cgc_host_call_t *call, double *out);
typedef struct {
    const int32_t *states; const double *readings; double *mantissas; int32_t *exponents; double *posteriors;
    uint8_t *statuses;
} cgc_host_batch_t;
void cgc_host_batch(const cgc_host_batch_t *batch, size_t first, size_t end, void *workspace);
"""


@cache
def ffi() -> Any:
    """The cffi instance that knows the glue's functions."""
    instance = cffi.FFI()
    instance.cdef(_DECLARATIONS)
    return instance


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    """Write text files into a scratch folder."""
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")


def open_library(signature: Signature, files: Mapping[str, str], lanes: str, identity: str) -> Any:
    """Build the model with its glue, unless that is cached under `identity`, and load it."""
    command = [*toolchain.host_compiler(), *toolchain.host_flags()]
    machine = platform.node(), platform.machine(), np.show_config(mode="dicts").get("SIMD Extensions")

    def built() -> bytes:
        from cgcompile.c.render import glue

        with tempfile.TemporaryDirectory(prefix="cgcompile-") as scratch:
            folder = Path(scratch)
            write_files(folder, {**files, "cgc_host.c": glue(signature, lanes)})
            hidden = ["-shared", "-fPIC", "-fvisibility=hidden"]
            toolchain.run([*command, *hidden, "cgc_host.c", "-o", "model.so", "-lm"], folder)
            return (folder / "model.so").read_bytes()

    key = build_cache.key(identity, command, Path(command[0]).stat().st_mtime_ns, machine)
    return _load(build_cache.fetch(key, ".so", built))


def _load(library: bytes) -> Any:
    """Load a private copy. A loaded file stays mapped, so later damage to the cache's own would crash this process."""
    errors = []
    for parent in (None, build_cache.folder()):  # either may be on a mount that forbids running code
        try:
            with tempfile.TemporaryDirectory(prefix="cgcompile-", dir=parent, ignore_cleanup_errors=True) as scratch:
                path = Path(scratch, "model.so")
                path.write_bytes(library)
                return ffi().dlopen(str(path))
        except OSError as error:
            errors.append(error)
    raise ToolError(f"cannot load the built model (TMPDIR must name a folder where code may run): {errors[0]}")

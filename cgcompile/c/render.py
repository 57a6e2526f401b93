"""The files of a generated library."""

import hashlib
import shlex
import textwrap
from dataclasses import replace
from functools import cache
from importlib import resources
from typing import Any

import jinja2

from cgcompile.arithmetic.long import LONG
from cgcompile.c import names
from cgcompile.c.lanes import LANES, lanes
from cgcompile.c.printer import Printer
from cgcompile.c.selftest import self_test
from cgcompile.c.signature import Signature
from cgcompile.machine.program import MachineProgram
from cgcompile.queries import QUERIES
from cgcompile.version import MARK, __version__

_SEARCH_RUNTIME = tuple(f"bnb_{part}" for part in ("costs", "tables", "shift", "buckets", "cache", "search"))


@cache
def environment() -> jinja2.Environment:
    """What fills in the templates."""
    made = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: packaged("templates", name)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    made.filters["comment"] = names.comment
    made.globals |= {"mark": f"{MARK} {__version__}", "queries": QUERIES, "search_runtime": _SEARCH_RUNTIME}
    return made


def packaged(folder: str, name: str) -> str:
    """The text of a file of `templates` or `runtime_c`."""
    return (resources.files("cgcompile") / folder / name).read_text(encoding="utf-8")


def render(template: str, signature: Signature, **record: Any) -> str:
    """Fill in a template. Each one has the signature, the job, and the model's prefix in both cases."""
    name = signature.name
    known = {"signature": signature, "job": signature.job, "name": name, "NAME": name.upper()}
    return environment().get_template(template).render(known | record)


def glue(signature: Signature, lanes: str) -> str:
    """The C between Python and a model on this machine."""
    return render("host.c.j2", signature, lanes=lanes, width=LANES)


def library(program: MachineProgram) -> tuple[dict[str, str], str]:
    """The text of each file, by name; and the part of the host's glue that depends on the program, or else nothing."""
    job = program.interface.job
    signature = Signature(job)
    printer = Printer(program, signature.name)
    words = shlex.join(replace(job.options, name=None).arguments()) or "the defaults"
    record = {
        "program": program,
        "number": program.number,
        "print": printer,
        "identity": hashlib.sha256(ascii((__version__, job.network.digest, job.options)).encode()).hexdigest()[:8],
        "options": textwrap.wrap(names.comment(words, 2000), 100, break_on_hyphens=False),
        "test": self_test(signature, program) if job.options.self_test else None,
    }
    files = {
        f"{signature.name}.h": render("model.h.j2", signature, **record),
        f"{signature.name}.c": render("model.c.j2", signature, **record),
        "CMakeLists.txt": render("CMakeLists.txt.j2", signature),
        **{f"cgc_{part}.h": f"/* {MARK}. */\n" + packaged("runtime_c", f"cgc_{part}.h") for part in _runtime(program)},
    }
    found = lanes(program, printer)
    return files, render("lanes.c.j2", signature, lanes=found, width=LANES) if found else ""


def _runtime(program: MachineProgram) -> list[str]:
    """The headers that go with a program. Some are included only under a switch."""
    parts = ["core", "numbers", program.number.wide.header, "evidence", "soft", "cells", "nodes", "walk", "native"]
    parts += ["code", "rescale"] + ["in_place"] * bool(program.number.wide.words) + ["tape"] * bool(program.tape)
    job, is_long = program.interface.job, program.number.wide is LONG
    parts += ["words"] * (is_long or bool(job.soft)) + ["long_thumb"] * is_long + ["priors"] * program.has_priors
    parts += ["exp"] * bool(job.soft) + ["gaussian"] * bool(job.sensors) + ["filter", "saved"] * bool(program.belief)
    return parts + list(_SEARCH_RUNTIME) * bool(program.search)

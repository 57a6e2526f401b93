"""The files of a generated library."""

import hashlib
import shlex
import textwrap
from dataclasses import replace
from functools import cache
from importlib import resources
from typing import Any

import jinja2

from cgcompile.c import names
from cgcompile.c.lanes import LANES, lanes
from cgcompile.c.selftest import self_test
from cgcompile.c.signature import FUNCTIONS, RESULTS, Signature
from cgcompile.machine import search
from cgcompile.machine.image import Image
from cgcompile.machine.layouts import unsigned
from cgcompile.machine.readings import converters
from cgcompile.version import MARK, __version__

_UNROLLED_VARIABLES = 120


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: packaged("templates", name)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"comment": names.comment, "unsigned": unsigned}
    environment.globals |= {"mark": f"{MARK} {__version__}", "functions": FUNCTIONS, "results": RESULTS}
    return environment


def packaged(folder: str, name: str) -> str:
    """The text of a file of `templates` or `runtime_c`."""
    return (resources.files("cgcompile") / folder / name).read_text(encoding="utf-8")


def render(template: str, signature: Signature, **record: Any) -> str:
    """Fill in a template. Each one has the signature, the job, and the model's prefix in both cases."""
    name = signature.name
    known = {"signature": signature, "job": signature.job, "name": name, "NAME": name.upper()}
    return _environment().get_template(template).render(known | record)


def lanes_text(image: Image) -> str:
    """The part of the host's glue that depends on the image. It may be empty."""
    found = lanes(image)
    return render("lanes.c.j2", image.signature, lanes=found, width=LANES) if found else ""


def glue(signature: Signature, lanes: str) -> str:
    """The C between Python and a model on this machine."""
    return render("host.c.j2", signature, lanes=lanes, width=LANES)


def library(image: Image) -> dict[str, str]:
    """The text of each file, by name."""
    signature, job = image.signature, image.program.job
    words = shlex.join(replace(job.options, name=None).arguments()) or "the defaults"
    options = textwrap.wrap(names.comment(words, 2000), 100, break_on_hyphens=False)
    record = {
        "image": image,
        "identity": hashlib.sha256(ascii((__version__, job.network.digest, job.options)).encode()).hexdigest()[:8],
        "options": options,
        "search_runtime": search.RUNTIME,
        "converters": converters(signature),
        "test": self_test(signature, image.context.arrays.pool.values()) if job.options.self_test else None,
        "unrolled": image.program.tuning.vectors and len(signature.variables) <= _UNROLLED_VARIABLES,
    }
    runtime = ["core", "evidence", "cells", "walk", "strided", "numbers", image.number.wide.header]
    runtime += ["filter"] if job.transition else []
    runtime += search.RUNTIME if image.search else []
    return {
        f"{signature.name}.h": render("model.h.j2", signature, **record),
        f"{signature.name}.c": render("model.c.j2", signature, **record),
        "CMakeLists.txt": render("CMakeLists.txt.j2", signature),
        **{f"cgc_{part}.h": f"/* {MARK}. */\n" + packaged("runtime_c", f"cgc_{part}.h") for part in runtime},
    }

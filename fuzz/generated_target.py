"""Seeded models, and the libFuzzer program around a model's entry points."""

# mypy: allow-untyped-calls

import subprocess
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

import cgcompile
from cgcompile.api import Model
from cgcompile.machine.readings import converters
from tests import networks

NAME = "fuzzed"  # the prefix that entry_points.c calls
_HERE = Path(__file__).parent
_FLAGS = [
    "-std=c99",
    "-g",
    "-O1",
    "-fsanitize=fuzzer,address,undefined,float-divide-by-zero",
    "-fno-sanitize-recover=all",
]


def random_model(number: int) -> Model:
    """Any 24 in a row cover each number type, for size and for speed, on each kind of network, and a few searches."""
    rng = np.random.default_rng(number)
    network = [
        lambda: networks.random_network(number, noisy=True),
        lambda: networks.random_dynamic_network(number),
        lambda: networks.markov_network(number, scale=float(rng.choice([1e-20, 1, 1e20]))),
        lambda: networks.random_network(number, count=12, most_states=3),
    ][number % 4]()
    named = [network.variables[variable] for variable in rng.permutation(len(network.variables))]
    names = [variable.name for variable in named]
    options: dict[str, Any] = {
        "number": ("f64", "f32", "int")[number % 3],
        "optimize": ("size", "speed")[(number + number // 12) % 2],
        "queries": None if network.temporal else ["pe", "posteriors", "mpe", "map"],
        "inputs": names[: rng.integers(3, len(names) + 1)],
        "outputs": names[rng.integers(len(names)) :],
        "soft": names[: rng.choice([0, 1, 2, 3])],
        "required": names[2 : rng.integers(2, 4)],
        "bounds": {names[1]: np.sort(rng.normal(0, 100, len(named[1].states) + 1)).tolist()},
    }
    if number % 8 in (0, 5):
        options["gaussian"] = f"g={names[0]}:" + ",".join(
            f"{rng.normal()}/{10 ** rng.uniform(-9, 9)}" for _ in named[0].states
        )
    if number % 5 == 3 and not network.temporal:
        options["space"] = str(rng.choice(["and-or-cached", "and-or", "or-cached", "or"]))
        options |= {"method": "branch-and-bound", "ibound": [None, 1, 2][rng.integers(3)]}
    return cgcompile.compile(network, name=NAME, effort="low", **options)


def write(model: Model, folder: Path) -> None:
    """Write the model's library, and what entry_points.c needs to know of it."""
    model.write(folder)
    job, readings = model.job, converters(model.signature)
    flags = {f"HAS_{query.upper()}": query in job.queries for query in ("pe", "posteriors", "mpe", "map", "filter")}
    flags |= {
        "HAS_SOFT": bool(job.soft),
        "HAS_SENSORS": bool(job.sensors),
        "HAS_LIKELIHOODS": model.signature.takes_likelihoods,
        "HAS_READINGS": bool(readings),
        "IS_INT": job.number == "int",
    }
    text = (_HERE / "shape.h.j2").read_text(encoding="utf-8")
    template = jinja2.Template(text, undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    shape = template.render(flags=flags, signature=model.signature, converters=readings)
    (folder / "shape.h").write_text(shape, encoding="utf-8")


def build(folder: Path) -> None:
    """Compile what `write` left in `folder` into the program `fuzzer`."""
    sources = [str(_HERE.resolve() / "entry_points.c"), f"{NAME}.c"]
    subprocess.run(["clang", *_FLAGS, "-I.", *sources, "-o", "fuzzer"], cwd=folder, check=True)


def run(folder: Path, *flags: str) -> subprocess.CompletedProcess[str]:
    """Run the program with libFuzzer's `flags`. It fails on a find, and saves that input in `folder`."""
    command = [str(folder.resolve() / "fuzzer"), "-max_len=1024", "-len_control=0", "-timeout=60", *flags]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)

"""Planned flash and stack against what gcc and the emulators give, on random jobs.

    python -m benchmarks.footprint check --jobs 200    # on networks that the fit never sees
    python -m benchmarks.footprint fit --jobs 2000     # rewrite the tables of cgcompile/emit/code_size.py

Fit again after a change to the runtime or the templates that moves the size of the code.
"""

import argparse
import contextlib
import itertools
import random
import re
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

from benchmarks import common
from benchmarks.footprint_fit import Sample, fit
from cgcompile.api import compile_job
from cgcompile.c.render import packaged
from cgcompile.machine import code_size
from cgcompile.machine.footprint import footprint
from cgcompile.machine.search import RUNTIME
from cgcompile.model.errors import BudgetError, Error
from cgcompile.model.job import Job
from cgcompile.model.options import Options
from cgcompile.model.targets import TARGETS
from cgcompile.pipeline import Compiler
from cgcompile.verify.boards import BOARDS
from cgcompile.verify.chip import Chip
from cgcompile.verify.verification import verify

FITTED = ["asia", "sachs", "child", "alarm", "generated-5-{}", "generated-12-{}", "generated-20-{}", "generated-30-{}"]
FITTED += ["earthquake", "generated-3-{}", "generated-7-{}", "generated-70-{}", "hailfinder", "water"]
HELD_OUT = [
    "cancer",
    "survey",
    "insurance",
    "hepar2",
    "win95pts",
    "generated-9-{}",
    "generated-16-{}",
    "generated-25-{}",
]
_QUERIES = ["posteriors"] * 4 + ["pe", "pe", "mpe", "mpe", "map", "pe,posteriors", "posteriors,mpe"]
_SEARCH = "".join(packaged("runtime_c", f"cgc_{part}.h") for part in RUNTIME)
_SYMBOLS = {
    "search": rf"({'|'.join(re.findall(r'(?m)^(?:CGC_|static ).*?(cgc_[a-z_]+)[(]', _SEARCH))})\b",
    "walkers": r"cgc_((plain|wide)_(walk|kernel)|narrow|advance|strided|entry_at)\b",
    "chunks": r"cgc_part_\d",
    "kernels": r"cgc_kernel_\d",
}


def jobs(networks: list[str], targets: list[str], seed: int) -> Iterator[tuple[str, Job]]:
    """Endless random jobs with their networks' names, for each target in turn."""
    rng = random.Random(seed)
    for target in itertools.cycle(targets):
        name = rng.choice(networks).format(rng.randrange(1000))
        network, chip = common.network(name), TARGETS[target]
        roles = common.diagnosis(network)
        options: dict[str, Any] = {
            "target": target,
            "number": rng.choice([chip.number, "f32", "int"] + ["f64"] * (chip.family != "avr")),
            "optimize": rng.choice(["size", "size", "balanced", "speed"]),
            "queries": rng.choice(_QUERIES),
            "self_test": rng.random() < 0.2,
            "effort": "low",
            "flash": min(len(BOARDS[target].code) * 3 // 4, 2**20),  # the harness needs the rest
            "ram": "8K" if chip.ram else None,
        }
        if options["queries"] == "map" or rng.random() < 0.6:
            options |= {"inputs": roles["inputs"], "outputs": roles["outputs"][:6]}
        sensor = network.variables[network.index[roles["inputs"][0]]]
        if rng.random() < 0.2:
            options["soft"] = roles["inputs"][: rng.randint(1, 4)]
        if rng.random() < 0.15:
            options["required"] = roles["inputs"][-1:]
        if rng.random() < 0.15:
            options["ram"] = rng.choice(["1K", "2K", "8K"])
        if rng.random() < 0.15:
            options["bounds"] = {sensor.name: range(len(sensor.states) + 1)}
        if "mpe" in options["queries"]:
            options["method"] = rng.choice(["schedule", "branch-and-bound"])
        if options["queries"] == "posteriors" and rng.random() < 0.25:
            sizes = {variable.name: variable.states for variable in network.variables}
            pairs = [(a, b) for a in roles["outputs"] for b in sizes if a != b and sizes[a] == sizes[b]]
            options |= {"slices": dict(pairs[:1]), "inputs": roles["inputs"], "outputs": None}
        try:
            yield name, Job.of(network, Options.of(**options))
        except Error:
            continue


def sample(job: Job) -> Sample:
    """Compile and link a job, and share the image out among the parts of its code."""
    image = Compiler(job).image()
    with tempfile.TemporaryDirectory() as folder:
        chip = Chip(compile_job(job), Path(folder))
        flash = chip.flash_bytes(chip.compile().public)
        own, linked = (_symbols(Path(folder, name)) for name in ("model.o", "model.elf"))
    sizes = {name: linked.get(name, 0) for name in own}
    measured = {
        part: sum(size for name, size in sizes.items() if re.match(pattern, name)) for part, pattern in _SYMBOLS.items()
    }
    if image.search:  # most of the search is inlined into this function
        measured["search"] += sizes[f"{image.signature.name}_mpe_limited"]
    measured["helpers"] = flash - sum(sizes.values())
    data = footprint(image).flash_bytes - sum(code_size.code_bytes(image).values())
    return Sample(*code_size.build(job), code_size.counts(image), measured, data, flash)


def _symbols(path: Path) -> dict[str, int]:
    with path.open("rb") as file:
        table: Any = ELFFile(file).get_section_by_name(".symtab")
        return {symbol.name: symbol["st_size"] for symbol in table.iter_symbols() if symbol["st_size"]}


def refit(chosen: Iterator[tuple[str, Job]]) -> None:
    """Write both tables anew."""
    samples = []
    for _, job in chosen:
        with contextlib.suppress(BudgetError):
            samples.append(sample(job))
    sizes, factors = fit(samples)
    folder = Path(code_size.__file__).parent
    sizes.write(folder / "code_bytes.csv", "bytes of", 1)
    factors.write(folder / "code_factors.csv", "build", 3)


def check(chosen: Iterator[tuple[str, Job]]) -> None:
    """Print each job whose plan is out of bounds, and then the range of planned over measured for each target."""
    ratios = defaultdict(list)
    common.heading("Out of bounds", ["network", "options", "flash", "planned", "stack", "planned"])
    for name, job in chosen:
        try:
            found = verify(compile_job(job), 6)
        except BudgetError:
            continue
        if not (found.flash_bytes and found.stack_bytes):
            raise SystemExit(f"{name} {' '.join(job.options.arguments())}: {found.failures}")
        flash, stack = found.planned_flash_bytes / found.flash_bytes, found.planned_stack_bytes / found.stack_bytes
        ratios[job.target.name].append((flash, stack))
        if not 1 <= flash <= 1.15 or stack < 1:
            options = f"{code_size.build(job)[1]} {job.options.optimize} {','.join(job.queries)}"
            common.row(
                name,
                options,
                found.flash_bytes,
                found.planned_flash_bytes,
                found.stack_bytes,
                found.planned_stack_bytes,
            )
    common.heading("Planned over measured: least, median, most", ["target", "jobs", "flash", "in 1 to 1.15", "stack"])
    for target, pairs in ratios.items():
        flashes, stacks = zip(*pairs, strict=True)
        spans = [f"{min(one):.2f}, {statistics.median(one):.2f}, {max(one):.2f}" for one in (flashes, stacks)]
        common.row(target, len(pairs), spans[0], sum(1 <= flash <= 1.15 for flash in flashes), spans[1])


def main() -> None:
    """Check or fit."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["check", "fit"])
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    common.empty_cache()
    action, networks = (refit, FITTED) if arguments.action == "fit" else (check, HELD_OUT)
    action(itertools.islice(jobs(networks, list(BOARDS), arguments.seed), arguments.jobs))


if __name__ == "__main__":
    main()

"""The bytes of an image's code, estimated without a C compiler.

Each part of the code is a list of counts. `code_bytes.csv` has the size of each thing counted, and `code_factors.csv`
scales each part to a build. benchmarks/footprint.py fits both to gcc's output, and raises them to lie above it.
"""

import csv
import re
from functools import cache
from importlib.resources import files

from cgcompile.machine.functions import Function
from cgcompile.machine.image import Image
from cgcompile.machine.specialise import addresses
from cgcompile.model.job import Job

Counts = dict[str, int]

_THUMB2 = {"cortex-m3": "thumb2", "cortex-m4f": "thumb2", "cortex-m7": "thumb2", "host": "thumb2"}
_HOST_FACTOR = 2  # over Thumb-2; a rough figure, as the host's code is not measured


def _entries(image: Image) -> Counts:
    """The public functions, less the passes that they run."""
    job, queries = image.program.job, image.program.queries
    plain = [query.problem.query for query in queries if query.thresholds]
    wide = [query.problem.query for query in queries if query.needs_wide]
    tested = job.options.self_test
    return {
        "accessors": 1,
        "plain query": len(plain),
        "wide query": len(wide),
        "plain posteriors": "posteriors" in plain,
        "wide posteriors": "posteriors" in wide,
        "filter": "filter" in wide,
        "explanation": sum(kind in ("mpe", "map") for kind in plain + wide),
        "limited mpe": "mpe" in job.queries and not image.search,
        "dropped states": bool(image.descriptors[1]) * len(plain + wide),
        "input loop": (len(job.inputs) > 2) * len(plain + wide),
        "output loop": (len(job.outputs) > 1) * sum(kind in ("posteriors", "filter") for kind in plain + wide),
        "soft inputs": bool(job.soft),
        "several soft inputs": len(job.soft) > 1,
        "soft plain query": bool(job.soft) * len(plain),
        "soft wide query": bool(job.soft) * len(wide),
        "soft and both": bool(job.soft and plain and wide),
        "wide arithmetic": bool(wide or job.soft or tested or image.search),
        "bounds": len(job.bounds),
        "self-test": tested,
        "tested query": tested * len(job.queries),
        "tested posteriors": tested * bool({"posteriors", "filter"}.intersection(job.queries)),
        "tested array": tested * len(image.context.arrays.pool),
    }


def _walkers(image: Image) -> Counts:
    job, has_plain = image.program.job, bool(image.number.plain)
    if [node.loops for node in image.nodes.nodes] == [0]:  # a compiler folds most of the walker away
        return {"lone node": 1}
    plain = image.walks_fast and has_plain
    wide = bool(image.wide) if has_plain else image.walks_fast
    walkers = plain + wide
    return {
        "plain walker": plain,
        "wide walker": wide,
        "second walker": plain and wide,
        "short exponent": wide and image.exponent_bytes < 4,
        "fast walker": plain and image.fast_walk and job.number in job.target.hardware,
        "coded tables": walkers * (image.packing >= 1),
        "banded tables": walkers * (image.packing >= 2),
        "maxima": walkers * image.signature.explains,
        "nests": walkers * (image.nest > 0),
        "third loop": walkers * (image.spans > 2),
    }


def _search(image: Image) -> Counts:
    if not image.search:
        return {}
    job = image.program.job
    return {
        "search": 1,
        "long costs": image.search.costs.bytes > 4,
        "soft search": bool(job.soft),
        "search node": min(len(image.search.structs.nodes), 8),
        "search context": any(node.context for node in image.search.structs.nodes),
    }


def _helpers(image: Image) -> Counts:
    """The compiler's own routines, which stand in for instructions that the processor lacks."""
    job = image.program.job
    if job.number in job.target.hardware or (job.number == "int" and job.target.family != "avr"):
        return {}
    return {
        "products": bool(image.routines),
        "sums": job.queries != ("mpe",),
        "division": bool(job.soft or {"posteriors", "filter"}.intersection(job.queries)),
        "comparisons": bool(image.wide or job.soft or job.bounds or job.options.self_test),
        "conversions": bool(image.search),
        "conversions alone": not image.routines,
    }


def _written(kind: str, functions: list[Function]) -> Counts:
    text = "\n".join(line for function in functions for line in function.lines if not line.startswith("/*"))
    return {
        kind: len(functions),
        f"{kind} operation": sum(function.operations for function in functions),
        f"{kind} value": sum(function.values for function in functions),
        f"{kind} access": text.count("["),
        f"{kind} arithmetic": sum("cgc_cell_t t" in line and "[" not in line for line in text.splitlines()),
        f"{kind} entry": text.count("cgc_wide_of("),
        f"{kind} maximum": text.count("cgc_max("),
    }


def _is_kernel(function: Function) -> bool:
    return function.parameters[0].endswith(" out")


def _chunks(image: Image) -> Counts:
    chunks = [function for function in image.functions if not _is_kernel(function)]
    text = "".join(line for chunk in chunks for line in chunk.lines)
    cell = image.number.fastest.cell_bytes
    offsets = [cell * int(index) for index in re.findall(r"cells\[(\d+)\]", text)]
    return _written("chunk", chunks) | {
        "row": text.count("*const p"),
        "value past 32": sum(max(chunk.values - 32, 0) for chunk in chunks),  # these tend to be spilled
        "row key": text.count("registers["),
        "cell": len(offsets),
        "cell past 128 bytes": sum(offset >= 128 for offset in offsets),
        "cell past 1K": sum(offset >= 1024 for offset in offsets),
    }


def _kernels(image: Image) -> Counts:
    kernels = list(filter(_is_kernel, image.functions))
    lines = [line for kernel in kernels for line in kernel.lines]
    return _written("kernel", kernels) | {
        "parameter": sum(len(kernel.parameters) for kernel in kernels),
        "loop": sum(kernel.loops for kernel in kernels),
        "inner loop": sum(max(kernel.loops - 1, 0) for kernel in kernels),
        "narrowed loop": sum("= cgc_first(" in line for line in lines),
        "stride": sum(line.count("(i") for line in lines),
        "kernel clear": sum("cgc_clear(" in line for line in lines),
    }


def _passes(image: Image) -> Counts:
    """The calls of the fast passes, and the loops around them."""
    lines = [line.partition("/*")[0] for routine in image.routines for stage in routine.stages for line in stage]
    return {
        "call": sum(");" in line for line in lines),
        "address": sum(len(addresses(line)) for line in lines),
        "register": sum(line.count("registers[") for line in lines),
        "pass loop": sum("for (" in line for line in lines),
        "pass clear": sum("cgc_clear(" in line for line in lines),
    }


def counts(image: Image) -> dict[str, Counts]:
    """What each part of the code consists of."""
    parts = (_entries, _walkers, _search, _helpers, _chunks, _kernels, _passes)
    return {part.__name__.lstrip("_"): part(image) for part in parts}


def build(job: Job) -> tuple[str, str]:
    """A job's column of `code_bytes.csv`, and its row of `code_factors.csv`."""
    target = job.target
    level = "Os" if target.family == "avr" or job.options.optimize == "size" else "O2"
    arithmetic = job.number + "-fpu" * (job.number in target.hardware)
    kind = "int" if job.number == "int" else "fpu" if job.number in target.hardware else "soft"
    style = f"{kind} {'avr' if target.family == 'avr' else level}"
    return style, f"{_THUMB2.get(target.name, target.name)} {arithmetic} {level}"


@cache
def _table(name: str) -> dict[str, dict[str, float]]:
    header, *rows = csv.reader(files(__package__).joinpath(name).read_text("ascii").splitlines(), skipinitialspace=True)
    return {label: dict(zip(header[1:], map(float, cells), strict=True)) for label, *cells in rows}


def code_bytes(image: Image) -> dict[str, int]:
    """The size of each part of the code."""
    job = image.program.job
    column, row = build(job)
    sizes, factors = _table("code_bytes.csv"), _table("code_factors.csv")[row]
    scale = _HOST_FACTOR if job.target.family == "host" else 1
    return {
        part: round(scale * factors[part] * sum(count * sizes[thing][column] for thing, count in things.items()))
        for part, things in counts(image).items()
    }

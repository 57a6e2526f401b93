"""The plan as one self-contained HTML page."""

from collections.abc import Sequence
from dataclasses import dataclass

import jinja2

from cgcompile.bnb.method import SEARCH
from cgcompile.c.printer import Printer
from cgcompile.c.render import packaged
from cgcompile.machine.program import MachineProgram
from cgcompile.machine.structs import Struct, size_of
from cgcompile.model.targets import Target
from cgcompile.report.chart import chart
from cgcompile.report.figures import Report
from cgcompile.report.pictures import pictures
from cgcompile.report.text import printable
from cgcompile.version import MARK, __version__

_LARGEST_TABLES = 10
_LARGEST_MEMBERS = 5


@dataclass(frozen=True)
class Bar:
    """A labelled number of bytes. `percent` is its share of the whole."""

    label: str
    size: int
    percent: float
    detail: str = ""


def page(program: MachineProgram, report: Report, curve: Sequence[tuple[int, int]]) -> str:
    """The page. `curve` holds (RAM bytes, work) of the first query."""
    job, printer = program.interface.job, Printer(program, "")
    arrays = {array: array.bytes(job.target) for array in program.checked_arrays}
    names = {array: printer.name(array) for array in program.arrays}
    ram = {
        "workspace": report.workspace_bytes,
        "evidence and result": report.ram_bytes - report.workspace_bytes - report.stack_bytes,
        "stack, at most": report.stack_bytes,
    }
    largest = sorted(arrays, key=lambda array: -arrays[array])[:_LARGEST_TABLES]
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: packaged("templates", f"page/{name}")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["grouped"] = "{:,}".format
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template("page.html.j2").render(
        mark=f"{MARK} {__version__}",
        title=printable(job.network.name),
        job=job,
        variables=len(job.network.variables),
        report=report,
        ram=_bars(ram),
        flash=_bars(report.flash),
        arrays=len(arrays),
        tables=[
            Bar(names[array], arrays[array], 100 * arrays[array] / report.flash_bytes, printable(array.comment))
            for array in largest
        ],
        chart=chart(curve, (report.ram_bytes, report.work)),
        pictures=pictures(program, report),
        search_memory=_search_memory(program.search.memory, job.target) if program.search else [],
        search_method=SEARCH,
    )


def _search_memory(memory: Struct, target: Target) -> list[Bar]:
    """The largest arrays of branch and bound's part of the workspace."""
    sizes = {member: size_of(member.type, target) * (member.length or 1) for member in memory.members}
    bars = [
        Bar(member.name, size, 100 * size / size_of(memory, target), member.comment) for member, size in sizes.items()
    ]
    return sorted(bars, key=lambda bar: -bar.size)[:_LARGEST_MEMBERS]


def _bars(parts: dict[str, int]) -> list[Bar]:
    total = sum(parts.values())
    return [Bar(label, size, 100 * size / total) for label, size in parts.items() if size]

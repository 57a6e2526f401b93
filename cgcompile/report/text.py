"""Figures and answers as text for a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from cgcompile.bnb.method import SEARCH
from cgcompile.model.targets import TARGETS
from cgcompile.report.figures import Report

_BAR = 30
_EIGHTHS = " ▏▎▍▌▋▊▉"
_ARITHMETICS = {  # that the compiler chose in place of the number type's own
    "long": ", in long arithmetic so that rounding cannot add up",
    "log": ", in logarithms, which are faster and are proved accurate for this model",
}


def printable(name: str) -> str:
    """A name from a model, with anything that a terminal would act on spelled out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in name)


def plan_text(report: Report) -> str:
    """What `plan` prints."""
    flash = ", ".join(f"{part} {size:,}" for part, size in report.flash.items() if size)
    interface = report.ram_bytes - report.workspace_bytes - report.stack_bytes
    lines = [
        f"target  {report.target}, {report.number}{_ARITHMETICS.get(report.arithmetic, '')}",
        f"RAM     {report.ram_bytes:,} bytes (workspace {report.workspace_bytes:,}, "
        f"evidence{', belief' * bool(report.parts)} and result {interface:,}, stack at most {report.stack_bytes:,})",
        f"flash   {report.flash_bytes:,} bytes ({flash})",
    ]
    if report.parts:
        count, most = len(report.parts), max(map(len, report.parts))
        kind = "APPROXIMATE answers, from clusters" if report.approximate else "exact"
        lines.append(
            f"belief  {kind}: {count:,} part{'s' * (count > 1)}, the largest of {most} variable{'s' * (most > 1)}"
        )
    if report.reading_instructions:
        lines.append(f"sensors at most {report.reading_instructions:,} {_unit(report.target)} for each reading")
    for query, figures in report.queries.items():
        lines += (
            _search_lines(query, figures)
            if figures["method"] == SEARCH
            else _schedule_lines(query, figures, report.target)
        )
        lines.append(f"  etree {len(figures['nodes']):,} nodes, width {figures['width']}, height {figures['height']}")
        if spaces := figures["spaces"]:
            lines.append(_space_line("AND/OR", spaces["and_or"], f"induced width {spaces['induced_width']}"))
            lines.append(_space_line("OR", spaces["or"], f"path width {spaces['path_width']}"))
    return "\n".join(lines)


def _unit(target: str) -> str:
    return "cycles" if TARGETS[target].family == "avr" else "instructions"


def _schedule_lines(query: str, figures: Mapping[str, Any], target: str) -> list[str]:
    cells = ", ".join(f"{count:,} {scheme}" for scheme, count in figures["cache_cells"].items())
    rerun = ", with a rerun in wide arithmetic for very unlikely evidence" if figures["wide_pass"] else ""
    time = [
        f"  time  at most {count:,} {_unit(target)} a call" for count in filter(None, [figures["worst_instructions"]])
    ]
    return [
        f"{query}, by a schedule" if query == "mpe" else query,
        f"  cache {figures['cache_bytes']:,} bytes (cells before sharing: {cells})",
        f"  work  {figures['work']:,} a pass; at most {figures['worst_work']:,} multiply-adds a call{rerun}",
        *time,
    ]


def _search_lines(query: str, figures: Mapping[str, Any]) -> list[str]:
    return [
        f"{query}, by branch and bound with an i-bound of at most {figures['ibound']}",
        f"  arena {figures['cache_bytes']:,} bytes for tables, mini-buckets and the cache",
        "  work  depends on the evidence; a step limit bounds it",
    ]


def _space_line(name: str, space: Mapping[str, Any], width: str) -> str:
    def count(key: str) -> str:
        log = space[f"log10_{key}"]
        return f"{space[key]:,}" if (log or 0) < 12 else f"10^{log:.1f}"

    return f"  {name} space: N(T) {count('N')}, C(T) {count('C')}, R(T) {space['R']:.3g}, {width}"


def curve_text(points: Sequence[tuple[int, int]]) -> str:
    """The memory-against-work curve as a table."""
    return "\n".join([f"{'RAM bytes':>14} {'work':>18}", *(f"{ram:>14,} {work:>18,}" for ram, work in points)])


def posteriors_text(posteriors: Mapping[str, Mapping[str, float]], bars: bool) -> str:
    """Each variable's posterior, a state to a line."""
    width = min(max((len(printable(state)) for states in posteriors.values() for state in states), default=0), 32)
    lines = []
    for name, states in posteriors.items():
        lines.append(printable(name))
        for state, probability in states.items():
            whole, part = divmod(round(probability * _BAR * 8), 8)
            bar = "█" * whole + _EIGHTHS[part] if bars else ""
            lines.append(f"  {printable(state):<{width}}  {probability:<12.6g} {bar}".rstrip())
    return "\n".join(lines)

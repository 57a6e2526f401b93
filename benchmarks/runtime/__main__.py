"""Measure the runtime on every chip, and write cgcompile/machine/measured.toml. Run it after any change to runtime_c/
or to the templates of the public functions."""

import argparse
import itertools
import math
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.runtime import samples
from benchmarks.runtime.builds import BUILDS, CHIPS, measure
from cgcompile.arithmetic import NUMBERS, log
from cgcompile.machine import measured
from cgcompile.model.targets import TARGETS

FILE = Path(measured.__file__).with_name("measured.toml")
_HEAD = """# Written by `python -m benchmarks.runtime`. Do not edit.
#
# `bytes` and times have a column for each build, and `frame` one for each chip. -1 stands for what a chip never has.
# A time is in instructions, or in cycles on AVR.
"""
Cells = dict[tuple[str, str, str], dict[str, object]]  # by section, table and row: the value for each column


def _jobs(chips: list[str], sections: list[str]) -> Iterator[tuple[str, str, str, str]]:
    for chip, section in itertools.product(chips, sections):
        numbers = {"long": tuple(NUMBERS), "log": log.SERVES}.get(section, (section,))
        for number, name in itertools.product(numbers, samples.SECTIONS[section]):
            if number != "f64" or TARGETS[chip].family != "avr":
                yield chip, number, section, name


def _kept(chips: list[str], sections: list[str]) -> Cells:
    """What the file has on all but these sections of these chips."""
    cells: Cells = defaultdict(dict)
    old = tomllib.loads(FILE.read_text()) if FILE.exists() else {"builds": [], "chips": []}
    builds, others = old.pop("builds"), old.pop("chips")
    for section, tables in old.items():
        again = chips if section in sections else []
        if set(again) == set(CHIPS):
            continue
        rows = [("times", row, builds, values) for row, values in tables["times"].items()]
        for row, one in tables["routines"].items():
            rows += [("bytes", row, builds, one["bytes"]), ("frame", row, others, one["frame"])]
            cells[section, "calls", row]["before"] = frozenset(one["calls"].split())
        for table, row, columns, values in rows:
            cells[section, table, row] = {
                c: v for c, v in zip(columns, values, strict=True) if c.split()[0] not in again
            }
    return cells


def _text(cells: Cells) -> str:
    builds = [" ".join(build) for build in BUILDS]
    lines = [_HEAD, f"builds = {builds}".replace("'", '"'), f"chips = {CHIPS}".replace("'", '"')]

    def columns(key: tuple[str, str, str], names: list[str]) -> list[int]:
        return [math.ceil(cells[key].get(name, -1)) for name in names]

    for section in samples.SECTIONS:
        lines.append(f"\n[{section}.routines]")
        for row in sorted(row for own, table, row in cells if (own, table) == (section, "bytes")):
            calls = " ".join(sorted(frozenset().union(*cells[section, "calls", row].values())))
            figures = (
                f"bytes = {columns((section, 'bytes', row), builds)}, frame = {columns((section, 'frame', row), CHIPS)}"
            )
            lines.append(f'"{row}" = {{ {figures}, calls = "{calls}" }}')
        lines.append(f"\n[{section}.times]")
        events = sorted(row for own, table, row in cells if (own, table) == (section, "times"))
        lines += [f'"{row}" = {columns((section, "times", row), builds)}' for row in events]
    return "\n".join(lines) + "\n"


def main() -> None:
    """Measure, and write the file."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chips", nargs="*", default=CHIPS, help="measure only these again")
    every = list(samples.SECTIONS)
    parser.add_argument("--sections", nargs="+", choices=every, default=every, help="and only these arithmetics")
    parser.add_argument("--processes", type=int, help="to run at once (default: one for each core)")
    chosen = parser.parse_args()
    cells = _kept(chosen.chips, chosen.sections)
    with ProcessPoolExecutor(chosen.processes) as pool:
        for found in pool.map(measure, _jobs(chosen.chips, chosen.sections)):
            for section, table, row, column, value in found:
                known = cells[section, table, row]
                known[column] = (frozenset.union if table == "calls" else max)(value, known.get(column, value))
    FILE.write_text(_text(cells))


if __name__ == "__main__":
    main()

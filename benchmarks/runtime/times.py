"""The instructions that each event of the runtime takes.

Every trial runs with several sets of operands, and an event's time is the longest of those.
"""

import re
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from benchmarks.runtime import samples, tape_trials, walker_trials
from benchmarks.runtime.operands import operands
from benchmarks.runtime.trial import FEW, MANY, Trial
from cgcompile.c.render import environment
from cgcompile.c.signature import Signature
from cgcompile.host.library import write_files
from cgcompile.machine.program import MachineProgram
from cgcompile.verify.chip import Compiler, Emulator

_FIRST_DIGIT = MANY + 1
_READINGS = {"near": 1.3, "small": 2e-6, "far": -900.0}  # from the first mean of the samples' sensor


def _variables(role: str, call: str, count: int, kept: int, flags: str) -> Trial:
    listed = ", ".join([f"{{0, 0, {kept + ('DROPS' in flags)}, {kept}, {flags}}}"] * count)
    return Trial(role, call.replace("#", f"@, {count}U"), f"static const CGC_ROM cgc_variable_t @[] = {{{listed}}};")


def _roles(program: MachineProgram) -> list[str]:
    return [role for role, count in program.workspace.counts.items() if count]


def _trials(program: MachineProgram, n: int) -> Iterator[tuple[str, Trial]]:
    soft = bool(program.interface.job.soft)
    for role in _roles(program):
        cells = role.upper()
        yield from ((f"{role} {name}", trial) for name, trial in walker_trials.trials(program, role, n))
        call = f"cgc_{role}_posteriors(#, {cells}, 15U, posteriors);"
        yield f"{role} outputs", _variables(role, call, n, 1, "CGC_OUTPUT")
        yield f"{role} posteriors", _variables(role, call, 1, n, "CGC_OUTPUT")
        weigh = "cgc_weigh_plain(#, &evidence, PLAIN, &total);" if role == "plain" else "cgc_weigh(#, &evidence, WIDE);"
        weigh += f" (void)cgc_rests_on_the_least(evidence.likelihood, {n}U, INT32_MIN);" * (role == "wide")
        call = f"(void)cgc_likelihoods_valid(#, &evidence); {weigh}"
        if soft:
            yield f"{role} soft inputs", _variables(role, call, n, 1, "CGC_SOFT | CGC_DROPS")
            yield f"{role} likelihoods", _variables(role, call, 1, n, "CGC_SOFT | CGC_DROPS")
    role = list(_roles(program))[-1]
    call = f"cgc_{role}_posteriors(#, {role.upper()}, 15U, posteriors);"
    yield "spread", _variables(role, call, 1, n, "CGC_OUTPUT | CGC_DROPS")
    if program.has_priors:
        data = f"static const CGC_ROM cgc_prior_t @[{n}] = {{{{0, 0}}}};"
        before = "scaled.mantissa = (cgc_mantissa_t)1; scaled.exponent = 0;"
        yield "priors", Trial(role, f"cgc_weigh_priors(@, {n}U, REGISTERS, &scaled);", data, before)
    yield "variables", _variables(role, f"cgc_{role}_posteriors(#, {role.upper()}, 0U, posteriors);", n, 1, "0")
    yield "export", Trial(role, "cgc_wide_export(&scaled, &total);")
    if not soft:
        call = "(void)cgc_observe(#, &evidence, REGISTERS);"
        yield "inputs", _variables(role, call, n, 2, "0")
        yield "checked inputs", _variables(role, call, n, 1, "CGC_REQUIRED | CGC_INDEXED | CGC_DROPS")
        yield "kept states", _variables(role, call, 1, n, "CGC_DROPS")
    if program.switches["MAXIMA"]:
        yield "explained", _variables(role, "cgc_explain(#, REGISTERS, 0U, states);", n, 1, "CGC_DROPS")
    if program.switches["CHECKS_TALLIES"]:
        call = "(void)cgc_tallies_reach(#, PLAIN, &REGISTERS[2], 1e-30F, true);"
        yield "tallies", _variables("plain", call, n, 1, "CGC_OUTPUT")
        yield "tested cells", _variables("plain", call, 1, n, "CGC_OUTPUT")
    yield from tape_trials.trials(program, n) if program.tape else ()
    if soft:
        sensor = len(program.interface.job.inputs) - 1
        for name, reading in _READINGS.items():
            unit = program.interface.reading_units[-1]
            number = round(reading * unit.scale) if unit.name else program.number.mantissa.spelled(reading)
            yield f"reading {name}", Trial(role, f"(void)m_{unit.function}(&evidence, {sensor << 16}UL, {number});")
            call = "cgc_write_density(evidence.likelihood, cgc_normals, &real);"
            yield (
                f"density {name}",
                Trial(
                    role,
                    call,
                    "",
                    f"(void)cgc_split(&real, {number}); real.exponent -= {unit.shift and unit.shift - 64};",
                ),
            )
        yield "passed inputs", _variables(role, "size_t start; (void)cgc_soft_place(#, &start);", n, 1, "CGC_SOFT")
    if program.belief:
        yield from _belief_trials(n)


def _belief_trials(n: int) -> Iterator[tuple[str, Trial]]:
    """A whole step's opening and keeping, and the same two for more parts, and for a longer part."""
    call = "cgc_wide_t mass; (void)cgc_begin_step(&room.belief, WIDE, &mass, &total); cgc_set_one(&mass); "
    yield (
        "whole belief",
        Trial("wide", call + "cgc_end_step(&room.belief, WIDE, &mass, &total, &scaled);", "", "set_belief(set);"),
    )
    for name, parts in {"parts": ["{0, 1, 0, 0}"] * n, "cells": [f"{{0, {n}, 0, 0}}"]}.items():
        data = f"static const CGC_ROM cgc_part_t @[] = {{{', '.join(parts)}}};"
        call = f"(void)cgc_open_belief(@, {len(parts)}U, &room.belief, WIDE, &total); "
        call += f"cgc_keep_belief(@, {len(parts)}U, &room.belief, WIDE, &total);"
        yield f"belief {name}", Trial("wide", call, data, "set_belief(set);")


def measure(program: MachineProgram, compiler: Compiler, folder: Path, large: bool) -> dict[str, float]:
    """The time of each event that this sample can show."""
    pairs = [(name, n, trial) for n in (FEW, MANY) for name, trial in _trials(program, n)]
    trials = [
        Trial(one.role, one.call.replace("@", f"data_{at}"), one.data.replace("@", f"data_{at}"), one.before)
        for at, (_, _, one) in enumerate(pairs)
    ]
    job, number = program.interface.job, program.number
    real = np.finfo(number.mantissa.kind)
    least, most = (real.smallest_subnormal, real.max) if number.is_real else (1, 1)
    spelled = number.mantissa.spelled if number.is_real else str
    record = {
        "program": program, "job": job, "signature": Signature(job), "number": number, "trials": trials,
        "operands": operands(program), "board": compiler.board, "least_likelihood": spelled(least),
        "most_likelihood": spelled(most), "tiny": 2.0 ** -(walker_trials.TINY_STEPS * number.wide.step_bits + 8),
        "listings": walker_trials.LISTINGS.values(),
    }  # fmt: skip

    def rendered(name: str) -> str:
        return environment().from_string(Path(__file__).with_name(name).read_text()).render(record)

    files = samples.files(program, large)
    text = re.sub(r"(CGC_FIRST_DIGIT) \d+U", rf"\1 {_FIRST_DIGIT}U", files["m.c"])
    text = re.sub(r"(CGC_ZEROED) \d+U", r"\1 0U", text)
    include = '#include "cgc_evidence.h"'
    files["m.c"] = text.replace(include, rendered("walker_tables.c.j2") + include) + rendered("trials.c.j2")
    files["m.h"] = re.sub(r"registers\[\d+\]", "registers[32]", files["m.h"])
    write_files(folder, files)
    compiler.compile("m.c", "model.o", folder, "-w")
    replies = Emulator(compiler, folder).run(rendered("harness.c.j2"), b"", seconds=120)
    clock = compiler.board.clock
    empty, *counts = (clock.count(*reading) for reading in struct.iter_unpack("<2I", replies))
    events: dict[str, float] = {}
    for row in np.reshape(counts, (len(record["operands"]), len(trials))) - empty + clock.empty_call:
        took = {(name, n): float(count) for (name, n, _), count in zip(pairs, row, strict=True)}
        for event, time in _events(program, took):
            events[event] = max(events.get(event, 0), time)
    return events


def _events(program: MachineProgram, took: Mapping[tuple[str, int], float]) -> Iterator[tuple[str, float]]:
    """Each event's time, as what its trial took over the events that it also contains."""
    one = {name: time for (name, n), time in took.items() if n == FEW}
    more = {name: (took[name, MANY] - time) / (MANY - FEW) for name, time in one.items()}
    for role in _roles(program):
        own = [{name.removeprefix(f"{role} "): time for name, time in all_.items()} for all_ in (one, more)]
        yield from walker_trials.shared_events(*own)
        yield from ((f"{role} {name}", time) for name, time in walker_trials.events(program, role, *own))
        yield f"{role} outputs", one[f"{role} outputs"] - more[f"{role} outputs"]
        yield f"{role} output", more[f"{role} outputs"] - more[f"{role} posteriors"]
        yield f"{role} posterior", more[f"{role} posteriors"]
        if f"{role} likelihoods" in more:
            yield f"{role} soft input", more[f"{role} soft inputs"]
            yield f"{role} likelihood", more[f"{role} likelihoods"]
    yield "spread state", more["spread"] - more[f"{_roles(program)[-1]} posteriors"]
    register = more[f"{_roles(program)[0]} cleared"] + 1  # it is cleared as a cell is, but as a volatile
    yield "wide export", one["export"]
    yield "register", register
    same = {"prior": "priors", "variable": "variables", "kept state": "kept states"}
    same |= {"explained variable": "explained", "tested tally": "tallies", "tested cell": "tested cells"}
    yield from ((event, more[name]) for event, name in same.items() if name in more)
    if "inputs" in more:
        yield "observe", one["inputs"] - more["inputs"]
        yield "input" if program.switches["CHECKS_INPUTS"] else "bare input", more["inputs"]
        yield "checked input", more["checked inputs"] - more["inputs"]
    if "priors" in more:
        yield "priors", one["priors"] - more["priors"]
    yield from tape_trials.events(one, more) if program.tape else ()
    if "passed inputs" in more:
        densities = [one[f"density {name}"] for name in _READINGS]
        yield from (
            ("density", max(densities) + more[f"{role} likelihoods"]),
            ("input before a sensor", more["passed inputs"]),
        )
        yield "reading", max(one[f"reading {name}"] for name in _READINGS) - 2 * min(densities)
    if program.belief:
        cell, part = more["belief cells"], more["belief parts"] - more["belief cells"]
        yield from (("belief cell", cell), ("belief part", max(part, 0)))
        yield "carried variable", cell / 8  # a half word of the layout, where a cell is three words that are read twice
        if len(program.interface.part_cells) == 1:
            yield "belief", one["whole belief"] - more["belief parts"]

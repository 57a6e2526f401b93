"""Measuring one sample in every build of one chip."""

import re
import tempfile
from pathlib import Path

from benchmarks.runtime import samples, sizes, times
from cgcompile.machine.routines import TIMES, features
from cgcompile.model.targets import TARGETS
from cgcompile.verify.chip import Compiler

CHIPS = [name for name, target in TARGETS.items() if target.is_chip]
BUILDS = [(chip, flag) for chip in CHIPS for flag in ("-Os", "-O2") if flag == "-Os" or TARGETS[chip].family != "avr"]
_LEVELS = ("-Og", "-Os", "-O2", "-O3")  # at which the stack bound holds
_TIMED = ("tallies", "rerun", "hard", "all", "filter", "hard filter", "parted filter")
_OF_THE_SWEEP = re.compile(r" (sum|skipped) | plain entry")


def measure(job: tuple[str, str, str, str]) -> list[tuple[str, str, str, str, object]]:
    """For one sample: the section, table, row, column and value of each measurement."""
    chip, number, section, name = job
    program, target, found = samples.program(samples.SECTIONS[section][name], chip, number, section), TARGETS[chip], []
    own = [flag for build, flag in BUILDS if build == chip]
    runs = [(None, flag, large) for flag in own for large in (False, True)]
    runs += [(None, flag, True) for flag in _LEVELS if flag not in own]
    runs += [("clang", flag, True) for flag in _LEVELS if target.family != "avr"]
    texts = {large: samples.files(program, large) for large in (False, True)}
    with tempfile.TemporaryDirectory() as scratch:
        for cc, flag, large in runs:
            compiler, planned = Compiler.of(target, flag, cc), cc is None and flag in own
            for (routine, has), one in sizes.measure(
                program, texts[large], compiler, Path(scratch), planned and large
            ).items():
                row = " +".join([routine, *sorted(has)])
                found += [(section, "frame", row, chip, one.frame), (section, "calls", row, chip, one.calls)]
                found += [(section, "bytes", row, f"{chip} {flag}", one.bytes)] * planned
            if planned and name in _TIMED:
                events = times.measure(program, compiler, Path(scratch), large)
                for event, time in events.items():
                    # Only the general sweep's events depend on the features. The others have one row, with them all.
                    kept = features(program, TIMES) if _OF_THE_SWEEP.search(event) else ("maxima", "packs")
                    found.append((section, "times", " +".join([event, *sorted(kept)]), f"{chip} {flag}", max(time, 0)))
    return found

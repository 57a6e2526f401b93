"""`cgcompile verify`."""

import argparse

from cgcompile.cli.common import compiled, note, print_json, read_job
from cgcompile.verify import Verification, verify

_FAILURES_SHOWN = 8


def execute(arguments: argparse.Namespace) -> int:
    """Verify the model. The exit code is 1 if it fails."""
    model = compiled(read_job(arguments))
    found = verify(model, arguments.cases, model.job.options.seed, arguments.cc, arguments.cflags)
    if arguments.json:
        print_json(found.as_dict())
    else:
        print(_text(model.signature.name, found))
    note(found.failures[:_FAILURES_SHOWN])
    if len(found.failures) > _FAILURES_SHOWN:
        note([f"and {len(found.failures) - _FAILURES_SHOWN:,} more failures"])
    return 0 if found.ok else 1


def _text(name: str, found: Verification) -> str:
    lines = [
        f"{name} for {found.target}, {found.number}: {'passed' if found.ok else 'FAILED'}",
        f"  cases   {found.cases:,} ({found.impossible_cases:,} impossible, {found.bad_cases:,} malformed)",
        f"  error   {found.max_error:.1e} in a posterior, {found.max_log10_error:.1e} in a log10 "
        f"(tolerance {found.tolerance:.0e})",
    ]
    if found.approximation_error is not None:
        lines.append(
            f"  approximate: a posterior differs from the exact filter's by {found.mean_approximation_error:.1e} on "
            f"average, and by at most {found.approximation_error:.1e}, in these cases"
        )
    elif found.approximate:
        lines.append("  approximate: the exact filter is too wide to compare with; verify a smaller model of its kind")
    if found.counts is not None:
        unit = "instructions" if found.cycles is None else "cycles"
        planned = f" (planned {found.planned_worst_instructions:,})" if found.planned_worst_instructions else ""
        lines += [
            f"  flash   {found.flash_bytes:,} bytes (planned {found.planned_flash_bytes:,})",
            f"  RAM     {found.ram_bytes:,} bytes, {found.stack_bytes:,} of them stack "
            f"(planned {found.planned_ram_bytes:,})",
            f"  a call  at most {found.cycles or found.instructions or 0:,} {unit} in these cases, emulated",
            f"  worst   {found.worst_instructions or 0:,} {unit} on the longest path{planned}",
        ]
        if "reading" in found.counts:
            lines.append(f"  sensors at most {found.counts['reading']:,} {unit} for each reading")
    return "\n".join(lines)

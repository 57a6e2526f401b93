"""`cgcompile build`."""

import argparse

from cgcompile.cli.common import compiled, read_job


def execute(arguments: argparse.Namespace) -> int:
    """Write the library."""
    model = compiled(read_job(arguments))
    model.write(arguments.folder)
    report = model.report
    print(
        f"{arguments.folder}: {model.signature.name} for {report.target}, {report.number}: "
        f"at most {report.ram_bytes:,} bytes of RAM, and {report.flash_bytes:,} of flash"
    )
    return 0

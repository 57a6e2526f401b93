"""`cgcompile plan`."""

import argparse
from pathlib import Path

from cgcompile.budget.curve import curve
from cgcompile.cli.common import print_json, progress_bar, read_job
from cgcompile.host.output import write_all
from cgcompile.pipeline import compile_to_machine
from cgcompile.report.figures import report
from cgcompile.report.text import curve_text, plan_text


def execute(arguments: argparse.Namespace) -> int:
    """Show what the model will cost."""
    job = read_job(arguments)
    with progress_bar() as meter:
        compiled = compile_to_machine(job, meter)
        points = curve(compiled.build, compiled.planners) if arguments.curve or arguments.html else []
    figures = report(compiled.build)
    if arguments.html:
        from cgcompile.report.page import page

        path = Path(arguments.html)
        write_all(path.parent, {path.name: page(compiled.build.program, figures, points)})
    if arguments.json:
        records = [{"ram_bytes": ram, "work": work} for ram, work in points]
        print_json(figures.as_dict() | ({"curve": records} if points else {}))
    else:
        print(plan_text(figures))
        if arguments.curve:
            print("\n" + curve_text(points))
    return 0

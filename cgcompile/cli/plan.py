"""`cgcompile plan`."""

import argparse
from pathlib import Path

from cgcompile.cli.common import print_json, progress_bar, read_job
from cgcompile.host.output import write_all
from cgcompile.pipeline import Compiler
from cgcompile.report.figures import report
from cgcompile.report.text import curve_text, plan_text


def execute(arguments: argparse.Namespace) -> int:
    """Show what the model will cost."""
    job = read_job(arguments)
    with progress_bar() as meter:
        compiler = Compiler(job, meter)
        image = compiler.image()
        curve = compiler.curve(image) if arguments.curve or arguments.html else []
    figures = report(image)
    if arguments.html:
        from cgcompile.report.page import page

        path = Path(arguments.html)
        write_all(path.parent, {path.name: page(image, figures, curve)})
    if arguments.json:
        points = [{"ram_bytes": ram, "work": work} for ram, work in curve]
        print_json(figures.as_dict() | ({"curve": points} if curve else {}))
    else:
        print(plan_text(figures))
        if arguments.curve:
            print("\n" + curve_text(curve))
    return 0

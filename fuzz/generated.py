"""`python -m fuzz.generated`: generated entry points under libFuzzer, ASan and UBSan."""

import argparse
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from cgcompile.api import Model
from cgcompile.cli.common import compiled, read_job
from cgcompile.cli.main import add_options
from cgcompile.model.errors import Error
from fuzz.generated_target import NAME, build, random_model, run, write


def _models(arguments: argparse.Namespace) -> Iterator[tuple[str, Model]]:
    """Each model to fuzz, with the name of its folder."""
    if arguments.model:
        arguments.name = NAME
        yield Path(arguments.model).name, compiled(read_job(arguments))
    else:
        for number in range(arguments.first, arguments.first + arguments.models):
            yield f"random-{number}", random_model(number)


def main() -> int:
    """Fuzz each model in turn. Return 1 if anything was found."""
    parser = argparse.ArgumentParser(prog="python -m fuzz.generated", description="Fuzz the generated entry points.")
    parser.add_argument("model", metavar="MODEL", nargs="?", help="a model file (default: seeded random models)")
    parser.add_argument("--seconds", type=int, default=2, help="for each model")
    parser.add_argument("--models", type=int, default=24, help="how many random models")
    parser.add_argument("--first", type=int, default=0, help="the number of the first random model")
    parser.add_argument("--fuzz-seed", type=int, default=1)
    parser.add_argument("--folder", type=Path, default=Path("build/fuzz/generated"), help="for programs and finds")
    add_options(parser.add_argument_group("options for MODEL"))
    arguments = parser.parse_args()
    found = False
    for title, model in _models(arguments):
        folder = arguments.folder / title
        write(model, folder)
        build(folder)
        done = run(folder, f"-max_total_time={arguments.seconds}", f"-seed={arguments.fuzz_seed}")
        (folder / "log.txt").write_text(done.stderr, encoding="utf-8")
        print(f"{title} ({model.job.number}, {model.job.options.optimize}): ", end="")
        if done.returncode:
            found = True
            print("FOUND", *re.findall(r"^.*(?:broken promise|runtime error|SUMMARY).*", done.stderr, re.MULTILINE)[:1])
            for saved in re.findall(r"Test unit written to (\S+)", done.stderr):
                print(f"  again: {shlex.join([str(folder / 'fuzzer'), str(folder / saved)])}")
            print(f"  log:   {folder / 'log.txt'}", flush=True)
        else:
            print(done.stderr.splitlines()[-1], flush=True)
    return int(found)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Error as error:
        print(error, file=sys.stderr)
        sys.exit(2)

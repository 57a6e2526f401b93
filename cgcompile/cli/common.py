"""What the commands share: reading the job, showing progress, and writing notes and JSON."""

import argparse
import contextlib
import json
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from cgcompile.api import Model, compile_job, dumped
from cgcompile.cli.options import read_options
from cgcompile.etree.anneal import Progress
from cgcompile.etree.strategy import Meter, no_meter
from cgcompile.model.job import Job
from cgcompile.model.network import Network
from cgcompile.readers import load


def note(notes: Iterable[str]) -> None:
    """Tell the user something, on standard error."""
    for text in notes:
        print(f"cgcompile: {text}", file=sys.stderr)


def print_json(value: object) -> None:
    """Write one JSON object."""
    print(json.dumps(value, allow_nan=False))


def read_network(arguments: argparse.Namespace) -> Network:
    """The model that the command names."""
    network = load(arguments.model)
    note(network.notes)
    return network


def read_job(arguments: argparse.Namespace, network: Network | None = None, **defaults: Any) -> Job:
    """The model with its options. `defaults` stand in for options that were not given.

    Any `--dump` is printed now: to standard error, if standard output is for a program to read.
    """
    options = read_options(arguments, **defaults)
    job = Job.of(network or read_network(arguments), options)
    if job.parts and job.parts.approximate:
        note(["the answers are approximate, as --clusters cuts the belief; `verify` measures by how much"])
    if arguments.dump:
        is_data = any(vars(arguments).get(name) for name in ("json", "uai")) or isinstance(
            vars(arguments).get("cases"), str
        )
        print(dumped(job, arguments.dump), file=sys.stderr if is_data else sys.stdout)
    return job


@contextlib.contextmanager
def progress_bar() -> Iterator[Meter]:
    """A meter for the tree search, which shows a bar on a terminal."""
    if not sys.stderr.isatty():
        yield no_meter
        return
    from tqdm import tqdm

    with tqdm(total=0, desc="tree search", unit="step", unit_scale=True, leave=False, delay=0.5) as bar:

        def advance(steps: int) -> None:
            bar.update(steps)

        def meter(steps: int) -> Progress:
            bar.total = (bar.total or 0) + steps
            return advance

        yield meter


def compiled(job: Job) -> Model:
    """The job, compiled."""
    with progress_bar() as meter:
        return compile_job(job, meter)

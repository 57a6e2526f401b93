"""Time through the command line and Python: start-up, planning, logs, reading, and growth with the network's size."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import cgcompile
from benchmarks import common, engines
from benchmarks.common import duration, heading, row
from benchmarks.speed import draw_cases
from benchmarks.timing import best_time
from cgcompile.model.network import Network
from cgcompile.reference.sampling import sample


def command(*words: object) -> float:
    """The time of one whole command."""
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "cgcompile", *map(str, words)], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def write_bif(network: Network, path: Path) -> Path:
    """A network as a file."""
    names = [variable.name for variable in network.variables]
    lines = [
        f"variable {v.name} {{ type discrete [{len(v.states)}] {{ {', '.join(v.states)} }}; }}"
        for v in network.variables
    ]
    for table in network.tables:
        family = " ".join(f'"{names[variable]}"' for variable in (table.scope[-1], *table.scope[:-1]))
        values = " ".join(map(str, np.moveaxis(table.values, -1, 0).ravel().tolist()))
        lines.append(f"probability ( {family} ) {{ table {values}; }}")
    path.write_text("\n".join(lines))
    return path


def alarm(folder: Path) -> None:
    """A small model, through each interface."""
    path, network = common.network_path("alarm"), common.network("alarm")
    row("`cgcompile --help`", duration(min(command("--help") for _ in range(5))))
    row("A first `run` on ALARM", duration(command("run", path, "-e", "BP=LOW")))
    row("A second", duration(command("run", path, "-e", "BP=HIGH")))
    leaves, rng = common.leaves(network), np.random.default_rng(0)
    states = sample(network, 100_000, rng)
    for title, columns in (("its 11 leaves", leaves), ("all 37 variables", range(37))):
        cells = [np.array(network.variables[v].states)[states[:, v]].tolist() for v in columns]
        lines = [[network.variables[v].name for v in columns], *zip(*cells, strict=True)]
        (folder / "log.csv").write_text("".join(",".join(line) + "\n" for line in lines))
        row(
            f"`run --cases`, 100,000 rows of {title}, all posteriors",
            duration(command("run", path, "--cases", folder / "log.csv")),
        )
    cases = draw_cases(network, rng)[1:]
    call = next(t for engine, query, _, t in engines.ours(network, cases) if (engine, query) == ("call", "posteriors"))
    model = cgcompile.compile(network, optimize="speed")
    evidence = {network.variables[v].name: network.variables[v].states[states[0, v]] for v in leaves}
    python = best_time(lambda: [model.infer(evidence) for _ in range(1000)]) / 1000
    row("What `model.infer` adds to the C call on ALARM", duration(python - call))


def main() -> None:
    """Run the benchmark."""
    common.empty_cache()
    heading("Interfaces", ["What", "Time"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        alarm(folder)
        row("Loading diabetes.bif.gz", duration(best_time(lambda: common.network("diabetes"), 1)))
        for name in ("alarm", "barley", "mildew", "hepar2", "win95pts", "munin"):
            reading = best_time(lambda name=name: common.network(name))
            row(
                f"`plan` on {name}, less reading the file",
                duration(command("plan", common.network_path(name)) - reading),
            )
        row(
            "`plan --effort high` on munin", duration(command("plan", common.network_path("munin"), "--effort", "high"))
        )
        for count in (1000, 10_000):
            path = write_bif(common.network(f"generated-{count}-1"), folder / f"n{count}.bif")
            row(f"A first `run` on {count:,} generated variables", duration(command("run", path, "-e", "v5=s0")))
    row(
        "The most memory of any command, or its C compiler",
        f"{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024} MB",
    )


if __name__ == "__main__":
    main()

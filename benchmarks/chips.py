"""Sizes and instruction counts on emulated chips, as `verify` measures them, beside what `plan` said."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import cgcompile
from benchmarks import common
from benchmarks.common import heading, row
from cgcompile.model.targets import TARGETS
from cgcompile.verify import replies_to, verify

Run = tuple[str, dict[str, Any]]
LEVELS = ("speed", "balanced", "size")
SUITES: dict[str, list[Run]] = {
    "diagnosis": [
        (name, {"target": "cortex-m4f", "optimize": level})
        for name in ("alarm", "hepar2", "win95pts")
        for level in LEVELS
    ],
    "targets": [("alarm", {"target": target}) for target in TARGETS if target != "host"],
    "ten": [
        (name, {"target": "cortex-m4f", "queries": ["pe"], "ram": "64K", "flash": "1M"})
        for name in common.PAPER_NETWORKS
    ],
}


def measure(run: Run) -> list[object]:
    """A row of the table. A job with no queries given is the diagnosis job."""
    name, options = run
    network = common.network(name)
    model = cgcompile.compile(network, **options, **({} if "queries" in options else common.diagnosis(network)))
    found, planned = verify(model), model.report
    ((idle,),) = (replies.values() for replies in replies_to(model, [{}]))
    return [
        name,
        f"{planned.target} {planned.number} {model.job.options.optimize}",
        f"{found.flash_bytes:,} ({planned.flash_bytes:,})",
        f"{found.ram_bytes:,} ({planned.ram_bytes:,})",
        f"{planned.work:.3g}",
        f"{idle.count:,}",
        f"{found.worst_instructions:,} ({planned.worst_instructions:,})" + " cycles" * bool(found.cycles),
        f"{found.max_error:.0e}" if planned.queries.keys() != {"pe"} else f"{found.max_log10_error:.0e}",
        "; ".join(found.failures) or "passes",
    ]


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=list(SUITES), help=", ".join(SUITES))
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    common.empty_cache()
    for suite in arguments.suites:
        heading(
            suite,
            [
                "Network",
                "Job",
                "Flash (planned)",
                "RAM (planned)",
                "Work",
                "No evidence",
                "Longest path (planned)",
                "Error",
                "verify",
            ],
        )
        with ProcessPoolExecutor(arguments.jobs) as pool:
            for cells in pool.map(measure, SUITES[suite]):
                row(*cells)


if __name__ == "__main__":
    main()

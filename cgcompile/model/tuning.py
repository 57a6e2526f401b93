"""What `--optimize` means on each target: every trade between memory, flash and time is set here."""

import math
from dataclasses import dataclass, replace

from cgcompile.model.job import Job


@dataclass(frozen=True)
class Tuning:
    """The defaults are those of `--optimize size`."""

    # The tree search minimises log(work) + memory_weight * log(peak + memory_floor).
    memory_weight: float = 1.4
    memory_floor: int = 32
    work_slack: float = 1.2  # the most work, over that of min-fill
    # Buffers of up to `buffer_cells` are filled further out, to make statements longer. The size is chosen to
    # minimise log(time) + arena_weight * log(arena + arena_floor).
    buffer_cells: int = 576
    arena_weight: float = 6.0
    arena_floor: int = 64
    # Tables may grow to these sizes by folding a variable into them, or by merging at a node.
    fold_cells: int = 0
    merge_cells: int = 0
    leaf_cells: int = 64  # the largest adjoint that a leaf may have, which the tree search does not count
    read_price: float = 0.1  # the share of the tables' plain size that packing must save to be worth twice the time
    # Specialised code, in operations.
    code: int = 0
    coverage: float = 1.0  # the share of the walker's time past which no more is specialised
    straight_whole: int = 0  # a schedule of up to this many iterations is all straight-line code
    straight_trial: int = 0  # and one of up to this many, if most of its operations turn out to be the same
    straight_statement: int = 0  # and so is any statement of up to this many
    chunk: int = 0  # operations in one function, which bounds its stack
    tile: int = 0  # iterations unrolled inside a loop
    vectors: bool = False

    @classmethod
    def of(cls, job: Job) -> "Tuning":
        """The tuning that a job starts from. A budget may push it back towards size."""
        optimize, host = job.options.optimize, job.target.family == "host"
        native = job.number in job.target.hardware
        if optimize == "size":
            # A second pass repeats the nodes of every fused fill, so a few more cells save much flash.
            return cls() if job.queries == ("pe",) else cls(memory_floor=512, arena_floor=2048)
        tuning = cls(
            memory_weight=0.5,
            memory_floor=1024,
            work_slack=math.inf,
            arena_weight=1.5,
            arena_floor=1024,
            read_price=4.0,
        )
        if host:
            tuning = replace(
                tuning,
                memory_weight=0.25,
                memory_floor=4096,
                buffer_cells=2**13,
                arena_weight=0.0,
                read_price=math.inf,
                leaf_cells=2048,
                code=28_000,
                coverage=0.997,
                straight_whole=5000,
                straight_statement=32,
                chunk=1200,
                tile=24,
                vectors=native,
            )
        elif job.target.family != "avr":
            tuning = replace(tuning, code=3500, tile=4)
        if optimize == "balanced":
            return tuning
        if host:
            variables = len(job.network.variables)
            return replace(
                tuning,
                memory_weight=0.1,
                memory_floor=2**15,
                fold_cells=min(2**13, 2**18 // variables),
                merge_cells=min(2**10, 2**16 // variables),
                code=40_000,
                straight_trial=300_000,
                coverage=1.0,
            )
        return replace(
            tuning,
            memory_weight=0.1,
            memory_floor=1024,
            buffer_cells=2048,
            arena_weight=0.3,
            read_price=math.inf,
            code=20_000 if native else 4000,
            coverage=1.0,
            straight_whole=12_000 if native else 3000,
            straight_statement=32 if native else 4,
            chunk=300,
            tile=12 if native else 1,
        )

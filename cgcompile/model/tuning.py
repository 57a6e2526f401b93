"""What `--optimize` means on each target: every trade between memory, flash and time is set here."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from cgcompile.model.job import Job


@dataclass(frozen=True)
class Tuning:
    """The defaults are those of `--optimize size`."""

    # Annealing minimises log(work) + memory_weight * log(peak + memory_floor).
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
    simplifies: bool = False  # whether a schedule loses its copies and ones, and takes P(e) from a tally
    leaf_cells: int = 64  # the largest adjoint that a leaf may have, which annealing does not count
    read_price: float = 0.1  # the share of the tables' plain size that packing must save to be worth twice the time
    # A chip's build is chosen by `score`, among those that add no more than `code_room` to the smallest.
    flash_weight: float = 12.0
    most_code: int = 0
    trimming: float = 1.0  # it may then be made this many times slower, where that saves flash at `TRIMMING_WEIGHT`
    chunk: int = 0  # operations in one function of straight-line code, which bounds the C compiler's time
    # A desktop's is counted in operations.
    code: int = 0
    coverage: float = 1.0  # the share of the walker's time past which no more is specialised
    straight_whole: int = 0  # a schedule of up to this many iterations is all straight-line code
    straight_trial: int = 0  # and one of up to this many, if most of its operations turn out to be the same
    straight_statement: int = 0  # and so is any statement of up to this many
    tile: int = 0  # iterations unrolled inside a loop
    vectors: bool = False

    @property
    def specialises(self) -> bool:
        """Whether any statement may get code of its own."""
        return bool(self.code or self.most_code)

    def score(self, instructions: float, flash: float, ram: float = 0) -> float:
        """What a chip's build is chosen by. Lower is better."""
        return math.log(instructions) + self.flash_weight * math.log(max(flash + _RAM_PRICE * ram, 1))

    def code_room(self, least_bytes: float) -> float:
        """The bytes that code and lookups may add on a chip, to a build that could have `least_bytes`."""
        return max(self.most_code, _LARGE_MODEL_SHARE * least_bytes)

    @classmethod
    def levels(cls, job: Job) -> Levels:
        """The tuning that a job would start from at each level."""
        return Levels(*(cls.of(replace(job, options=replace(job.options, optimize=name))) for name in Levels._fields))

    @classmethod
    def of(cls, job: Job) -> Tuning:
        """The tuning that a job starts from. A budget may push it back towards size."""
        if job.options.optimize == "size":
            tuning = cls() if job.queries == ("pe",) else _SIZE_WITH_SECOND_PASS
            return (
                replace(tuning, simplifies=True, chunk=_CHUNK, most_code=_SIZE_CODE) if job.target.is_chip else tuning
            )
        if job.target.family == "avr" and job.options.optimize == "balanced":  # its flash is too small to spend much
            return replace(_CHIP_BALANCED, most_code=_AVR_CODE)
        if job.target.is_chip and job.options.optimize == "speed":
            return _CHIP_SPEED
        if job.target.is_chip:
            return _CHIP_BALANCED if job.number in job.target.hardware and not job.transition else _SOFT_BALANCED
        tuning = replace(_DESKTOP_BALANCED, vectors=job.number in job.target.hardware)
        if job.options.optimize == "balanced":
            return tuning
        variables = len(job.network.variables)
        return replace(
            tuning,
            memory_weight=0.1,
            memory_floor=2**15,
            fold_cells=min(2**13, _FOLDED_CELLS // variables),
            merge_cells=min(2**10, _MERGED_CELLS // variables),
            code=40_000,
            straight_trial=300_000,
            coverage=1.0,
        )


class Levels(NamedTuple):
    """A tuning for each `--optimize`."""

    size: Tuning
    balanced: Tuning
    speed: Tuning


# A little time is given up more readily than much. As `flash_weight`, this would leave some models to the walker.
TRIMMING_WEIGHT = 3.0
_RAM_PRICE = 1  # in bytes of flash. A chip has less RAM, but the workspace is free between calls and flash is not
_AVR_CODE = 6000  # a fifth of the smaller AVR
_CHUNK = 12_000  # as `Tuning.chunk`, on a chip. Many turn out to be unused, and a cut costs whole buffers of RAM
_SIZE_CODE = 8000  # `size` takes code only where that is about as small as the walker, which much more cannot be
_LARGE_MODEL_SHARE = 0.6  # where tables take hundreds of KB, a fixed limit would leave the hottest loops to the walker
# A second pass repeats the node structs of every fused fill, so a few more cells save much flash.
_SIZE_WITH_SECOND_PASS = Tuning(memory_floor=512, arena_floor=2048)
# On a chip, the first tens of KB of RAM are cheap beside the time that recomputing takes.
_CHIP_BALANCED = Tuning(
    memory_weight=0.4,
    memory_floor=8192,
    work_slack=math.inf,
    arena_weight=0.5,
    arena_floor=4096,
    simplifies=True,
    read_price=4.0,
    flash_weight=1.3,
    most_code=24_000,
    trimming=1.25,
    chunk=_CHUNK,
)
# Arithmetic in software is ten times slower, so a saving of time is worth more flash.
_SOFT_BALANCED = replace(_CHIP_BALANCED, flash_weight=1.0)
_CHIP_SPEED = replace(
    _CHIP_BALANCED,
    memory_weight=0.1,
    buffer_cells=2048,
    arena_weight=0.3,
    read_price=math.inf,
    flash_weight=0.5,
    most_code=64_000,
    trimming=1.0,
)
# A desktop's buffers may fill its caches, and its code is as much as gcc compiles in some seconds.
_DESKTOP_BALANCED = Tuning(
    memory_weight=0.25,
    memory_floor=4096,
    work_slack=math.inf,
    buffer_cells=2**13,
    arena_weight=0.0,
    arena_floor=1024,
    read_price=math.inf,
    leaf_cells=2048,
    chunk=1200,
    code=28_000,
    coverage=0.997,
    straight_whole=5000,
    straight_statement=32,
    tile=24,
)
_FOLDED_CELLS, _MERGED_CELLS = 2**18, 2**16  # that `speed` may add to a desktop's tables, shared among the variables

"""The schedule language. Every query is lowered to it, and nothing after this point knows of probability."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from cgcompile.etree.tree import Scope
from cgcompile.transforms.factors import Factor
from cgcompile.transforms.flows import Flow

# The walker's time to start a statement, in iterations. It is why a few large statements beat many small ones.
START_COST = 40


@dataclass(frozen=True, eq=False)
class Buffer:
    """Cells of the workspace. It exists for one iteration of the first `depth` enclosing loops."""

    axes: Scope  # slowest first
    shape: Scope
    depth: int = 0

    @property
    def cells(self) -> int:
        """Its size."""
        return math.prod(self.shape)


@dataclass(frozen=True, eq=False)
class Unkeyed:
    """A leaf's lookup, read as the table that it came from.

    Its first axis is looped over instead of being indexed by the evidence, and the entry for "missing" is skipped.
    """

    lookup: Factor


Source = Buffer | Factor | Unkeyed


@dataclass(frozen=True)
class Rescaling:
    """A copy of a buffer is multiplied by the power of two that brings its largest cell just below `2**height`."""

    height: int
    counted: bool = False  # whether P(e) is a multiple of the copy


@dataclass(frozen=True)
class InPlace:
    """A statement whose result is its first input: a filter's belief, which is too large to copy.

    With a `flow`, it adds the cells of one state, times its second input, to those of another. With none, it multiplies
    every cell by its second input. The evidence narrows none of its loops.
    """

    flow: Flow | None = None


@dataclass(frozen=True, eq=False)
class Statement:
    """`for loops: out += product(inputs)`, or the same with a maximum.

    A loop over an observed variable may be narrowed to the observed state. For a variable in `strict` it must be,
    because nothing else applies that evidence. For any other, narrowing only saves time.
    """

    out: Buffer
    inputs: tuple[Source, ...]  # at most two
    loops: Scope
    strict: frozenset[int]
    maximise: bool
    purpose: str  # for the reader of the C: value, adjoint, posterior, score, rescaling, flow or belief
    subject: int | None  # the variable that it is about
    clears: bool = False  # `out` is set to zero first
    rescaling: Rescaling | None = None
    in_place: InPlace | None = None


@dataclass(frozen=True, eq=False)
class Clear:
    """Set a buffer to zero."""

    out: Buffer


@dataclass(frozen=True, eq=False)
class Pick:
    """Fix `variable`, as if observed, to the first state with the highest score."""

    variable: int
    scores: Buffer


@dataclass(frozen=True, eq=False)
class Loop:
    """Run `body` for each state of `variable` that the evidence allows. If `fixed`, a pick has left only one."""

    variable: int
    body: tuple[Step, ...]
    fixed: bool = False


Step = Statement | Clear | Pick | Loop


@dataclass(frozen=True)
class Schedule:
    """A query's steps, and the buffers through which it meets its caller."""

    steps: tuple[Step, ...]
    sizes: Scope
    answer: Buffer
    weights: tuple[Buffer, ...]  # likelihoods, which the caller writes
    tallies: Mapping[int, Buffer]  # each wanted variable's posterior, not normalised
    belief: Mapping[Buffer, Buffer]  # for each part of a filter's: where the caller writes it, and reads its next value
    values: Mapping[int, Buffer]  # each etree node's buffer, for the report

    def statements(self) -> Iterator[tuple[Statement, int, int]]:
        """Each statement, with how often it runs and its iterations each time, when nothing is observed."""
        for step, around in walk(self.steps):
            if isinstance(step, Statement):
                # When a score is taken, every loop but that of its own variable has been fixed.
                loops = set(step.loops).intersection(step.out.axes) if step.purpose == "score" else step.loops
                yield step, self.runs(around), self.cells(loops)

    def cells(self, variables: Iterable[int]) -> int:
        """The number of joint states of `variables`."""
        return math.prod(self.sizes[variable] for variable in variables)

    def runs(self, around: Sequence[Loop]) -> int:
        """How often the body of these nested loops runs."""
        return self.cells([loop.variable for loop in around if not loop.fixed])

    @cached_property
    def iterations(self) -> int:
        """The multiply-adds of one pass, at most."""
        return sum(runs * cells for _, runs, cells in self.statements())

    @property
    def walking_time(self) -> int:
        """About how long the walker takes over one pass, in iterations."""
        return sum(runs * (START_COST + cells) for _, runs, cells in self.statements())


def walk(steps: Sequence[Step], around: tuple[Loop, ...] = ()) -> Iterator[tuple[Step, tuple[Loop, ...]]]:
    """Each step in the order written, with the loops around it."""
    for step in steps:
        yield step, around
        if isinstance(step, Loop):
            yield from walk(step.body, (*around, step))


def buffers_read(step: Step) -> list[Buffer]:
    """The buffers that a step itself reads."""
    if isinstance(step, Statement):
        return [source for source in step.inputs if isinstance(source, Buffer)]
    return [step.scores] if isinstance(step, Pick) else []


def table_of(source: Source) -> Factor | None:
    """The constant table behind a source."""
    if isinstance(source, Unkeyed):
        return source.lookup
    return source if isinstance(source, Factor) else None

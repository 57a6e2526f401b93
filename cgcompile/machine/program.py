"""The machine program: all that a model's C defines, as frozen data. The C is printed from it, once, and every figure
of the plan is counted from it."""

from collections.abc import Mapping
from dataclasses import dataclass

from cgcompile.arithmetic.record import Number
from cgcompile.machine.belief import BeliefArrays
from cgcompile.machine.data import Array
from cgcompile.machine.interface import Interface
from cgcompile.machine.nodes import NodeStruct
from cgcompile.machine.operations import Function, Interpret
from cgcompile.machine.readings import Converter
from cgcompile.machine.search import SearchProgram
from cgcompile.machine.structs import Scalar, Struct
from cgcompile.machine.tape import Tape
from cgcompile.machine.workspace import Workspace
from cgcompile.queries.record import Query
from cgcompile.schedule.plan import Plan
from cgcompile.transforms.domains import Domains


@dataclass(frozen=True)
class Passes:
    """How a query runs. It has a fast pass, a wide one on the walker, or both: then the second is its rerun."""

    query: Query
    plan: Plan
    fast: Function | None  # in the number type's fastest arithmetic
    wide: Interpret | None
    scratch_cells: int  # that its fast pass needs beside those of its plan
    priors: Array | None  # that multiply its answer afterwards

    @property
    def rescales(self) -> bool:
        """Whether its answer is to be corrected for rescalings."""
        rescalings = (statement.rescaling for statement, _, _ in self.plan.schedule.statements())
        return self.plan.thresholds is not None and any(rescalings)


@dataclass(frozen=True, eq=False)
class MachineProgram:
    """Arrays and functions each come after all that they refer to."""

    interface: Interface
    domains: Domains
    number: Number
    switches: Mapping[str, int]  # the CGC_ macros that configure the runtime
    workspace: Workspace
    types: tuple[Scalar | Struct, ...]  # that only the C file knows
    variables: Array
    origins: Array  # the kept states of the variables that have lost some
    arrays: tuple[Array, ...]  # all the others
    nodes: tuple[NodeStruct, ...]
    node_array: Array | None
    largest_index: int  # into a table that the walker reads
    tape: Tape | None
    functions: tuple[Function, ...]
    passes: tuple[Passes, ...]
    search: SearchProgram | None
    converters: tuple[Converter, ...]
    belief: BeliefArrays | None  # of a filter
    normals: Array | None  # of the Gaussian sensors

    @property
    def walks(self) -> frozenset[str]:
        """The roles of the arithmetics that the walker runs in."""
        wide = {self.number.wide.role for passes in self.passes if passes.wide}
        return frozenset(wide | ({self.number.fastest.role} if self.switches["FAST_WALK"] else set()))

    @property
    def has_priors(self) -> bool:
        """Whether any query multiplies its answer by priors."""
        return any(passes.priors for passes in self.passes)

    @property
    def checked_arrays(self) -> tuple[Array, ...]:
        """The arrays of numbers, which the self-test takes a checksum of."""
        return tuple(array for array in self.arrays if isinstance(array.type, Scalar))

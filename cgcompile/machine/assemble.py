"""Plans, and the form that each statement is to take, into one machine program."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from cgcompile.arithmetic import NUMBERS
from cgcompile.arithmetic.long import LONG
from cgcompile.arithmetic.record import Entry
from cgcompile.bnb.plan import SearchPlan
from cgcompile.machine.belief import belief_arrays
from cgcompile.machine.chunks import Chunk, needless_buffers
from cgcompile.machine.data import Array, Arrays, Element, Field
from cgcompile.machine.fast_pass import Code, FastPass, Forms, Walked, items_of
from cgcompile.machine.interface import Interface
from cgcompile.machine.node_arrays import node_arrays
from cgcompile.machine.nodes import Kind, NodeMaker, NodeStruct, operands
from cgcompile.machine.normals import normal_array
from cgcompile.machine.operations import Call, Function, Interpret, each, places
from cgcompile.machine.priors import prior_arrays
from cgcompile.machine.program import MachineProgram, Passes
from cgcompile.machine.readings import converters
from cgcompile.machine.search import search_program
from cgcompile.machine.storage import Stored, choose_storage
from cgcompile.machine.symbols import Symbols
from cgcompile.machine.variables import variable_arrays
from cgcompile.machine.workspace import workspace
from cgcompile.model.job import Job
from cgcompile.model.tuning import Tuning
from cgcompile.queries import QUERIES
from cgcompile.schedule.choice import with_arithmetic
from cgcompile.schedule.language import Loop, Statement, Step, table_of, walk
from cgcompile.schedule.plan import Plan
from cgcompile.transforms.domains import Domains
from cgcompile.transforms.factors import Factor

_BUSY = 20_000  # iterations, from which a chip spends flash on the sweep that skips rows of zeros
_WORTH_A_SLOW_SWEEP = (
    1000  # cells, from which a statement's first input may be packed, though only one sweep reads that
)
_RARE = 0.1  # the weight of a table's read that only the rerun makes, against one of the fast pass
_UNROLLED_VARIABLES = 120  # up to this many, a desktop unrolls the loops over evidence and posteriors


@dataclass(frozen=True, eq=False)
class Design:
    """All that is decided before the back end. Each of the job's queries has a plan, or else is the search."""

    interface: Interface
    domains: Domains
    tuning: Tuning
    plans: tuple[Plan, ...]
    search: SearchPlan | None
    arrays: dict[Entry, Arrays] = field(default_factory=dict)  # shared with the designs that are made from this one

    @classmethod
    def of(cls, job: Job, domains: Domains, tuning: Tuning, plans: Sequence[Plan], search: SearchPlan | None) -> Design:
        """The design, with the arithmetic that suits all its plans."""
        return cls(Interface(job), domains, tuning, tuple(with_arithmetic(job, plans)), search)

    @cached_property
    def symbols(self) -> Symbols:
        """Its registers and names."""
        number = self.plans[0].number if self.plans else NUMBERS[self.interface.job.number]
        arrays = self.arrays.setdefault(number.entry, Arrays(number.entry))
        return Symbols(self.interface, self.domains, number, self.plans, arrays)

    @property
    def is_native(self) -> bool:
        """Whether the fastest arithmetic is the processor's own."""
        return self.symbols.number.fastest.name in self.interface.job.target.hardware

    @property
    def fast_plans(self) -> list[Plan]:
        """The plans that have a pass in the fastest arithmetic."""
        return [plan for plan in self.plans if plan.thresholds or not plan.number.plain]

    @cached_property
    def sweeps(self) -> frozenset[Kind]:
        """The inner loops that the walker may have, beside the one that serves any statement."""
        on_desktop = not self.interface.job.target.is_chip
        busy = on_desktop or sum(plan.schedule.iterations for plan in self.plans) > _BUSY
        dots = self.symbols.number.walks_by_address(self.interface.job.target)
        scales = (busy and self.is_native) or self.symbols.number.wide is LONG
        return frozenset([Kind.DOT] * dots + [Kind.RESCALE] * self.is_native + [Kind.SCALE] * scales)

    def node_maker(self, storage: Mapping[Factor, Stored]) -> NodeMaker:
        """What makes the node structs of the fast passes."""
        return NodeMaker(self.symbols, storage, self.sweeps, self.symbols.number.wide is LONG)


def assemble(design: Design, forms: Forms, read_price: float) -> MachineProgram:
    """The program in which each statement takes its form. `read_price` is as in `Tuning`."""
    forms = {statement: form for statement, form in forms.items() if not statement.rescaling}  # only the walker can
    design, items = _with_chunks(design, forms)
    symbols, interface, job = design.symbols, design.interface, design.interface.job
    code = Code(symbols, design.tuning, design.is_native)
    fast = {plan: FastPass.of(plan, forms, own, code) for plan, own in items.items()}
    wide = [plan for plan in design.plans if plan.needs_wide and plan.number.plain]
    maker = design.node_maker(_storage(design, fast, wide, code, read_price))

    # A plan with a wide pass has node structs for all its steps. Its fast pass walks some of those, unless the plan is
    # so busy that each arithmetic is worth its own choice of sweeps.
    own_sweeps = Kind.SCALE in design.sweeps
    nodes: list[NodeStruct] = []
    starts: dict[Step, int] = {}

    def add(made: Sequence[tuple[Step | None, NodeStruct]]) -> Interpret:
        starts.update({step: len(nodes) + place for place, (step, _) in enumerate(made) if step})
        nodes.extend(node for _, node in made)
        return Interpret(len(nodes) - len(made), len(nodes))

    def span(walked: Walked) -> Interpret:
        if own_sweeps or walked.steps[0] not in starts:
            return add(maker.of_steps(walked.steps, walked.around))
        first = starts[walked.steps[0]]
        return Interpret(first, first + sum(1 + isinstance(step, Loop) for step, _ in walk(walked.steps)))

    wide_maker = replace(maker, sweeps=frozenset([Kind.SCALE]), is_wide=True) if own_sweeps else maker
    reruns = {plan: add(wide_maker.of_steps(plan.schedule.steps)) for plan in wide}
    spans = {walked: span(walked) for one in fast.values() for walked in one.walked}
    priors = prior_arrays(design.plans, symbols)
    passes = tuple(
        Passes(
            query=QUERIES[plan.problem.query],
            plan=plan,
            fast=fast[plan].function(spans) if plan in fast else None,
            wide=reruns.get(plan),
            scratch_cells=fast[plan].scratch_cells if plan in fast else 0,
            priors=priors.lists.get(plan) if priors else None,
        )
        for plan in design.plans
    )
    laid_out = node_arrays(nodes, symbols) if nodes else None
    search = search_program(design.search, symbols) if design.search else None
    belief = belief_arrays(design.plans[0], symbols) if job.transition else None
    normals = normal_array(job, symbols.arrays) if job.sensors else None
    scratch = {one.plan: one.scratch_cells for one in passes}
    memory = workspace(interface, symbols.number, scratch, search.memory if search else None, symbols.registers)
    variables, origins, place_type = variable_arrays(symbols)
    functions, tape = _functions([one.fast for one in passes if one.fast]), code.tape.tape()
    used = [place.base for one in functions for operation, _, _ in each(one.body) for place in places(operation)]
    used += [*laid_out.named, laid_out.nodes] if laid_out else []
    used += [tape.entries, tape.words] if tape else []
    used += [priors.entries, *priors.lists.values()] if priors else []
    used += search.arrays.values() if search else []
    used += [*(belief.arrays if belief else ()), *filter(None, [normals])]
    kinds = {node.kind for one in spans.values() for node in nodes[one.first : one.end]}
    in_wide = [*reruns.values(), *(spans.values() if maker.is_wide else ())]
    switches = {
        "ON_CHIP": job.target.is_chip,
        "REAL_BITS": 8 * symbols.number.bytes * symbols.number.is_real,
        "PLAIN": bool(symbols.number.plain),
        "EXPONENT_BYTES": memory.exponent_bytes,
        "SOFT_INPUTS": len(job.soft),
        "SENSORS": len(job.sensors),
        "FILTER": bool(belief),
        "DROPS_STATES": any(design.domains.sizes[v] < job.network.sizes[v] for v in interface.variables),
        "CHECKS_INPUTS": bool(job.required) or any(design.domains.sizes[v] < job.network.sizes[v] for v in job.inputs),
        "CHECKS_TALLIES": any(plan.thresholds and plan.thresholds.checks_tallies for plan in design.plans),
        "MAXIMA": interface.explains,
        "PACKING": laid_out.packing if laid_out else 0,
        "FAST_WALK": bool(spans),
        "UNROLLED": design.tuning.vectors and len(interface.variables) <= _UNROLLED_VARIABLES,
        "KINDS": sum(1 << kind for kind in kinds),
        "WIDE_SCALES": any(node.kind == Kind.SCALE for one in in_wide for node in nodes[one.first : one.end]),
        "LOOPS": any(node.kind == Kind.LOOP for node in nodes),
        "ODOMETER": any(len(node.trips) > (Kind.SUM if wide else node.kind).swept for node in nodes),
        "RESCALES": Kind.RESCALE in kinds,
        "VARIABLES": len(interface.variables),
        "INPUTS": len(job.inputs),
        "FIRST_DIGIT": symbols.first_digit,
        "ZEROED": symbols.first_counter if nodes else symbols.first_digit,
    }
    return MachineProgram(
        interface=interface,
        domains=design.domains,
        number=symbols.number,
        switches={name: int(value) for name, value in switches.items()},
        workspace=memory,
        types=(
            place_type,
            variables.type,
            *(one for part in (laid_out, priors, search, belief) if part for one in part.types),
        ),
        variables=variables,
        origins=origins,
        arrays=tuple(
            dict.fromkeys(
                one for array in dict.fromkeys(used) if isinstance(array, Array) for one in _with_needs(array)
            )
        ),
        nodes=tuple(nodes),
        node_array=laid_out.nodes if laid_out else None,
        largest_index=laid_out.largest_index if laid_out else 0,
        tape=tape,
        functions=functions,
        passes=passes,
        search=search,
        converters=converters(interface),
        belief=belief,
        normals=normals,
    )


def _with_chunks(design: Design, forms: Forms) -> tuple[Design, dict[Plan, list[Step | Chunk]]]:
    """The items of each fast pass, and the design with no cells for the buffers that those do without."""
    job, plans, items = design.interface.job, [], {}
    for plan in design.plans:
        if plan in design.fast_plans:
            own = items_of(plan, forms, design.tuning)
            if job.target.is_chip and job.options.cache == "sub" and not plan.can_rerun:
                needless = needless_buffers(own)
                plan = replace(plan, memory=plan.memory.without(needless)) if needless else plan
            items[plan] = own
        plans.append(plan)
    return replace(design, plans=tuple(plans)) if tuple(plans) != design.plans else design, items


def _storage(
    design: Design, fast: Mapping[Plan, FastPass], wide: Sequence[Plan], code: Code, read_price: float
) -> dict[Factor, Stored]:
    """How to store each table that the walker can reach, from how often it reads it."""
    reads: dict[Factor, float] = defaultdict(float)
    tables, plain = set[Factor](), set(code.dense)
    for plan in design.plans:
        runs = [walked.steps for walked in fast[plan].walked] if plan in fast else [plan.schedule.steps]
        walked = {step for step, _ in walk(list(itertools.chain(*runs))) if isinstance(step, Statement)}
        for statement, times, cells in plan.schedule.statements():
            tables.update(filter(None, map(table_of, statement.inputs)))
            if statement in walked or plan in wide:
                own = [access.holder for access in operands(statement) if isinstance(access.holder, Factor)]
                for table in own:
                    reads[table] += times * cells * (1 if statement in walked else _RARE)
                if design.sweeps and own[1:] and own[0].values.size < _WORTH_A_SLOW_SWEEP:
                    plain.add(own[0])
    entry_bytes = design.symbols.number.entry.bytes
    plain_bytes = sum(table.values.size for table in tables) * entry_bytes
    iterations = sum(plan.schedule.iterations for plan in design.plans) + 1
    price = math.inf if read_price == math.inf else read_price * plain_bytes / iterations
    return choose_storage(reads, plain, entry_bytes, design.interface.job.target, price)


def _functions(passes: Sequence[Function]) -> tuple[Function, ...]:
    """The passes and all that they call, each before its callers."""

    def with_callees(function: Function) -> Iterator[Function]:
        calls = dict.fromkeys(one.function for one, _, _ in each(function.body) if isinstance(one, Call))
        yield from itertools.chain(*map(with_callees, calls), [function])

    return tuple(dict.fromkeys(itertools.chain(*map(with_callees, passes))))


def _with_needs(array: Array) -> Iterator[Array]:
    """An array, after those that it points into."""

    def arrays_in(field: Field) -> Iterator[Array]:
        if isinstance(field, Element):
            yield field.array
        elif isinstance(field, tuple):
            yield from itertools.chain(*map(arrays_in, field))

    records = array.items if isinstance(array.items, tuple) else ()
    needs = dict.fromkeys(one for record in records for one in arrays_in(record.fields))
    yield from itertools.chain(*map(_with_needs, needs), [array])

"""The result of each pass as text, for `--dump`."""

from collections.abc import Callable, Iterator, Sequence

from cgcompile.budget.flash import Build
from cgcompile.machine import operations as op
from cgcompile.machine.data import Array, Named
from cgcompile.machine.nodes import Kind
from cgcompile.machine.structs import size_of
from cgcompile.machine.symbols import Symbols
from cgcompile.report.text import printable
from cgcompile.schedule.language import Buffer, Clear, Loop, Pick, Source, table_of, walk
from cgcompile.schedule.plan import Plan
from cgcompile.transforms.factors import Factor

_INDENT = "  "


def dump(build: Build, name: str) -> str:
    """The result of the pass called `name`, which is not the last: that is the C itself."""
    symbols = build.design.symbols
    if name == "machine":
        lines = list(_machine(build))
    else:
        of_plan = _OF_A_PLAN[name]
        plans = [passes.plan for passes in build.program.passes]
        lines = [line for plan in plans for line in (plan.problem.query, *_indented(of_plan(plan, symbols)))]
        lines += ["mpe is found by branch and bound, which has no schedule"] * bool(build.design.search)
    return "\n".join(map(printable, lines))


def _indented(lines: Iterator[str] | Sequence[str], depth: int = 1) -> list[str]:
    return [_INDENT * depth + line for line in lines]


def _table(table: Factor, symbols: Symbols) -> str:
    axes = (symbols.name(axis) if axis >= 0 else f"evidence on {symbols.name(axis)}" for axis in table.axes)
    return f"table of {symbols.table_label(table)}[{', '.join(axes)}]"


def _problem(plan: Plan, symbols: Symbols) -> Iterator[str]:
    problem = plan.problem
    yield f"summed: {symbols.names(v for v in problem.variables if v not in problem.maximised)}"
    yield f"maximised: {symbols.names(v for v in problem.variables if v in problem.maximised)}"
    yield f"folded or dropped: {symbols.names(problem.removed)}"
    yield from (_table(factor, symbols) for factor in problem.factors)
    yield from (f"leaf {_table(leaf.lookup, symbols)}" for leaf in problem.leaves)
    yield from (f"weights[{symbols.names(weights.axes)}]" for weights in problem.weights)
    for part in problem.parts:
        inner = f", in place, with [{symbols.names(part.inner)}] inner" * bool(part.inner)
        yield f"belief[{symbols.names(part.before.axes)}] becomes belief[{symbols.names(part.after)}]{inner}"


def _etree(plan: Plan, symbols: Symbols) -> Iterator[str]:
    nests = plan.nests
    for node in reversed(nests.tree.order):
        loops, depth, parent = nests.loops[node], nests.depth[node], nests.tree.parent[node]
        under = "a root" if parent is None else f"under {symbols.name(parent)}"
        shared, own = symbols.names(loops[:depth]), symbols.names(loops[depth:])
        yield f"{symbols.name(node)}, {under}: shares [{shared}], loops over [{own}]"


def _schedule(plan: Plan, symbols: Symbols) -> Iterator[str]:
    def named(source: Source) -> str:
        if isinstance(source, Buffer):
            return f"{symbols.buffer(source).label}[{symbols.names(source.axes)}]"
        return _table(table, symbols) if (table := table_of(source)) else ""

    for step, around in walk(plan.schedule.steps):
        if isinstance(step, Loop):
            line = f"for {symbols.name(step.variable)}:"
        elif isinstance(step, Clear):
            line = f"{named(step.out)} = 0"
        elif isinstance(step, Pick):
            line = f"pick {symbols.name(step.variable)} by {named(step.scores)}"
        elif step.in_place:
            flow, cells, factor = step.in_place.flow, named(step.out), " * ".join(map(named, step.inputs[1:])) or "1"
            change = f"state {flow.target} of {symbols.name(flow.variable)} += state {flow.source} *" if flow else "*="
            line = f"{cells} {change} {factor}"
        else:
            sign = ("max" if step.maximise else "sum") + " of" if step.clears else "max=" if step.maximise else "+="
            product = " * ".join(map(named, step.inputs)) or "1"
            line = f"{named(step.out)} {'= ' * step.clears}{sign} {product}, over [{symbols.names(step.loops)}]"
        yield _INDENT * len(around) + line


def _memory(plan: Plan, symbols: Symbols) -> Iterator[str]:
    for buffer, offset in sorted(plan.memory.offsets.items(), key=lambda pair: pair[1]):
        span = plan.memory.lifetimes.get(buffer) or plan.memory.lodgers.get(buffer)
        when = f"steps {span.first} to {span.last}" if span else "the whole call"
        yield f"cells {offset} to {offset + buffer.cells - 1}, {when}: {symbols.buffer(buffer).label}"


_OF_A_PLAN: dict[str, Callable[[Plan, Symbols], Iterator[str]]] = {
    "problem": _problem,
    "etree": _etree,
    "schedule": _schedule,
    "memory": _memory,
}


def _machine(build: Build) -> Iterator[str]:
    program, costs = build.program, build.costs
    yield "switches: " + ", ".join(f"{name} {value}" for name, value in program.switches.items())
    for kind in (*program.workspace.types, *program.types):
        yield f"type {kind.name}: {size_of(kind, costs.target)} bytes"
    for array in (program.variables, program.origins, *program.arrays):
        yield f"array {array.label}: {len(array.items)} of {array.type.name}, {array.bytes(costs.target)} bytes"
    for place, node in enumerate(program.nodes):
        trips = f", {' by '.join(map(str, node.trips))}" * (node.kind < Kind.CLEAR)
        yield f"node struct {place}: {_INDENT * node.depth}{node.kind.name.lower()}{trips}: {node.about}"
    for place, step in enumerate(program.tape.steps if program.tape else ()):
        yield f"tape {place}: {step.verb.name.lower() if step.is_head else f'{_INDENT}{step.word}'}"
    for function in program.functions:
        price = costs.of_function(function)
        parameters = ", ".join(one.name for one in function.parameters)
        yield f"function {function.label}({parameters}): {price.bytes:.0f} bytes"
        yield from _indented(_operations(function.body))
    for passes in program.passes:
        parts = [passes.fast.label] if passes.fast else []
        parts += [f"wide {_field(passes.wide)}"] if passes.wide else []
        yield f"query {passes.query.name}: {', and if need be '.join(parts)}"


def _operations(body: Sequence[op.Operation]) -> Iterator[str]:
    for operation in body:
        yield _field(operation)
        if isinstance(operation, op.Block):
            yield from _indented(_operations(operation.body))


def _field(value: object) -> str:
    """An operation, or any part of one, as its kind and its fields."""
    if isinstance(value, Named | Array | op.Function):
        return f"<{value.label}>"
    if isinstance(value, op.Place):
        return f"{_field(value.base)}[{' + '.join([str(value.offset), *map(_field, value.terms)])}]"
    if isinstance(value, op.Step):
        return f"{_field(value.code)} * {value.stride}"
    if isinstance(value, tuple):
        return f"({', '.join(map(_field, value))})"
    if isinstance(value, op.Operation | op.GateRow):
        own = (_field(part) for name, part in vars(value).items() if name not in ("body", "about"))
        return " ".join([type(value).__name__.lower(), *own])
    return str(value)

"""Taking out of a schedule what does nothing: products with ones, copies, and axes along which a buffer is the same.

Lowering leaves many. A reverse pass starts from ones, and a variable with no reading below it sums to ones.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cgcompile.schedule.evaluate import MOST_PRODUCTS, evaluated
from cgcompile.schedule.language import (
    Buffer,
    Clear,
    Loop,
    Schedule,
    Source,
    Statement,
    Step,
    Unkeyed,
    buffers_read,
    walk,
)
from cgcompile.schedule.tidy import results_of, tidy
from cgcompile.transforms.factors import Factor, without_idle_axes
from cgcompile.transforms.problem import Problem

_MOST_ADDENDS = 32  # in one cell of two sums that are joined; more would round worse than they do apart
Substitutes = Mapping[Source, Source | None]  # what is read in place of a buffer; None stands for ones


def is_settled(problem: Problem) -> bool:
    """Whether parts of it may be worked out early. A traceback changes the evidence."""
    return not problem.maximised


def stands_alone(step: Step) -> bool:
    """Whether a step outside all loops is a sum that writes the whole of its buffer."""
    return isinstance(step, Statement) and step.clears and not step.maximise


def simplified(schedule: Schedule, problem: Problem) -> Schedule:
    """A schedule with the same results. Only statements outside all loops are taken out."""
    substitutes: dict[Source, Source | None] = {}
    constants: dict[Source, Factor] = {}  # the buffers that no evidence can change
    steps: list[Step] = []
    results = set(results_of(schedule))
    for original in schedule.steps:
        step = _reading(original, substitutes)
        if not isinstance(step, Statement) or not stands_alone(step) or step.out in results:
            steps.append(step)
            continue
        out, constant = step.out, _constant(step, constants, problem)
        if constant and (constant.values == 1).all():
            substitutes[out] = None
        elif len(step.inputs) == 1 and not step.strict and set(step.loops).issubset(out.axes):
            substitutes[out] = step.inputs[0]
        elif constant and constant.values.size <= max(map(_cells, step.inputs), default=0):
            substitutes[out] = constant
        else:
            steps.append(step := _without_idle_axes(step, schedule))
            substitutes[out] = step.out
            constants |= {step.out: constant} if constant else {}
    renamed = {node: substitutes.get(buffer, buffer) for node, buffer in schedule.values.items()}
    values = {node: buffer for node, buffer in renamed.items() if isinstance(buffer, Buffer)}
    return _with_sums_joined(rewritten(replace(schedule, values=values), steps, {}))


def _with_sums_joined(schedule: Schedule) -> Schedule:
    """A statement that only sums a buffer, which nothing else reads, takes over the statement that writes it."""
    readers = Counter(buffer for step, _ in walk(schedule.steps) for buffer in buffers_read(step))
    readers.update(results_of(schedule))
    steps: dict[object, Step] = {}  # each statement by its result
    for step in schedule.steps:
        if not isinstance(step, Statement) or not stands_alone(step):
            steps[step] = step
            continue
        source = step.inputs[0] if len(step.inputs) == 1 else None
        if isinstance(source, Buffer) and readers[source] == 1 and isinstance(writer := steps.get(source), Statement):
            joined = replace(step, inputs=writer.inputs, loops=writer.loops, strict=writer.strict | step.strict)
            is_plain = set(step.loops) == set(source.axes) and len(joined.strict) <= 1
            if is_plain and schedule.cells(writer.loops) <= _MOST_ADDENDS * step.out.cells:
                del steps[source]
                step = joined
        steps[step.out] = step
    return rewritten(schedule, list(steps.values()), {})


def rewritten(schedule: Schedule, steps: Sequence[Step], substitutes: Substitutes) -> Schedule:
    """The schedule with these steps, reading the substitutes, and less whatever is then not needed."""
    tidied, used = tidy(_without_clears([_reading(step, substitutes) for step in steps]), set(results_of(schedule)))
    return replace(schedule, steps=tidied, values={node: own for node, own in schedule.values.items() if own in used})


def _reading(step: Step, substitutes: Substitutes) -> Step:
    if isinstance(step, Loop):
        return replace(step, body=tuple(_reading(inner, substitutes) for inner in step.body))
    if isinstance(step, Statement):
        return replace(step, inputs=tuple(filter(None, (substitutes.get(one, one) for one in step.inputs))))
    return step


def _without_clears(steps: Sequence[Step]) -> list[Step]:
    return [
        replace(step, body=tuple(_without_clears(step.body))) if isinstance(step, Loop) else step
        for step in steps
        if not isinstance(step, Clear)
    ]


def _constant(statement: Statement, constants: Mapping[Source, Factor], problem: Problem) -> Factor | None:
    sources = [constants.get(source, source) for source in statement.inputs]
    tables = [source for source in sources if isinstance(source, Factor) and source.scope == source.axes]
    if statement.strict or len(tables) < len(sources) or problem.graph.cells(statement.loops) > MOST_PRODUCTS:
        return None
    table = evaluated(statement, tables, problem)
    return table and without_idle_axes(table)


def _cells(source: Source) -> int:
    assert not isinstance(source, Unkeyed), "only a statement that applies evidence reads one"
    return source.cells if isinstance(source, Buffer) else source.values.size


def _without_idle_axes(statement: Statement, schedule: Schedule) -> Statement:
    """The statement with a new buffer, which has no axis that is not in an input or in the evidence."""
    sources = (source.lookup if isinstance(source, Unkeyed) else source for source in statement.inputs)
    idle = set(statement.out.axes).difference(statement.strict, *(source.axes for source in sources))
    axes = tuple(axis for axis in statement.out.axes if axis not in idle)
    out = Buffer(axes, tuple(schedule.sizes[axis] for axis in axes))
    return replace(statement, out=out, loops=tuple(variable for variable in statement.loops if variable not in idle))

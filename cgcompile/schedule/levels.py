"""Large sums by levels of partial sums.

A million addends in one cell can be rounded a million times. In three levels of 100, each is rounded at most 300 times.
"""

from collections.abc import Sequence
from dataclasses import replace

from cgcompile.schedule.language import Buffer, Clear, Loop, Schedule, Statement, Step, walk
from cgcompile.schedule.rounding import summed_over
from cgcompile.schedule.tidy import with_clears


def by_levels(schedule: Schedule, most_terms: int) -> Schedule:
    """The same schedule with partial sums, so that about `most_terms` addends at most go into any one cell."""
    partials: dict[Loop, list[Statement]] = {}  # the statements that add each loop's partial sums to the next level
    rewritten: dict[Step, Statement] = {}
    # A partial sum needs a loop body to live in, so some of a statement's own loops become `Loop` steps around it.
    opened: dict[Step, tuple[Loop, ...]] = {}
    for statement, around in walk(schedule.steps):
        if isinstance(statement, Statement) and not statement.maximise:
            summed = summed_over(statement, around)
            cuts = _cuts(summed, schedule, most_terms)
            if not cuts:
                continue
            own = summed[: summed.index(cuts[-1]) + 1]
            opened[statement] = tuple(Loop(variable, ()) for variable in own if variable in statement.loops)
            loops = (*around, *opened[statement])
            out = statement.out
            for depth, loop in enumerate(loops[out.depth :], start=out.depth + 1):
                if loop.variable in cuts:
                    outside = {one.variable for one in loops[:depth]}
                    axes = tuple(axis for axis in out.axes if axis not in outside)
                    part = Buffer(axes, tuple(schedule.sizes[axis] for axis in axes), depth)
                    passing = Statement(out, (part,), axes, frozenset(), False, statement.purpose, statement.subject)
                    partials.setdefault(loop, []).append(passing)
                    out = part
            inner = tuple(variable for variable in statement.loops if variable not in own)
            rewritten[statement] = replace(statement, out=out, loops=inner, strict=statement.strict.intersection(inner))

    def rebuilt(steps: Sequence[Step]) -> list[Step]:
        body: list[Step] = []
        for step in steps:
            if isinstance(step, Loop):
                body.append(replace(step, body=(*rebuilt(step.body), *partials.get(step, ()))))
            elif isinstance(step, Statement):
                nest: Step = replace(rewritten.get(step, step), clears=False)
                for loop in reversed(opened.get(step, ())):
                    nest = replace(loop, body=(nest, *partials.get(loop, ())))
                body.append(nest)
            elif not isinstance(step, Clear):
                body.append(step)
        return body

    return replace(schedule, steps=with_clears(rebuilt(schedule.steps))) if rewritten else schedule


def _cuts(summed: Sequence[int], schedule: Schedule, most_terms: int) -> list[int]:
    """The loops, outermost first, each of whose iterations gets a partial sum of its own."""
    cuts, addends = [], 1
    for variable in reversed(summed):
        if addends > 1 and addends * schedule.sizes[variable] > most_terms:
            cuts.append(variable)
            addends = 1
        addends *= schedule.sizes[variable]
    return cuts[::-1]

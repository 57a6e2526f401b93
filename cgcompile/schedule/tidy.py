"""Finish a lowered schedule: drop what nothing reads, and clear each buffer just before its first write."""

from collections.abc import Sequence
from dataclasses import replace

from cgcompile.schedule.language import Buffer, Clear, Loop, Schedule, Statement, Step, buffers_read


def results_of(schedule: Schedule) -> list[Buffer]:
    """The buffers that a schedule's caller reads."""
    return [schedule.answer, *schedule.tallies.values(), *schedule.belief.values()]


def tidy(steps: Sequence[Step], results: set[Buffer]) -> tuple[tuple[Step, ...], set[Buffer]]:
    """The steps that `results` or a pick depend on, with their clears, and the buffers that they use."""
    used = set(results)
    return with_clears(_pruned(steps, used)), used


def with_clears(steps: Sequence[Step]) -> tuple[Step, ...]:
    """Take steps that have no clears yet, and clear each buffer just before its first write."""
    return _with_clears(steps, 0)[0]


def _pruned(steps: Sequence[Step], used: set[Buffer]) -> list[Step]:
    kept: list[Step] = []
    for step in reversed(steps):
        if isinstance(step, Loop):
            if body := _pruned(step.body, used):
                kept.append(replace(step, body=tuple(body)))
        elif not isinstance(step, Statement) or step.out in used:
            kept.append(step)
            used.update(buffers_read(step))
    return kept[::-1]


def _with_clears(steps: Sequence[Step], depth: int) -> tuple[tuple[Step, ...], dict[Buffer, None]]:
    """The steps of one body, and the buffers that they write."""
    result: list[Step] = []
    written: dict[Buffer, None] = {}
    for step in steps:
        if isinstance(step, Loop):
            body, inside = _with_clears(step.body, depth + 1)
            result += [Clear(out) for out in inside if out.depth == depth and out not in written]
            written |= {out: None for out in inside if out.depth <= depth}
            step = replace(step, body=body)
        elif isinstance(step, Statement) and not step.in_place:
            if step.out.depth == depth and step.out not in written:
                if set(step.out.axes).issubset(step.loops):
                    step = replace(step, clears=True)
                else:  # the evidence chooses where it writes
                    result.append(Clear(step.out))
            written[step.out] = None
        result.append(step)
    return tuple(result), written

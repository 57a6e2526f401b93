"""Static offsets for buffers, so that those whose lifetimes do not meet share cells."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cgcompile.schedule.language import Buffer, Clear, Loop, Schedule, Statement, buffers_read, walk

_FITTED = 5000  # fitting is quadratic, so only this many of the largest buffers are fitted into gaps
# A thorough placement is tried again and again, to bring the arena down to the peak. Its cost is counted in buffers
# placed, so a schedule with many buffers gets few retries.
_RETRY_PLACEMENTS = 30_000
_RETRY_OVERHEAD = 300  # added to the cost of each retry, so that a schedule with few buffers gets at most 100
_CLOSE_ENOUGH = 1.005  # no arena can be smaller than the peak, so retries stop at this multiple of it


@dataclass(frozen=True)
class Lifetime:
    """A size in cells, and the first and last step at which those cells matter."""

    cells: int
    first: int
    last: int


@dataclass(frozen=True)
class MemoryPlan:
    """The offset of every buffer. Those that the caller reads or writes stand first, and the arena follows them."""

    offsets: dict[Buffer, int]
    lifetimes: dict[Buffer, Lifetime]  # of the arena's buffers
    tallies: int  # the offset of the first tally
    start: int  # the offset of the arena
    arena: int  # the cells of the arena
    lodgers: dict[Buffer, Lifetime]  # parts of a belief that stand in the cells of a result, until that is written

    @property
    def cells(self) -> int:
        """All the cells that the schedule uses."""
        return self.start + self.arena

    @classmethod
    def of(cls, schedule: Schedule, tally_order: Sequence[int], thorough: bool = False) -> MemoryPlan:
        """Place every buffer. The tallies stand side by side in `tally_order`."""
        tallies = [schedule.tallies[variable] for variable in tally_order if variable in schedule.tallies]
        offsets, start = {}, 0
        for buffer in dict.fromkeys((schedule.answer, *schedule.weights, *tallies, *schedule.belief.values())):
            offsets[buffer] = start
            start += buffer.cells
        every = _lifetimes(schedule)
        hosts = _hosts(schedule, every)
        offsets |= {part: offsets[host] for part, host in hosts.items()}
        lifetimes = {buffer: span for buffer, span in every.items() if buffer not in offsets}
        spans = list(lifetimes.values())
        places = place(spans, _RETRY_PLACEMENTS // (len(spans) + _RETRY_OVERHEAD) if thorough else 0)
        offsets |= {buffer: start + offset for buffer, offset in zip(lifetimes, places, strict=True)}
        first_tally = 1 + sum(buffer.cells for buffer in schedule.weights)
        return cls(offsets, lifetimes, first_tally, start, _top(spans, places), {part: every[part] for part in hosts})

    def without(self, unused: Collection[Buffer]) -> MemoryPlan:
        """The same plan, with no cells for some of the arena's buffers."""
        lifetimes = {buffer: span for buffer, span in self.lifetimes.items() if buffer not in unused}
        spans = list(lifetimes.values())
        kept = [self.offsets[buffer] - self.start for buffer in lifetimes]
        places = min(kept, place(spans), key=lambda own: _top(spans, own))
        offsets = {buffer: offset for buffer, offset in self.offsets.items() if buffer not in self.lifetimes}
        offsets |= {buffer: self.start + offset for buffer, offset in zip(lifetimes, places, strict=True)}
        return replace(self, offsets=offsets, lifetimes=lifetimes, arena=_top(spans, places))


def _lifetimes(schedule: Schedule) -> dict[Buffer, Lifetime]:
    steps = list(walk(schedule.steps))
    ends: dict[Loop, int] = {loop: time for time, (_, around) in enumerate(steps) for loop in around}
    first = dict.fromkeys(schedule.belief, 0)
    last: dict[Buffer, int] = {}
    for time, (step, around) in enumerate(steps):
        for buffer in buffers_read(step) + ([step.out] if isinstance(step, Statement | Clear) else []):
            first.setdefault(buffer, time)
            # A use inside a deeper loop comes round again until that loop ends.
            last[buffer] = ends[around[buffer.depth]] if buffer.depth < len(around) else time
    return {buffer: Lifetime(buffer.cells, time, last[buffer]) for buffer, time in first.items()}


def _hosts(schedule: Schedule, lifetimes: dict[Buffer, Lifetime]) -> dict[Buffer, Buffer]:
    """For as many parts of a belief as can have one, a result that is not written until the part has been read."""
    results = dict.fromkeys((*schedule.tallies.values(), *schedule.belief.values()))
    free = sorted((one for one in results if one not in schedule.belief), key=lambda one: lifetimes[one].first)
    hosts = {}
    for part in sorted((one for one in schedule.belief if one not in results), key=lambda one: lifetimes[one].last):
        fitting = (one for one in free if one.cells >= part.cells and lifetimes[one].first > lifetimes[part].last)
        if host := next(fitting, None):
            hosts[part] = host
            free.remove(host)
    return hosts


def _top(spans: Sequence[Lifetime], places: Sequence[int]) -> int:
    return max((offset + span.cells for span, offset in zip(spans, places, strict=True)), default=0)


def place(spans: Sequence[Lifetime], retries: int = 0) -> list[int]:
    """An offset for each span, such that no two that are live together overlap.

    The spans are placed largest first, each in the lowest gap that holds it. The peak is the most cells that are live
    at once. A retry moves the spans that ended up above the peak towards the front of the order.
    """
    table = np.array([(span.cells, span.first, span.last) for span in spans], dtype=np.int64).reshape(-1, 3)
    by_size = np.argsort(-table[:, 0], kind="stable")
    fitted, rest = by_size[:_FITTED], by_size[_FITTED:]
    live = np.zeros(table[:, 2].max(initial=0) + 2, dtype=np.int64)
    np.add.at(live, table[fitted, 1], table[fitted, 0])
    np.add.at(live, table[fitted, 2] + 1, -table[fitted, 0])
    peak = live.cumsum().max()
    priority = table[:, 0].astype(float)
    rng = np.random.default_rng(0)
    best, best_top = np.zeros(len(spans), dtype=np.int64), np.inf
    for _ in range(retries + 1):
        order = fitted[np.argsort(-priority[fitted], kind="stable")]
        offsets = _first_fit(table[order])
        tops = offsets + table[order, 0]
        if tops.max(initial=0) < best_top:
            best[order], best_top = offsets, tops.max(initial=0)
        if best_top <= peak * _CLOSE_ENOUGH:
            break
        above = order[tops > peak]
        priority[above] *= 1 + rng.random(len(above))
    places: list[int] = best.tolist()
    _pool(spans, rest.tolist(), places, int(best_top))
    _check(spans, places)
    return places


def _first_fit(table: np.ndarray) -> np.ndarray:
    """Place the rows of (cells, first, last) in order, each in the lowest gap among those that it is live with."""
    cells, first, last = np.ascontiguousarray(table.T)
    offsets = np.zeros(len(cells), dtype=np.int64)
    for at in range(1, len(cells)):
        met = np.flatnonzero((first[:at] <= last[at]) & (last[:at] >= first[at]))
        if met.size:
            met = met[offsets[met].argsort()]
            free = np.concatenate([[0], np.maximum.accumulate(offsets[met] + cells[met])])
            gaps = np.flatnonzero(offsets[met] - free[:-1] >= cells[at])
            offsets[at] = free[gaps[0] if gaps.size else -1]
    return offsets


def _pool(spans: Sequence[Lifetime], indices: list[int], places: list[int], top: int) -> None:
    """Place small spans above `top` in order of time, reusing freed places of the same size."""
    freed: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for index in sorted(indices, key=lambda index: spans[index].first):
        span = spans[index]
        pool = freed[span.cells]
        if pool and pool[0][0] < span.first:
            places[index] = heapq.heappop(pool)[1]
        else:
            places[index], top = top, top + span.cells
        heapq.heappush(pool, (span.last, places[index]))


def _check(spans: Sequence[Lifetime], places: Sequence[int]) -> None:
    """An overlap would be a silently wrong answer, so every placement is checked by independent code."""
    edges = np.unique([edge for span, at in zip(spans, places, strict=True) for edge in (at, at + span.cells)])
    busy_until = np.full(len(edges), -1)
    for span, at in sorted(zip(spans, places, strict=True), key=lambda pair: pair[0].first):
        cells = busy_until[slice(*edges.searchsorted([at, at + span.cells]))]
        if cells.max() >= span.first:
            raise AssertionError("two live buffers overlap")
        cells[:] = span.last

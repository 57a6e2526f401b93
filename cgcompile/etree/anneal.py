"""Simulated annealing of an etree and its nests. It is seeded and bounded in steps, so its result never varies."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

from cgcompile.etree.moves import NEST_MOVES, TREE_MOVES, Move
from cgcompile.etree.state import State

Progress = Callable[[int], None]  # told how many more steps are done

# The peak ignores all buffers but a few, so a share of the score follows a norm of them all instead.
_SMOOTHING = 0.5
_PRESSURE_GAIN = 12.0  # how far the log of the weight on memory can move in one run
_MOST_PRESSURE = 5.0


@dataclass(frozen=True)
class Objective:
    """Minimise `work_weight * log(work) + memory_weight * log(peak + floor)`, within the caps if possible."""

    work_weight: float = 1.0
    memory_weight: float = 0.0
    floor: int = 32  # cells too few to be worth saving
    most_cells: float = math.inf
    most_work: float = math.inf

    def score(self, work: int, peak: int) -> float:
        """How good a state is."""
        excess = 20 * math.log(peak / self.most_cells) + 2 if peak > self.most_cells else 0
        return self._work_score(work) + self.memory_weight * math.log(peak + self.floor) + excess

    def _work_score(self, work: int) -> float:
        log = math.log(work + 1)
        return self.work_weight * log + (6 * (log - math.log(self.most_work)) if work > self.most_work else 0)

    def smooth(self, work: int, peak: float, bulk: int, pressure: float) -> float:
        """What the search descends. It has no cap on cells, but more `pressure` on memory while that is exceeded."""
        memory = (1 - _SMOOTHING) * math.log(peak + self.floor) + _SMOOTHING * math.log(bulk + self.floor**1.5) / 1.5
        return self._work_score(work) + (self.memory_weight + pressure) * memory


def _batches(state: State, steps: int, heat: tuple[float, float], progress: Progress) -> Iterator[float]:
    """Yield the temperature for each batch of moves until `steps` are used."""
    start = done = state.visits
    while (used := state.visits - start) < steps and state.graph.variables:
        yield heat[0] * (heat[1] / heat[0]) ** (used / steps)
        state.visits += len(state.parent) // 16 + 1
        progress(min(state.visits, start + steps) - done)
        done = state.visits


def _draw(state: State, rng: Random, weights: list[float], moves: dict[Move, float]) -> Iterator[tuple[int, Move]]:
    count = 20 + len(weights) // 4
    nodes = rng.choices(state.graph.variables, weights, k=count)
    return zip(nodes, rng.choices(list(moves), list(moves.values()), k=count), strict=True)


def anneal_work(state: State, steps: int, rng: Random, heat: tuple[float, float], progress: Progress) -> None:
    """Lower the work alone. With no nests to keep up, a move is several times cheaper."""
    totals, sizes = state.totals, state.graph.sizes
    best, saved = totals[2], state.save()
    for temperature in _batches(state, steps, heat, progress):
        weights = [(state.context[node] * sizes[node]) ** 0.6 for node in state.graph.variables]
        for node, move in _draw(state, rng, weights, TREE_MOVES):
            before = totals[2]
            # A node that is a small part of the whole is cooled as if it were the whole of a small tree.
            scale = min(before, 30 * state.context[node] * sizes[node])
            move(state, node, rng)
            if totals[2] - before > -temperature * scale * math.log(1 - rng.random()):
                state.undo()
            state.journal.clear()
        if totals[2] < best:
            best, saved = totals[2], state.save()
    state.restore(saved)


def anneal(
    state: State,
    objective: Objective,
    steps: int,
    rng: Random,
    heat: tuple[float, float],
    progress: Progress,
    keep_tree: bool = False,
) -> None:
    """Lower the objective, and leave `state` at the best point seen."""
    state.recount()
    totals, smooth, variables = state.totals, objective.smooth, state.graph.variables
    moves = NEST_MOVES if keep_tree else TREE_MOVES | NEST_MOVES
    best, saved = objective.score(state.work, state.peak), state.save()
    pressure, visits = 0.0 if objective.most_cells == math.inf else 0.8, state.visits
    for temperature in _batches(state, steps, heat, progress):
        if pressure:
            error = max(-1.0, min(1.0, 4 * math.log((state.peak + 1) / objective.most_cells) + 0.2))
            pressure *= math.exp(_PRESSURE_GAIN * error * min((state.visits - visits) / steps, 0.1))
            pressure, visits = max(0.02, min(pressure, _MOST_PRESSURE)), state.visits
        state.forget_unused(variables)
        work, bulk = state.work, totals[1] + 1
        current = smooth(work, state.peak, totals[1], pressure)
        weights = [math.sqrt(state.works[v] / work + state.cells[v] ** 1.5 / bulk) for v in variables]
        for node, move in _draw(state, rng, weights, moves):
            peak = state.peak
            limit = current - temperature * math.log(1 - rng.random())
            change = move(state, node, rng)
            # Two cheap tests turn most bad moves away before the peak is measured.
            if change and smooth(totals[2], peak * 0.7, totals[1] * 2 // 3, pressure) < limit:
                stale = state.reshape(*change)
                if smooth(totals[0], peak * 0.9, totals[1], pressure) < limit:
                    state.remeasure(stale)
                    if (fresh := smooth(totals[0], state.peak, totals[1], pressure)) < limit:
                        current = fresh
                        state.journal.clear()
            state.undo()
        if (fresh := objective.score(state.work, state.peak)) < best:
            best, saved = fresh, state.save()
    state.restore(saved)

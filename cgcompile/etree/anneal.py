"""Simulated annealing of an etree and its nests.

It is seeded, and its length is counted in steps (`State.visits`) and not in seconds, so its result never varies.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

from cgcompile.etree.moves import NEST_MOVES, TREE_MOVES, Move
from cgcompile.etree.state import BULK, TREE_WORK, WORK, State

Progress = Callable[[int], None]  # told how many more steps are done

# The peak depends on a few buffers only, so most moves leave it as it is. This share of the weight on memory goes to
# the bulk instead, which rewards a move that shrinks any buffer.
_SMOOTHING = 0.5
_BULK_POWER = 1.5  # as `State` sums it; above one, so that large buffers count for more

# Penalties for passing a cap. The slopes are per unit of log(amount / cap), and steep beside the weights of an
# objective, so that a cap comes first.
_OVER_CELLS_SLOPE = 20
_OVER_CELLS_JUMP = 2  # a near miss is still a miss, so even one cell too many costs this much
_OVER_WORK_SLOPE = 6

# Pressure is extra weight on memory. It rises while the peak is over the cap on cells, and falls while it is under.
_FIRST_PRESSURE = 0.8  # near the weight on work, so that it can soon move to either side of that
_LEAST_PRESSURE = 0.02  # it changes by multiplication, so from near zero it would be slow to come back
_MOST_PRESSURE = 5.0  # so that work still counts when the cap cannot be met
_PRESSURE_GAIN = 12.0  # the most that the log of the pressure can move in one call of `anneal`
_MOST_BATCH_SHARE = 0.1  # one batch counts as at most this share of the steps, so that the pressure cannot leap
_ERROR_SLOPE = 4  # per unit of log(peak / cap): the pressure moves at full speed once that is about a quarter
_ERROR_BIAS = 0.2  # with that slope, it settles where the peak is 5% under the cap, so that most states fit

# The odds of drawing each node are computed once a batch, at a cost that grows with the tree. So batches grow too.
_LEAST_BATCH = 20  # moves
_NODES_PER_BATCH_MOVE = 4
_NODES_PER_BATCH_VISIT = 16  # that cost is charged as one visit for this many nodes

# For `anneal_work`.
_DRAW_POWER = 0.6  # a node is drawn by this power of its work: heavy nodes most often, but light ones too
_LOCAL_WORK = 30  # a move is judged against at most this many times its node's work, or light nodes would never settle

# For `anneal`: hopeful guesses of the share of memory that is left after one move. A move that would be refused even
# then is refused at once, which saves measuring it.
_HOPED_PEAK_BEFORE_LOOPS = 0.7
_HOPED_BULK_THIRDS = 2  # in thirds, as the bulk is an integer
_HOPED_PEAK_AFTER_LOOPS = 0.9


@dataclass(frozen=True)
class Objective:
    """Minimise `work_weight * log(work) + memory_weight * log(peak + floor)`, within the caps if possible."""

    work_weight: float = 1.0
    memory_weight: float = 0.0
    floor: int = 32  # cells too few to be worth saving
    most_cells: float = math.inf
    most_work: float = math.inf

    def score(self, work: int, peak: int) -> float:
        """The figure by which finished states are compared. Lower is better."""
        over = peak > self.most_cells
        excess = _OVER_CELLS_SLOPE * math.log(peak / self.most_cells) + _OVER_CELLS_JUMP if over else 0
        return self._work_score(work) + self.memory_weight * math.log(peak + self.floor) + excess

    def _work_score(self, work: int) -> float:
        log = math.log(work + 1)
        excess = _OVER_WORK_SLOPE * (log - math.log(self.most_work)) if work > self.most_work else 0
        return self.work_weight * log + excess

    def smooth(self, work: int, peak: float, bulk: int, pressure: float) -> float:
        """The figure by which moves are judged. It counts every buffer, and `pressure` replaces the cap on cells."""
        memory = (1 - _SMOOTHING) * math.log(peak + self.floor)
        memory += _SMOOTHING * math.log(bulk + self.floor**_BULK_POWER) / _BULK_POWER
        return self._work_score(work) + (self.memory_weight + pressure) * memory


def _batches(state: State, steps: int, heat: tuple[float, float], progress: Progress) -> Iterator[float]:
    """Yield the temperature for each batch of moves until `steps` are used. It falls geometrically across `heat`."""
    start = done = state.visits
    while (used := state.visits - start) < steps and state.graph.variables:
        yield heat[0] * (heat[1] / heat[0]) ** (used / steps)
        state.visits += len(state.parent) // _NODES_PER_BATCH_VISIT + 1
        progress(min(state.visits, start + steps) - done)
        done = state.visits


def _draw(state: State, rng: Random, weights: list[float], moves: dict[Move, float]) -> Iterator[tuple[int, Move]]:
    """One batch of moves, each with the node to try it at. `weights` gives the odds of each node."""
    count = _LEAST_BATCH + len(weights) // _NODES_PER_BATCH_MOVE
    nodes = rng.choices(state.graph.variables, weights, k=count)
    return zip(nodes, rng.choices(list(moves), list(moves.values()), k=count), strict=True)


def anneal_work(state: State, steps: int, rng: Random, heat: tuple[float, float], progress: Progress) -> None:
    """Lower the work alone, by changing only the tree. With no nests to update, a move is several times cheaper."""
    totals, sizes = state.totals, state.graph.sizes
    best, saved = totals[TREE_WORK], state.save()
    for temperature in _batches(state, steps, heat, progress):
        weights = [(state.domain_cells[node] * sizes[node]) ** _DRAW_POWER for node in state.graph.variables]
        for node, move in _draw(state, rng, weights, TREE_MOVES):
            before = totals[TREE_WORK]
            scale = min(before, _LOCAL_WORK * state.domain_cells[node] * sizes[node])
            move(state, node, rng)
            if totals[TREE_WORK] - before > -temperature * scale * math.log(1 - rng.random()):
                state.undo()
            state.journal.clear()
        if totals[TREE_WORK] < best:
            best, saved = totals[TREE_WORK], state.save()
    state.restore(saved)


def _adjusted(pressure: float, fullness: float, share: float) -> float:
    """The pressure after a batch that took `share` of the steps, and left the peak at `fullness` times the cap."""
    error = max(-1.0, min(1.0, _ERROR_SLOPE * math.log(fullness) + _ERROR_BIAS))
    pressure *= math.exp(_PRESSURE_GAIN * error * min(share, _MOST_BATCH_SHARE))
    return max(_LEAST_PRESSURE, min(pressure, _MOST_PRESSURE))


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
    pressure, visits = 0.0 if objective.most_cells == math.inf else _FIRST_PRESSURE, state.visits
    for temperature in _batches(state, steps, heat, progress):
        if pressure:
            pressure = _adjusted(pressure, (state.peak + 1) / objective.most_cells, (state.visits - visits) / steps)
            visits = state.visits
        state.forget_unused(variables)
        work, bulk = state.work, totals[BULK] + 1
        current = smooth(work, state.peak, totals[BULK], pressure)
        # Nodes with much of the work or the bulk are drawn most; the square root leaves the others a chance.
        weights = [math.sqrt(state.works[v] / work + state.cells[v] ** _BULK_POWER / bulk) for v in variables]
        for node, move in _draw(state, rng, weights, moves):
            peak = state.peak
            limit = current - temperature * math.log(1 - rng.random())
            change = move(state, node, rng)
            # Two cheap tests turn most bad moves away before the peak is measured.
            hoped_bulk = totals[BULK] * _HOPED_BULK_THIRDS // 3
            if change and smooth(totals[TREE_WORK], peak * _HOPED_PEAK_BEFORE_LOOPS, hoped_bulk, pressure) < limit:
                stale = state.reshape(*change)
                if smooth(totals[WORK], peak * _HOPED_PEAK_AFTER_LOOPS, totals[BULK], pressure) < limit:
                    state.remeasure(stale)
                    if (fresh := smooth(totals[WORK], state.peak, totals[BULK], pressure)) < limit:
                        current = fresh
                        state.journal.clear()  # accepted: there is nothing left to undo
            state.undo()
        if (fresh := objective.score(state.work, state.peak)) < best:
            best, saved = fresh, state.save()
    state.restore(saved)

"""How the steps of a tree search are spent: greedy starts, a race between them, and a long finish."""

import math
import statistics
from collections.abc import Callable
from dataclasses import replace
from random import Random

from cgcompile.etree.anneal import Objective, Progress, anneal, anneal_work
from cgcompile.etree.greedy import greedy_tree
from cgcompile.etree.nests import Nests
from cgcompile.etree.state import State
from cgcompile.etree.tree import Etree, Graph
from cgcompile.model import limits

Meter = Callable[[int], Progress]  # told of a number of steps to come, it returns where to report them

_EFFORT = {"low": 0.12, "normal": 1.0, "high": 11.0}
_LIGHT = 0.25  # a weight on memory at which work is still what matters
_RUN_STEPS = 3000  # for each variable: fewer do not show how good a start is
_HOPELESS = 1000 * limits.WORK  # no search wins this much back


def no_meter(_steps: int) -> Progress:
    """Report nothing."""
    return lambda _done: None


class Search:
    """The search for one query's tree. It can be asked again, with another objective, from where it stopped."""

    def __init__(self, graph: Graph, two_passes: bool, effort: str, seed: int, meter: Meter = no_meter) -> None:
        self.graph, self.two_passes, self.meter = graph, two_passes, meter
        self.rng = Random(seed)
        first = greedy_tree(graph, seed)
        count = len(graph.variables)
        steps = min(max(2400 * count, 240_000), 2_800_000, 60 * first.work, 150 * count**2)
        if (effort == "high" and first.work > 10**5) or (count > 100 and first.work > 10**7):
            steps = max(steps, 1_200_000)
        self.steps = int(steps * _EFFORT[effort]) if first.work < _HOPELESS else 0
        pairs = min(1 + self.steps // (600 * count + 1), 24)
        plain = [first, *(greedy_tree(graph, self.rng.getrandbits(32)) for _ in range(pairs - 1))]
        weighted = [
            greedy_tree(graph, self.rng.getrandbits(32), weighted=True, min_cache=start % 2 == 0 and count < 2000)
            for start in range(pairs)
        ]
        self.min_fill_work = statistics.median_low(tree.work for tree in plain)
        self.starts = sorted(plain + weighted, key=lambda tree: tree.work)

    def least_work(self, share: float = 1.0) -> list[State]:
        """Trees of little work, best first, found with a share of the steps."""
        steps = int(self.steps * share * 0.6)  # these steps take longer
        progress = self.meter(steps)
        runners = max(1, min(len(self.starts), steps // (300 * len(self.graph.variables) + 1), 8))
        states = [State(tree, self.two_passes) for tree in self.starts[:runners]]
        for state in states:
            anneal_work(state, steps // 2 // runners, self.rng, (0.25, 0.005), progress)
        states.sort(key=lambda state: state.totals[2])
        anneal_work(states[0], steps // 2, self.rng, (0.06, 0.002), progress)
        return states

    def run(self, objective: Objective, work_slack: float = math.inf) -> State:
        """The best state found for `objective`, with at most `work_slack` times the work of min-fill."""
        small = self.starts[0].cache_cells()["complete"] < objective.floor
        if small and objective.memory_weight <= _LIGHT and objective.most_cells == math.inf:
            state = self.least_work()[0]
            state.recount()
            return state
        objective = replace(objective, most_work=min(objective.most_work, work_slack * self.min_fill_work))
        share = 0.5 if objective.memory_weight <= _LIGHT else 0.15
        return self.race(self.least_work(share), objective, 1 - share)

    def race(self, states: list[State], objective: Objective, share: float, keep_tree: bool = False) -> State:
        """Anneal as many of `states` as the steps allow, and then the better half again and again, ever cooler.

        Which valley a run ends in matters more than its length, on the networks that are hardest.
        """
        steps = max(int(self.steps * share), 200 * min(len(self.graph.variables), 100))
        progress = self.meter(steps)
        states = states[: max(1, steps // (_RUN_STEPS * len(self.graph.variables) + 1))]
        rounds = math.ceil(math.log2(len(states))) + 1
        for done in range(rounds):
            heat = (0.02 if done == 0 else 0.012, 0.0007)
            allowed = steps if rounds == 1 else steps // 2 if done == 0 else steps // 2 // (rounds - 1)
            for state in states:
                anneal(state, objective, allowed // len(states), self.rng, heat, progress, keep_tree)
            states = sorted(states, key=lambda state: objective.score(state.work, state.peak))[: -(-len(states) // 2)]
        return states[0]

    def refine(self, state: State, objective: Objective, share: float, keep_tree: bool = False) -> Nests:
        """Anneal `state` further, for a new objective."""
        return self.race([state], objective, share, keep_tree).nests()

    def state_of(self, tree: Etree) -> State:
        """A state to refine, from a tree that was chosen some other way."""
        state = State(tree, self.two_passes)
        state.recount()
        return state

"""Choosing a tree: greedy starts, a race between them, and a long finish, within a number of annealing steps."""

import math
import statistics
from collections.abc import Callable
from dataclasses import replace
from random import Random

from cgcompile.etree.anneal import Objective, Progress, anneal, anneal_work
from cgcompile.etree.greedy import greedy_tree
from cgcompile.etree.nests import Nests
from cgcompile.etree.state import TREE_WORK, State
from cgcompile.etree.tree import Etree, Graph
from cgcompile.model import limits

Meter = Callable[[int], Progress]  # told of a number of steps to come, it returns where to report them

# The steps that a tree gets. Work here is that of the first greedy tree.
_EFFORT = {"low": 0.12, "normal": 1.0, "high": 11.0}  # what `--effort` multiplies the steps by
_STEPS_PER_VARIABLE = 2400  # a move is local, so a larger tree needs more of them
_USUAL_LEAST_STEPS = 240_000  # a small network can be hard too, so it gets as many as one of 100 variables
_MOST_STEPS = 2_800_000  # bounds the time to compile a large network
_MOST_STEPS_PER_WORK = 60  # a tree with little work has little to save
_MOST_STEPS_PER_PAIR = 150  # times the square of the variables: a tiny network has few trees to try
_HARD_STEPS = 1_200_000  # the least for a hard network, where a better tree saves the most
_HARD_VARIABLES, _HARD_WORK = 100, 10**7  # a network is hard if it has more than both
_HARD_WORK_AT_HIGH_EFFORT = 10**5  # or more than this, if the user has asked for a long compile
_HOPELESS_WORK = 1000 * limits.WORK  # annealing will not bring this within the limit, so no time is spent on it

# Greedy starts come in pairs, one by min-fill and one by weighted min-fill. More steps pay for more pairs.
_STEPS_PER_START_PAIR = 600  # for each variable
_MOST_START_PAIRS = 24  # only the best few starts are annealed, so more would add little
_MIN_CACHE_VARIABLES = 2000  # min-cache is slow, so it breaks ties only in networks smaller than this

# Annealing for work alone. A heat is the first and last temperature: about the relative loss that a move may cause.
_WORK_STEP_SHARE = 0.6  # these steps take longer than the others, so fewer are taken
_STEPS_PER_WORK_RUNNER = 300  # for each variable: the least that one start gets, so that it has time to improve
_MOST_WORK_RUNNERS = 8  # beyond these, further steps go to annealing each for longer
_WORK_HEAT = (0.25, 0.005)  # hot, so that a start can get away from its greedy shape
_WORK_FINISH_HEAT = (0.06, 0.002)  # cooler, so that the best of them keeps what it has gained

# Annealing for work and memory together.
_LIGHT_WEIGHT = 0.25  # up to this weight on memory, work is still what matters most
_LIGHT_WORK_SHARE, _HEAVY_WORK_SHARE = 0.5, 0.15  # of the steps go to work alone first: fewer when memory matters
_STEPS_PER_RUNNER = 3000  # for each variable: fewer do not show how good a start is
_LEAST_RACE_STEPS = 200  # for each variable, so that even a race with a tiny share can adjust the nests
_LEAST_RACE_VARIABLES = 100  # the most that are counted for that, which keeps it cheap in a large network
_FIRST_ROUND_HEAT = (0.02, 0.0007)  # cool, since the trees that enter a race are good already
_LATER_ROUND_HEAT = (0.012, 0.0007)  # cooler still, so that a winner keeps what it won by


def no_meter(_steps: int) -> Progress:
    """Report nothing."""
    return lambda _done: None


def _steps_for(count: int, work: int, effort: str) -> int:
    """The annealing steps for a graph of `count` variables whose greedy tree has this `work`."""
    if work >= _HOPELESS_WORK:
        return 0
    steps = max(_STEPS_PER_VARIABLE * count, _USUAL_LEAST_STEPS)
    steps = min(steps, _MOST_STEPS, _MOST_STEPS_PER_WORK * work, _MOST_STEPS_PER_PAIR * count**2)
    if (effort == "high" and work > _HARD_WORK_AT_HIGH_EFFORT) or (count > _HARD_VARIABLES and work > _HARD_WORK):
        steps = max(steps, _HARD_STEPS)
    return int(steps * _EFFORT[effort])


class TreeChooser:
    """Chooses one query's tree and nests. It can be asked again with another objective, as a budget may require."""

    def __init__(self, graph: Graph, two_passes: bool, effort: str, seed: int, meter: Meter = no_meter) -> None:
        self.graph, self.two_passes, self.meter = graph, two_passes, meter
        self.rng = Random(seed)
        first = greedy_tree(graph, seed)
        count = len(graph.variables)
        self.steps = _steps_for(count, first.work, effort)
        pairs = min(1 + self.steps // (_STEPS_PER_START_PAIR * count + 1), _MOST_START_PAIRS)
        unweighted = [first, *(greedy_tree(graph, self.rng.getrandbits(32)) for _ in range(pairs - 1))]
        small = count < _MIN_CACHE_VARIABLES
        weighted = [
            greedy_tree(graph, self.rng.getrandbits(32), weighted=True, min_cache=start % 2 == 0 and small)
            for start in range(pairs)
        ]
        self.min_fill_work = statistics.median_low(tree.work for tree in unweighted)
        self.starts = sorted(unweighted + weighted, key=lambda tree: tree.work)

    def least_work(self, share: float = 1.0) -> list[State]:
        """Trees of little work, best first, found with a share of the steps.

        Half of those are divided among the best starts, and the other half go to the one that did best.
        """
        steps = int(self.steps * share * _WORK_STEP_SHARE)
        progress = self.meter(steps)
        affordable = steps // (_STEPS_PER_WORK_RUNNER * len(self.graph.variables) + 1)
        runners = max(1, min(len(self.starts), affordable, _MOST_WORK_RUNNERS))
        states = [State(tree, self.two_passes) for tree in self.starts[:runners]]
        for state in states:
            anneal_work(state, steps // 2 // runners, self.rng, _WORK_HEAT, progress)
        states.sort(key=lambda state: state.totals[TREE_WORK])
        anneal_work(states[0], steps // 2, self.rng, _WORK_FINISH_HEAT, progress)
        return states

    def run(self, objective: Objective, work_slack: float = math.inf) -> State:
        """The best state found for `objective`, with at most `work_slack` times the work of min-fill."""
        small = self.starts[0].cache_cells()["complete"] < objective.floor
        if small and objective.memory_weight <= _LIGHT_WEIGHT and objective.most_cells == math.inf:
            state = self.least_work()[0]  # even complete caches are too small to be worth saving
            state.recount()
            return state
        objective = replace(objective, most_work=min(objective.most_work, work_slack * self.min_fill_work))
        share = _LIGHT_WORK_SHARE if objective.memory_weight <= _LIGHT_WEIGHT else _HEAVY_WORK_SHARE
        return self.race(self.least_work(share), objective, 1 - share)

    def race(self, states: list[State], objective: Objective, share: float, keep_tree: bool = False) -> State:
        """Anneal as many of `states` as the steps allow, then the better half of those, and so on until one is left.

        On the hardest networks, which local minimum annealing ends in matters more than how long it goes on. The first
        round takes half of the steps, and the later rounds divide the rest.
        """
        steps = max(int(self.steps * share), _LEAST_RACE_STEPS * min(len(self.graph.variables), _LEAST_RACE_VARIABLES))
        progress = self.meter(steps)
        states = states[: max(1, steps // (_STEPS_PER_RUNNER * len(self.graph.variables) + 1))]
        rounds = math.ceil(math.log2(len(states))) + 1
        for done in range(rounds):
            heat = _FIRST_ROUND_HEAT if done == 0 else _LATER_ROUND_HEAT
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

"""The annealer's moves. Each returns the highest node that it changed and all of them, or None if it did nothing."""

from collections.abc import Callable
from random import Random

from cgcompile.etree.state import State
from cgcompile.etree.tree import Scope

Change = tuple[int, set[int]] | None
Move = Callable[[State, int, Random], Change]


def _steps(rng: Random) -> int:
    """Mostly one, sometimes a few, rarely many."""
    return min(int(rng.random() ** -0.9), 60)


def _near(state: State, node: int, rng: Random) -> int:
    """The node itself, or a variable of its cache-domain."""
    if rng.random() < 0.5 or not state.domain[node]:
        return node
    return rng.choice(sorted(state.domain[node]))


def _raise(state: State, node: int, steps: int) -> Change:
    touched = {node}
    for _ in range(steps):
        if not state.can_lift(node):
            break
        touched.add(state.parent[node])
        state.lift(node)
    return (node, touched) if len(touched) > 1 else None


def lift(state: State, node: int, rng: Random) -> Change:
    """Raise a variable above some of its ancestors."""
    return _raise(state, _near(state, node, rng), _steps(rng))


def sink(state: State, node: int, rng: Random) -> Change:
    """Lower a variable below some of its descendants."""
    node = _near(state, node, rng)
    risen: list[int] = []
    for _ in range(_steps(rng)):
        children = state.children[node]
        if not children:
            break
        child = rng.choice(children) if rng.random() < 0.3 else max(children, key=state.context.__getitem__)
        if not state.can_lift(child):
            break
        state.lift(child)
        risen.append(child)
    return (risen[0], {node, *risen}) if risen else None


def reroot(state: State, node: int, rng: Random) -> Change:
    """Raise a whole cache-domain to the root, which turns the tree over without widening it."""
    change: Change = None
    touched: set[int] = set()
    upper = state.graph.upper
    for variable in sorted(state.domain[node] if node in upper else state.domain[node] - upper):
        change = _raise(state, variable, len(state.parent)) or change
        touched |= change[1] if change else set()
    return (change[0], touched) if change else None


def _large_below(state: State, node: int, rng: Random) -> list[int]:
    """A node, and the descendants connected to it whose cache-domains pass a random size."""
    least = state.context[node] ** (1.3 * rng.random())
    nodes = [node]
    for above in nodes:
        nodes += [child for child in state.children[above] if state.context[child] >= least]
    return nodes


def share_more(state: State, node: int, rng: Random) -> Change:
    """Share the parent's loops up to the next one that indexes the buffer, recomputing for those between."""
    outer, domain, depth = state.loops[state.parent[node]], state.domain[node], state.depth[node]
    end = next((at for at in range(depth, len(outer)) if outer[at] in domain), None)
    if end is None:
        return None
    state.put(state.barred, node, frozenset())
    nodes = _large_below(state, node, rng)
    shared = outer[0 if rng.random() < 0.3 else depth : end + (rng.random() < 0.7)]
    for below in nodes:
        state.put(state.extra, below, state.extra[below].union(shared, outer[depth:end]))
    return node, set(nodes)


def share_less(state: State, node: int, rng: Random) -> Change:
    """Stop sharing one loop."""
    if not state.depth[node]:
        return None
    variable = rng.choice(state.loops[node][: state.depth[node]])
    if variable in state.domain[node]:
        state.put(state.barred, node, state.barred[node] | {variable})
        return node, {node}
    while variable in state.extra[state.parent[node]] and rng.random() < 0.7:
        node = state.parent[node]
    state.put(state.extra, node, state.extra[node] - {variable})
    return node, {node}


def reorder(state: State, node: int, rng: Random) -> Change:
    """Change which variables a node, or an ancestor on its behalf, wants outermost."""
    draw = rng.random()
    lead: Scope = ()
    if draw < 0.45:
        lead = tuple(variable for variable in state.wish[node] if variable != node)
        for _ in range(_steps(rng)):
            if state.parent[node] != state.top:
                node = state.parent[node]
        if rng.random() < 0.5:
            lead = tuple(variable for variable in state.wish[node] if variable in lead)
    elif draw < 0.85:
        order = list(state.wish[node])
        order.insert(place := rng.randrange(len(order)), order.pop(old := rng.randrange(len(order))))
        lead = tuple(order[: max(place, old) + 1])
    if lead == state.lead[node]:
        return None
    state.put(state.lead, node, lead)
    return node, {node}


def condition(state: State, node: int, rng: Random) -> Change:
    """Cutset conditioning: put a loop over a variable of the buffer round the whole nest that reads the buffer.

    Everything that was fused into that nest stays so, and is recomputed if it does not depend on the variable.
    """
    depth = state.depth[node]
    choices = [variable for variable in state.loops[node][depth:] if variable != node]
    if not choices:
        return None
    variable = rng.choice(choices)
    path = [state.parent[node]]
    while state.depth[path[-1]] > depth:
        path.append(state.parent[path[-1]])
    root = path[-1]
    nest = [root]
    for member in nest:
        nest += [child for child in state.children[member] if state.depth[child] > depth or child == node]
    order = state.loops[root]
    lead = (*order[:depth], variable, *(other for other in order[depth:] if other != variable))
    if variable in path[:-1]:
        if (variable in state.graph.upper) != (root in state.graph.upper):
            return None
        _raise(state, variable, len(path) - 1 - path.index(variable))
        root = variable
    state.put(state.lead, root, lead)
    for member in nest:
        if variable not in state.domain[member] and member != variable:
            state.put(state.extra, member, state.extra[member] | {variable})
    return root, set(nest)


TREE_MOVES: dict[Move, float] = {lift: 30, sink: 20, reroot: 0.05}
NEST_MOVES: dict[Move, float] = {share_more: 12, share_less: 10, reorder: 15, condition: 2}

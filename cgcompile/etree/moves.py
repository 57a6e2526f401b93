"""The annealer's moves.

Each returns the highest node that it changed and the set of all that it changed, or None if it did nothing.
"""

from collections.abc import Callable
from random import Random

from cgcompile.etree.state import State
from cgcompile.etree.tree import Scope

Change = tuple[int, set[int]] | None
Move = Callable[[State, int, Random], Change]

# How far a variable moves follows a power law, so that a rare long move can leave a local minimum.
_DISTANCE_POWER = -0.9  # just over half of the distances are one
_MOST_DISTANCE = 60  # bounds the cost of one move

# Where a move has variants, each is tried some of the time. These are their chances.
_MOVE_ITSELF = 0.5  # else a variable of the node's cache-domain moves, since those set its size
_SINK_ANYWHERE = 0.3  # else a variable sinks below the child with the largest cache-domain, where most is at stake
_SHARE_FROM_THE_TOP = 0.3  # the descendants also take the loops that the node shared already
_SHARE_THE_LAST = 0.7  # the descendants also take the loop that shrinks the node's buffer
_UNSHARE_HIGHER = 0.7  # for each ancestor in turn that recomputes for the same loop: the change starts there instead
_REORDER_ABOVE = 0.45  # an ancestor puts the node's variables outermost, so that the node can share their loops
_KEEP_ITS_ORDER = 0.5  # and then it keeps them in its own order, not the node's
_REORDER_ABOVE_OR_HERE = 0.85  # adds the chance of moving one of the node's own loops; the rest drop its `lead`

# A descendant joins in `share_more` if its cache-domain has at least the node's cells to a random power, up to this.
# It is above one so that sometimes only larger descendants do.
_MOST_SIZE_POWER = 1.3


def _distance(rng: Random) -> int:
    """How many nodes to move past: mostly one, sometimes a few, rarely many."""
    return min(int(rng.random() ** _DISTANCE_POWER), _MOST_DISTANCE)


def _near(state: State, node: int, rng: Random) -> int:
    """The node itself, or a variable of its cache-domain."""
    if rng.random() < _MOVE_ITSELF or not state.domain[node]:
        return node
    return rng.choice(sorted(state.domain[node]))


def _raise(state: State, node: int, distance: int) -> Change:
    touched = {node}
    for _ in range(distance):
        if not state.can_lift(node):
            break
        touched.add(state.parent[node])
        state.lift(node)
    return (node, touched) if len(touched) > 1 else None


def lift(state: State, node: int, rng: Random) -> Change:
    """Raise a variable above some of its ancestors."""
    return _raise(state, _near(state, node, rng), _distance(rng))


def sink(state: State, node: int, rng: Random) -> Change:
    """Lower a variable below some of its descendants."""
    node = _near(state, node, rng)
    risen: list[int] = []
    for _ in range(_distance(rng)):
        children = state.children[node]
        if not children:
            break
        anywhere = rng.random() < _SINK_ANYWHERE
        child = rng.choice(children) if anywhere else max(children, key=state.domain_cells.__getitem__)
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
    least = state.domain_cells[node] ** (_MOST_SIZE_POWER * rng.random())
    nodes = [node]
    for above in nodes:
        nodes += [child for child in state.children[above] if state.domain_cells[child] >= least]
    return nodes


def share_more(state: State, node: int, rng: Random) -> Change:
    """Shrink a node's buffer by sharing its parent's loops as far as the next one that indexes the buffer.

    The node is then recomputed in the loops between. Its large descendants share those too, and so stay fused with it.
    """
    outer, domain, depth = state.loops[state.parent[node]], state.domain[node], state.depth[node]
    end = next((at for at in range(depth, len(outer)) if outer[at] in domain), None)
    if end is None:
        return None
    state.put(state.barred, node, frozenset())
    nodes = _large_below(state, node, rng)
    shared = outer[0 if rng.random() < _SHARE_FROM_THE_TOP else depth : end + (rng.random() < _SHARE_THE_LAST)]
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
    while variable in state.extra[state.parent[node]] and rng.random() < _UNSHARE_HIGHER:
        node = state.parent[node]
    state.put(state.extra, node, state.extra[node] - {variable})
    return node, {node}


def reorder(state: State, node: int, rng: Random) -> Change:
    """Change which variables a node, or an ancestor on its behalf, wants outermost."""
    draw = rng.random()
    lead: Scope = ()
    if draw < _REORDER_ABOVE:
        lead = tuple(variable for variable in state.wish[node] if variable != node)
        for _ in range(_distance(rng)):
            if state.parent[node] != state.top:
                node = state.parent[node]
        if rng.random() < _KEEP_ITS_ORDER:
            lead = tuple(variable for variable in state.wish[node] if variable in lead)
    elif draw < _REORDER_ABOVE_OR_HERE:
        order = list(state.wish[node])
        order.insert(place := rng.randrange(len(order)), order.pop(old := rng.randrange(len(order))))
        lead = tuple(order[: max(place, old) + 1])
    if lead == state.lead[node]:
        return None
    state.put(state.lead, node, lead)
    return node, {node}


def condition(state: State, node: int, rng: Random) -> Change:
    """Cutset conditioning: shrink a node's buffer by moving the loop over one of its variables outwards.

    That loop goes round the whole nest that reads the buffer. Every fill that stood inside the nest stays there, and is
    recomputed if it does not depend on the variable.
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


# The odds of each move. `reroot` and `condition` change many nodes at once, so they are slow and are drawn seldom.
TREE_MOVES: dict[Move, float] = {lift: 30, sink: 20, reroot: 0.05}
NEST_MOVES: dict[Move, float] = {share_more: 12, share_less: 10, reorder: 15, condition: 2}

"""An etree with its nests, in a form that can be changed a little, scored again quickly, and changed back."""

import math
from collections.abc import Iterable
from typing import Any

from cgcompile.etree.nests import Demand, Nests, demand
from cgcompile.etree.tree import Etree, Scope

# The entries of `State.totals`. They share a list so that the journal can undo them like any other entry.
WORK = 0  # innermost iterations of one pass
BULK = 1  # the sum of each buffer's cells to the power 1.5: a measure of memory to which every buffer contributes
TREE_WORK = 2  # the work if nothing were computed twice, which depends on the tree alone

_NOTHING: frozenset[int] = frozenset()
_CHILDREN_CONSULTED = 3  # only the largest few children shape a node's wish, so that a node with many stays cheap
# A node with many children takes longer to update, so this many of them count as one more visit.
_CHILDREN_PER_LIFT_VISIT = 8
_CHILDREN_PER_DEMAND_VISIT = 4


class State:
    """The annealer's state. Its lists are indexed by variable, and `top` is an extra node above all the roots.

    A move changes the tree, or one of three choices at a node:

    - `extra`: loops of its parent that it shares although they are not in its cache-domain;
    - `barred`: loops of its parent that it does not share although it could;
    - `lead`: variables whose loops it wants outermost.

    All else is derived from those. A node's `wish` is the order that it would like for its loops: its `lead`, and then
    the order that lets its largest children share the most. Its `loops` are those that it shares with its parent,
    followed by the rest of its wish.
    """

    def __init__(self, tree: Etree, two_passes: bool) -> None:
        self.graph = graph = tree.graph
        self.two_passes = two_passes
        self.top = top = len(graph.sizes)
        self.size_of = graph.sizes.__getitem__
        count = top + 1
        self.parent = [top] * count
        self.children: list[Scope] = [()] * count
        self.domain = [_NOTHING] * count
        self.domain_cells = [1] * count
        self.extra, self.barred = ([_NOTHING] * count for _ in range(2))
        self.lead: list[Scope] = [()] * count
        self.wish: list[Scope] = [()] * count
        self.loops: list[Scope] = [()] * count
        self.depth, self.works, self.cells = ([0] * count for _ in range(3))
        self.demands: list[Demand] = [()] * count
        self.totals = [0, 0, tree.work]
        self.journal: list[tuple[list[Any], int, Any]] = []  # each change as (list, index, old value)
        self.visits = 0  # nodes looked at; effort is counted in these, since seconds vary from one machine to the next
        for node, children in tree.children.items():
            self.children[top if node is None else node] = tuple(children)
            for child in children:
                self.parent[child] = top if node is None else node
                self.domain[child] = frozenset(tree.domain[child])
                self.domain_cells[child] = graph.cells(tree.domain[child])

    @property
    def work(self) -> int:
        """Innermost iterations of one pass."""
        return self.totals[WORK]

    @property
    def peak(self) -> int:
        """The most cells that are live at once."""
        return self.demands[self.top][-1][2]

    def _lists(self) -> list[list[Any]]:
        return [value for name, value in vars(self).items() if isinstance(value, list) and name != "journal"]

    def save(self) -> list[list[Any]]:
        """A snapshot for `restore`."""
        return [values.copy() for values in self._lists()]

    def restore(self, saved: list[list[Any]]) -> None:
        """Go back to a snapshot."""
        for values, old in zip(self._lists(), saved, strict=True):
            values[:] = old

    def put(self, values: list[Any], index: int, value: Any) -> None:
        """Change one entry so that `undo` can change it back."""
        self.journal.append((values, index, values[index]))
        values[index] = value

    def undo(self) -> None:
        """Take back every change since the journal was last cleared."""
        for values, index, old in reversed(self.journal):
            values[index] = old
        self.journal.clear()

    def can_lift(self, node: int) -> bool:
        """Whether a node may rise above its parent."""
        parent = self.parent[node]
        return parent != self.top and (node in self.graph.upper or parent not in self.graph.upper)

    def lift(self, node: int) -> None:
        """Rotate a node above its parent. Only those two cache-domains change."""
        put, parents, children = self.put, self.parent, self.children
        domain, domain_cells = self.domain, self.domain_cells
        parent = parents[node]
        above = parents[parent]
        stay, below = [parent], [child for child in children[parent] if child != node]
        for child in children[node]:
            if parent in domain[child]:
                below.append(child)
                put(parents, child, parent)
            else:
                stay.append(child)
        outer = domain[parent]
        lower = (self.graph.neighbours[parent] & outer).union((node,), *[domain[child] for child in below]) - {parent}
        cells = math.prod(map(self.size_of, lower))
        gain = (cells - domain_cells[parent]) * self.size_of(parent)
        gain += (domain_cells[parent] - domain_cells[node]) * self.size_of(node)
        put(self.totals, TREE_WORK, self.totals[TREE_WORK] + gain)
        put(children, above, tuple([node if child == parent else child for child in children[above]]))
        put(children, node, tuple(stay))
        put(children, parent, tuple(below))
        put(parents, node, above)
        put(parents, parent, node)
        put(domain, node, outer)
        put(domain_cells, node, domain_cells[parent])
        put(domain, parent, lower)
        put(domain_cells, parent, cells)
        self.visits += 1 + (len(stay) + len(below) + len(children[above])) // _CHILDREN_PER_LIFT_VISIT

    def subtree(self, root: int, within: set[int] | None = None) -> list[int]:
        """The nodes at and below `root`, parents first, going only through those `within`."""
        nodes = [root]
        for node in nodes:
            nodes += [child for child in self.children[node] if within is None or child in within]
        return nodes

    def _update_wish(self, node: int) -> bool:
        """Derive a node's wish from its children's, and return whether it changed."""
        children, wishes = self.children[node], self.wish
        if len(children) > 1:
            children = tuple(sorted(children, key=self.domain_cells.__getitem__, reverse=True)[:_CHILDREN_CONSULTED])
        wanted = [variable for child in children for variable in wishes[child] if variable != child]
        wish = tuple(dict.fromkeys([*wanted, *sorted(self.domain[node]), node]))
        if lead := self.lead[node]:
            wish = tuple([v for v in lead if v in wish] + [v for v in wish if v not in lead])
        if wish == wishes[node]:
            return False
        self.put(wishes, node, wish)
        return True

    def reshape(self, root: int, touched: set[int]) -> list[int]:
        """Bring loops and depths up to date, after changes to `touched`: a connected set of nodes under `root`.

        Returns the nodes whose demand is stale, parents first.
        """
        journal, parents, all_loops, depths = self.journal, self.parent, self.loops, self.depth
        works, buffers, size_of, prod, isqrt = self.works, self.cells, self.size_of, math.prod, math.isqrt
        # Wishes pass up the tree for as long as they change, and then loops pass down it in the same way.
        changed = False
        for node in reversed(self.subtree(root, touched)):
            changed = self._update_wish(node)
        while parents[root] != self.top:
            changed = self._update_wish(parents[root])
            if not changed:
                break
            root = parents[root]
            touched.add(root)
        work, bulk = self.totals[WORK], self.totals[BULK]
        stale, pending = [], [root]
        for node in pending:
            outer, domain, extra, barred = (
                all_loops[parents[node]],
                self.domain[node],
                self.extra[node],
                self.barred[node],
            )
            depth = 0
            for variable in outer:
                if (variable not in domain and variable not in extra) or variable in barred:
                    break
                depth += 1
            while depth and outer[depth - 1] not in domain:  # a last shared loop outside the domain saves nothing
                depth -= 1
            shared = outer[:depth]
            free = tuple([variable for variable in self.wish[node] if variable not in shared])
            loops = shared + free
            if loops != all_loops[node] or node in touched:
                pending += self.children[node]
            elif depth == depths[node]:
                continue
            stale.append(node)
            inner = prod(map(size_of, free))
            own, cells = inner * prod(map(size_of, shared)), inner // size_of(node)
            journal += (
                (all_loops, node, all_loops[node]),
                (depths, node, depths[node]),
                (works, node, works[node]),
                (buffers, node, buffers[node]),
            )
            work += own - works[node]
            bulk += cells * isqrt(cells) - buffers[node] * isqrt(buffers[node])
            all_loops[node], depths[node], works[node], buffers[node] = loops, depth, own, cells
        self.put(self.totals, WORK, work)
        self.put(self.totals, BULK, bulk)
        self.visits += len(pending) + len(touched)
        return stale

    def _update_demand(self, node: int) -> bool:
        """Derive a node's demand from its children's, and return whether it changed."""
        demands, children = self.demands, self.children[node]
        fresh = demand([demands[child] for child in children], self.depth[node], self.cells[node], self.two_passes)
        self.visits += 1 + len(children) // _CHILDREN_PER_DEMAND_VISIT
        if fresh == demands[node]:
            return False
        self.journal.append((demands, node, demands[node]))
        demands[node] = fresh
        return True

    def remeasure(self, stale: list[int]) -> None:
        """Bring the peak up to date, given the nodes that `reshape` returned."""
        for node in reversed(stale):
            self._update_demand(node)
        node = stale[0]
        while node != self.top:
            node = self.parent[node]
            if not self._update_demand(node):
                break

    def recount(self) -> None:
        """Derive everything afresh from the choices."""
        for root in self.children[self.top]:
            for node in reversed(self.reshape(root, set(self.subtree(root)))):
                self._update_demand(node)
        self._update_demand(self.top)
        self.journal.clear()

    def forget_unused(self, nodes: Iterable[int]) -> None:
        """Drop the choices that have no effect now, before they get in the way of a later move."""
        for node in nodes:
            if self.extra[node]:
                self.extra[node] = self.extra[node].intersection(self.loops[node]) - self.domain[node]
            if self.barred[node]:
                self.barred[node] = self.barred[node].intersection(self.loops[self.parent[node]][self.depth[node] :])
            if self.lead[node]:
                self.lead[node] = tuple(v for v in self.lead[node] if v in self.wish[node])

    def tree(self) -> Etree:
        """The tree as it stands."""
        return Etree.of(self.graph, self.subtree(self.top)[:0:-1])

    def nests(self) -> Nests:
        """The tree and its nests as they stand."""
        variables = self.graph.variables
        return Nests(self.tree(), {v: self.loops[v] for v in variables}, {v: self.depth[v] for v in variables})

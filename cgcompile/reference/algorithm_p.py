"""Algorithm P of Grant and Horsch, with its caches and a count of calls. It is for small networks."""

from collections.abc import Generator, Mapping, Sequence

from cgcompile.etree.tree import Etree, Graph, Scope
from cgcompile.model.network import Network, Table

_Visit = Generator[int, float, float]  # yields the children that it needs, and is sent their values


class AlgorithmP:
    """P(e) by conditioning on an etree. `calls` counts each visit of a node or a table, cache hits included."""

    def __init__(self, network: Network, order: Sequence[str], cache: str = "sub") -> None:
        self.network = whole = network.factored
        self.tree = tree = Etree.of(Graph.of(whole), [whole.index[name] for name in order])
        self.tables: dict[int | None, list[Table]] = {node: [] for node in tree.children}
        for table in whole.tables:
            self.tables[tree.home(table.scope)].append(table)
        # For each node with a cache: the variables whose change clears it, and those that index it.
        self.layout: dict[int, tuple[Scope, Scope]] = {}
        for node in tree.order:
            if cache == "sub" and tree.effective_domain(node):
                self.layout[node] = tree.prefix(node), tree.effective_domain(node)
            elif cache == "complete" or (cache == "live" and tree.effective_domain(node)):
                self.layout[node] = (), tree.domain[node]
        self.calls = 0

    @property
    def cache_cells(self) -> int:
        """The cells of all caches."""
        return sum(self.tree.graph.cells(indexed) for _, indexed in self.layout.values())

    def probability(self, evidence: Mapping[str, str], skip_zeros: bool = True) -> float:
        """P(evidence). With `skip_zeros`, a product stops at its first zero, as in the paper's Figure 3."""
        index, variables = self.network.index, self.network.variables
        self._observed = {index[name]: variables[index[name]].states.index(state) for name, state in evidence.items()}
        self._skip_zeros = skip_zeros
        self._context: dict[int, int] = {}
        self._caches: dict[int, tuple[Scope, dict[Scope, float]]] = {}
        self.calls = 0
        # Generators stand in for recursion, which a tall tree would overflow.
        stack = [self._product(None)]
        value: float | None = None
        while stack:
            try:
                stack.append(self._visit(next(stack[-1]) if value is None else stack[-1].send(value)))
                value = None
            except StopIteration as finished:
                stack.pop()
                value = finished.value
        assert value is not None
        return value

    def _states(self, scope: Scope) -> Scope:
        return tuple(self._context[variable] for variable in scope)

    def _visit(self, node: int) -> _Visit:
        self.calls += 1
        cache: dict[Scope, float] = {}
        key: Scope = ()
        if node in self.layout:
            prefix, key = map(self._states, self.layout[node])
            # The paper clears when the reset variable changes. That misses a change of an earlier prefix
            # variable while the reset variable is observed, so the whole prefix is compared.
            if node not in self._caches or self._caches[node][0] != prefix:
                self._caches[node] = prefix, {}
            cache = self._caches[node][1]
        if key not in cache:
            total = 0.0
            for state in [self._observed[node]] if node in self._observed else range(self.network.sizes[node]):
                self._context[node] = state
                total += yield from self._product(node)
            cache[key] = total
        return cache[key]

    def _product(self, node: int | None) -> _Visit:
        total = 1.0
        children: list[Table | int] = [*self.tables[node], *self.tree.children[node]]
        for child in children:
            if isinstance(child, Table):
                self.calls += 1
                total *= float(child.values[self._states(child.scope)])
            else:
                total *= yield child
            if total == 0 and self._skip_zeros:
                break
        return total

"""The one validation. Every reader fills a `Draft`, which refuses what a `Network` must not hold."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cgcompile.model import limits
from cgcompile.model.errors import Error, nearest
from cgcompile.model.gaussian import problem_of, with_sensor
from cgcompile.model.network import Floats, Network, NoisyMax, Normal, Table, TemporalTable, Variable
from cgcompile.readers import noisy_table
from cgcompile.readers.numbers import vanishes
from cgcompile.readers.reachable import Flags, Reachability, TooHard
from cgcompile.readers.source import Source, quoted

ROW_TOLERANCE = 0.01
ROUNDING_NOISE = 2e-6  # several tools keep their tables in single precision
BELOW_ZERO = 5e-7  # how far "one minus the rest" can round below zero, in single precision

Locate = Callable[[int], tuple[int, str]]
"""From the flat index of a cell to its line and its spelling."""


@dataclass(frozen=True)
class Family:
    """A child and its parents. `lags` is given for a temporal table: how many slices back each parent is."""

    child: int
    parents: tuple[int, ...]
    shape: tuple[int, ...]
    line: int
    lags: tuple[int, ...] | None = None

    @property
    def rows(self) -> int:
        return math.prod(self.shape[:-1])

    @property
    def width(self) -> int:
        return self.shape[-1]


def _repeated[Item](items: Iterable[Item]) -> Item | None:
    return next((item for item, times in Counter(items).items() if times > 1), None)


def increasing(bounds: Sequence[float]) -> bool:
    return all(low < high for low, high in pairwise(bounds))


class Draft:
    """A network being read. Declare the variables first, then their tables."""

    def __init__(self, source: Source, name: str) -> None:
        self.source = source
        self.error = source.error
        self.variables: list[Variable] = []
        self._name = name
        self._index: dict[str, int] = {}
        self._lines: list[int] = []
        self._states: list[dict[str, int]] = []
        self._families: dict[tuple[int, bool], Family] = {}
        self._tables: list[Table] = []
        self._noisy: list[NoisyMax] = []
        self._temporal: list[TemporalTable] = []
        self._unreachable: dict[int, Flags] = {}
        self._left_out: dict[str, str] = {}
        self._sensors: dict[str, tuple[list[int], Sequence[Normal]]] = {}
        self._notes: list[str] = []
        self._raised_to_zero = False
        self._cells = 0
        self._all_states = 0
        self._normalised = 0
        self._worst: tuple[float, Callable[[], str]] = (0.0, str)

    def note(self, line: int, message: str) -> None:
        self._notes.append(f"{self.source.place(line)}: {message}")

    def unsupported(self, line: int, name: str, kind: str) -> Error:
        return self.error(line, f"{quoted(name)} is {kind}; only discrete chance nodes can be compiled")

    def leave_out(self, line: int, name: str, kind: str) -> None:
        """Drop a continuous node. It could matter only as an input or as a parent, and both are refused."""
        if name in self._index or name in self._left_out:
            raise self.error(line, f"variable {quoted(name)} is declared twice")
        self._left_out[name] = f"is {kind}, and so cannot be an input, an output or a discrete node's parent"
        self.note(line, f"{quoted(name)} is left out, as it is {kind}")

    def sensor(self, line: int, name: str, parents: Sequence[str], normals: Sequence[Normal]) -> None:
        """Add a Gaussian sensor, once all the discrete variables are declared."""
        found = [self.find(line, parent, f"parent of {quoted(name)}:") for parent in parents]
        if twice := _repeated(parents):
            raise self.error(line, f"variable {quoted(name)} has parent {quoted(twice)} twice")
        if problem := problem_of([len(self._states[parent]) for parent in found], normals):
            raise self.error(line, f"variable {quoted(name)}: {problem}")
        self.check_variables(line, len(self.variables) + len(self._sensors) + 1)
        self.reserve(line, f"variable {quoted(name)}", [len(normals)] * 2)
        self._sensors[name] = found, normals

    def check_variables(self, line: int, count: int) -> None:
        if count > limits.VARIABLES:
            raise self.error(line, f"there are more variables than the limit of {limits.VARIABLES:,}")

    def check_states(self, line: int, name: str, count: int) -> None:
        if not count:
            raise self.error(line, f"variable {quoted(name)} has no states")
        if count > limits.STATES:
            raise self.error(line, f"variable {quoted(name)} has {count:,} states; the limit is {limits.STATES:,}")
        if self._all_states + count > limits.ALL_STATES:
            limit = f"the limit of {limits.ALL_STATES:,} states"
            raise self.error(line, f"variable {quoted(name)} takes the network past {limit}")

    def numbered(self, line: int, name: str, count: int) -> list[str]:
        """Return names for states that have only a count."""
        self.check_states(line, name, max(count, 0))
        return [str(state) for state in range(count)]

    def reserve(self, line: int, what: str, shape: Sequence[int]) -> None:
        """Count a table against the limit on cells. Call this before allocating it."""
        if len(shape) > limits.AXES:
            problem = f"too many table cells, over {len(shape):,} variables; the limit is {limits.AXES}"
            raise self.error(line, f"{what}: {problem}")
        self._cells += math.prod(shape)
        if self._cells > limits.TABLE_CELLS:
            total = f"{self._cells:,} table cells; the limit is {limits.TABLE_CELLS:,}"
            raise self.error(line, f"{what} brings the network to {total}")

    def variable(self, line: int, name: str, states: Sequence[str], bounds: Sequence[float] | None = None) -> None:
        self.check_variables(line, len(self.variables) + 1)
        self.check_states(line, name, len(states))
        if not name:
            raise self.error(line, "a variable has no name")
        if name in self._index or name in self._left_out:
            raise self.error(line, f"variable {quoted(name)} is declared twice")
        positions = {state: position for position, state in enumerate(states)}
        if "" in positions:
            raise self.error(line, f"variable {quoted(name)} has a state with no name")
        if len(positions) < len(states):
            raise self.error(line, f"variable {quoted(name)} has state {quoted(_repeated(states) or '')} twice")
        if bounds is not None and (len(bounds) != len(states) + 1 or not increasing(bounds)):
            raise self.error(line, f"variable {quoted(name)} needs {len(states) + 1} increasing interval bounds")
        self._index[name] = len(self.variables)
        self._all_states += len(states)
        self._lines.append(line)
        self._states.append(positions)
        self.variables.append(Variable(name, tuple(states), None if bounds is None else tuple(map(float, bounds))))

    def declares(self, name: str) -> bool:
        return name in self._index

    def find(self, line: int, name: str, role: str = "variable") -> int:
        if name in self._left_out:
            raise self.error(line, f"{role} {quoted(name)} {self._left_out[name]}")
        if name in self._sensors:
            raise self.error(
                line, f"{role} {quoted(name)} is a continuous node, and so cannot be a discrete node's parent"
            )
        if name not in self._index:
            raise self.error(line, f"unknown {role} {quoted(name)}; {nearest(name[:200], self._index)}")
        return self._index[name]

    def states(self, variable: int) -> dict[str, int]:
        """Return the position of each state of a variable, by name."""
        return self._states[variable]

    def unknown_state(self, line: int, family: Family, variable: int, state: str) -> Error:
        name, known = self.variables[variable].name, self._states[variable]
        problem = f"{quoted(name)} has no state {quoted(state)}; {nearest(state[:200], known)}"
        return self.error(line, f"{self.title(family)}: {problem}")

    def family(self, line: int, child: str, parents: Sequence[str], lags: Sequence[int] | None = None) -> Family:
        """Resolve the names at the head of a table."""
        index = self.find(line, child)
        found = tuple(self.find(line, parent, f"parent of {quoted(child)}:") for parent in parents)
        if twice := _repeated(zip(parents, lags or found, strict=True)):
            raise self.error(line, f"variable {quoted(child)} has parent {quoted(twice[0])} twice")
        if (index, lags is None) in self._families:
            raise self.error(line, f"variable {quoted(child)} has a second table")
        shape = tuple(len(self._states[variable]) for variable in (*found, index))
        family = Family(index, found, shape, line, None if lags is None else tuple(lags))
        self._families[index, lags is None] = family
        return family

    def title(self, family: Family, row: int | None = None) -> str:
        """Name a table, or one of its rows, for a message."""
        title = f"variable {quoted(self.variables[family.child].name)}"
        if row is None or not family.parents:
            return title
        key = np.unravel_index(row, family.shape[:-1])
        states = (self.variables[parent].states[state] for parent, state in zip(family.parents, key, strict=True))
        return f"{title}, row ({', '.join(quoted(state)[1:-1] for state in states)})"

    def table(
        self, family: Family, values: Floats, locate: Locate | None = None, unreachable: Flags | None = None
    ) -> None:
        """Add a conditional table, whose cells have been reserved. The child changes fastest in `values`.

        `unreachable` flags the rows that have no probabilities, as their parents' states are said never to occur.
        """
        rows = values.reshape(-1, family.width)
        if unreachable is not None and unreachable.any():
            self._unreachable[family.child] = unreachable
            rows = np.where(unreachable[:, None], 1 / family.width, rows)  # any row will do, once `finish` has checked
        rows = self._distributions(rows, lambda row: self.title(family, row), locate or (lambda _: (family.line, "")))
        if family.lags is None:
            self._tables.append(Table((*family.parents, family.child), rows.reshape(family.shape)))
        else:
            parents = tuple(zip(family.parents, family.lags, strict=True))
            self._temporal.append(TemporalTable(family.child, parents, rows.reshape(family.shape)))

    def noisy_max(self, family: Family, rows: Floats, locate: Locate | None = None) -> None:
        """Add a noisy-MAX node. `rows` holds a distribution for each state of each parent, and then the leak."""

        def title(row: int) -> str:
            parents = (self.variables[parent] for parent in family.parents)
            causes = [f"row {quoted(parent.name)} = {quoted(state)}" for parent in parents for state in parent.states]
            return f"{self.title(family)}, {[*causes, 'leak'][row]}"

        # The factored form holds the child twice for each cause; a temporal node is expanded in full.
        factored = (family.width, family.width, max(family.width, len(rows)))
        self.reserve(family.line, self.title(family), factored if family.lags is None else family.shape)
        rows = self._distributions(rows, title, locate or (lambda _: (family.line, "")))
        *links, leak = np.split(rows, np.cumsum(family.shape[:-1], dtype=int))
        if family.lags is None:
            self._noisy.append(NoisyMax(family.child, family.parents, tuple(links), leak[0]))
            return
        values = noisy_table.expand(leak[0], links)
        if values is None:
            problem = "a product of its noisy-MAX parameters is too small for double precision; raise the smallest"
            raise self.error(family.line, f"{self.title(family)}: {problem}")
        self.table(family, values)

    def checked_factor(self, title: str, values: Floats, locate: Locate) -> Floats:
        """Return the cells of a factor, which need not sum to anything."""
        return self._checked(values, lambda _: title, locate) + 0.0

    def _checked(self, values: Floats, title: Callable[[int], str], locate: Locate) -> Floats:
        """Return the cells, with zero for those that only rounding made negative."""
        if values.min() >= 0 and values.max() < math.inf:
            return values
        least = -BELOW_ZERO * min(1.0, float(values.max(initial=0, where=values > 0)))
        bad = ~((values >= least) & (values < math.inf))
        cell = int(np.argmax(bad if bad.any() else values < 0))
        line, spelling = locate(cell)
        shown = f"{title(cell)}: {quoted(spelling or str(values.flat[cell]))}"
        if bad.any():
            problem = "is too small for double precision" if vanishes(spelling) else "is not a finite number"
            raise self.error(line, f"{shown} {'is negative' if values.flat[cell] < 0 else problem}")
        if not self._raised_to_zero:
            self._raised_to_zero = True
            self.note(line, f"{shown} is taken as a rounded 0, as is any other like it")
        return np.maximum(values, 0)

    def _distributions(self, rows: Floats, title: Callable[[int], str], locate: Locate) -> Floats:
        width = rows.shape[1]
        rows = self._checked(rows, lambda cell: title(cell // width), locate)
        with np.errstate(over="ignore"):
            sums = rows.sum(axis=1)
        misses = abs(sums - 1)
        row = int(misses.argmax())
        if misses[row] > ROW_TOLERANCE + 1e-12:
            row = int(np.argmax(misses > ROW_TOLERANCE + 1e-12))
            raise self.error(locate(row * width)[0], f"{title(row)}: the probabilities sum to {sums[row]:.6g}, not 1")
        if misses[row] > ROUNDING_NOISE:
            self._normalised += int(np.count_nonzero(misses > ROUNDING_NOISE))

            def describe() -> str:
                place, number = self.source.place(locate(row * width)[0]), self._normalised
                summary = f"normalised {number:,} row{'s' * (number > 1)}"
                return f"{place}: {summary}; the largest change is in {title(row)}, which summed to {sums[row]:.7g}"

            if misses[row] > self._worst[0]:
                self._worst = (misses[row], describe)
        return np.ascontiguousarray(rows / sums[:, None] + 0.0)  # adding zero turns -0.0 into 0.0

    def _check_acyclic(self, first_slice: bool) -> None:
        """Search depth first, on an explicit stack, among the arcs within one slice."""

        def family(child: int) -> Family:
            return self._families.get((child, first_slice)) or self._families[child, True]

        def parents(child: int) -> list[int]:
            found = family(child)
            return [parent for i, parent in enumerate(found.parents) if not (found.lags and found.lags[i])]

        done: set[int] = set()
        for start in range(len(self.variables)):
            path, pending = [start], {start: parents(start)}
            while path:
                if not pending[path[-1]]:
                    del pending[path[-1]]
                    done.add(path.pop())
                elif (parent := pending[path[-1]].pop()) in pending:
                    around = (parent, *reversed(path[path.index(parent) :]))
                    cycle = [quoted(self.variables[i].name)[1:-1] for i in around]
                    shown = cycle if len(cycle) <= 30 else [*cycle[:20], "...", *cycle[-2:]]
                    raise self.error(family(parent).line, f"the arcs form a cycle: {' -> '.join(shown)}")
                elif parent not in done:
                    path.append(parent)
                    pending[parent] = parents(parent)

    def _check_unreachable(self, network: Network) -> None:
        """If a row without probabilities could be reached, answers would rest on the numbers put in its place."""
        reachability = Reachability(network, self._unreachable)
        for child, marked in self._unreachable.items():
            family = self._families[child, True]
            try:
                reached = marked & reachability.rows(family.parents)
            except TooHard:
                problem = "has rows marked impossible, and the network is too large to prove that; give them numbers"
                raise self.error(family.line, f"{self.title(family)} {problem}") from None
            if reached.any():
                problem = "the row is marked impossible, but it can occur; give it probabilities"
                raise self.error(family.line, f"{self.title(family, int(reached.argmax()))}: {problem}")

    def finish(self, factors: Sequence[Table] | None = None) -> Network:
        """Return the network of the conditional tables that were added, or else of `factors`."""
        conditional = factors is None
        if not self.variables:
            raise self.error(0, "there are no variables" + ", other than continuous ones" * bool(self._left_out))
        if conditional:
            for index, variable in enumerate(self.variables):
                if (index, True) not in self._families:
                    raise self.error(self._lines[index], f"variable {quoted(variable.name)} has no table")
            self._check_acyclic(first_slice=True)
            if self._temporal:
                self._check_acyclic(first_slice=False)
            self._tables.sort(key=lambda table: table.scope[-1])
        network = Network(
            name=self._name,
            variables=tuple(self.variables),
            tables=tuple(self._tables if factors is None else factors),
            noisy=tuple(sorted(self._noisy, key=lambda node: node.child)),
            temporal=tuple(sorted(self._temporal, key=lambda table: table.child)),
            conditional=conditional,
            left_out=self._left_out,
            notes=(*self._notes, *([self._worst[1]()] if self._normalised else [])),
        )
        if self._unreachable:
            self._check_unreachable(network)
        for name, sensor in self._sensors.items():
            network = with_sensor(network, name, *sensor)
        return network

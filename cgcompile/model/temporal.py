"""A dynamic network as the network of one step of a filter."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cgcompile.model.errors import OptionError, nearest
from cgcompile.model.network import Network, Table, Variable


@dataclass(frozen=True)
class Transition:
    """One step. `network` extends the factored network, and its product times the belief is the step's joint.

    The belief is over `previous`, and is replaced by the posterior of `current`. The variable `started` is 0 in the
    first step, where the belief is all ones and the initial tables count, and 1 from then on.
    """

    network: Network
    first: Mapping[int, Table]  # each variable's table in the first step
    later: Mapping[int, Table]  # and in the others. Those of `network` are either, as `started` says
    previous: tuple[int, ...]
    current: tuple[int, ...]  # in file order
    started: int
    past: frozenset[int]  # the user's variables that are not part of the current slice
    identity: int  # 32 bits that tell this filter's beliefs from those of another, in format 1
    carried: int  # the same in format 2, where they follow from the names and states of `current` alone

    @property
    def before(self) -> dict[int, int]:
        """The previous variable of each current one."""
        return dict(zip(self.current, self.previous, strict=True))


def transition(network: Network, slices: Sequence[str], number: str, digest: str) -> Transition | None:
    """The step of a network with temporal arcs, or with PREVIOUS=CURRENT pairs; None for a static one.

    `digest` is that of the network before any option added sensors to it.
    """
    if network.temporal and slices:
        raise OptionError("slices is for a network without temporal arcs, and this one has them")
    if not network.temporal and not slices:
        return None
    if not network.conditional:
        raise OptionError("a filter needs conditional tables, and this model has only factors")
    whole = network.factored
    variables = [*whole.variables, Variable("(started)", ("no", "yes"))]
    started = len(whole.variables)
    first = {table.scope[-1]: table for table in whole.tables}
    first[started] = Table((started,), np.ones(2))
    later: dict[int, Table] = {}
    past: set[int] = set()
    if slices:
        before = dict(sorted(_pairs(network, slices).items()))
        past = _past(whole, before)
    else:
        lagged = {parent for table in network.temporal for parent, lag in table.parents if lag}
        before = {}
        for variable in sorted(lagged or {network.temporal[0].child}):
            before[variable], size = len(variables), whole.sizes[variable]
            variables.append(Variable(f"{variables[variable].name} (a step ago)", variables[variable].states))
            first[before[variable]] = Table((before[variable],), np.full(size, 1 / size))
        for table in network.temporal:
            parents = (before[parent] if lag else parent for parent, lag in table.parents)
            later[table.child] = Table((*parents, table.child), table.values)
    for variable in before.values():
        later[variable] = Table((variable,), np.ones(len(variables[variable].states)))
    later = first | later
    tables = [either(started, first[child], later[child]) for child in first]
    identity = _hash((digest, list(before.items()), number))
    carried = _hash(sorted((variables[variable].name, variables[variable].states) for variable in before))
    step = replace(whole, variables=tuple(variables), tables=tuple(tables), temporal=())
    pairs = tuple(before.values()), tuple(before)
    return Transition(step, first, later, *pairs, started, frozenset(past), identity, carried)


def _hash(value: object) -> int:
    """Saved beliefs hold this, so neither it nor what it is given may change."""
    return int.from_bytes(hashlib.sha256(ascii(value).encode()).digest()[:4])


def either(started: int, first: Table, later: Table) -> Table:
    """The table that is `first` or `later`, as `started` says."""
    if first is later:
        return first
    lengths = dict(zip((*first.scope, *later.scope), (*first.values.shape, *later.values.shape), strict=True))
    child = first.scope[-1]
    scope = (*(variable for variable in lengths if variable != child), child)
    halves = []
    for table in (first, later):
        values = table.values.transpose([table.scope.index(variable) for variable in scope if variable in table.scope])
        values = values.reshape([lengths[variable] if variable in table.scope else 1 for variable in scope])
        halves.append(np.broadcast_to(values, [lengths[variable] for variable in scope]))
    return Table((started, *scope), np.stack(halves))


def _pairs(network: Network, slices: Sequence[str]) -> dict[int, int]:
    """The previous variable of each current one."""
    index = network.index
    before: dict[int, int] = {}
    for text in slices:
        splits = [(text[:at], text[at + 1 :]) for at, sign in enumerate(text) if sign == "="]
        if not splits:
            raise OptionError(f"slices: write PREVIOUS=CURRENT, not {text!r}")
        names = next((split for split in splits if set(split) <= index.keys()), splits[0])
        for name in names:
            if name not in index:
                raise OptionError(f"slices: unknown variable {name!r} ({nearest(name, index)})")
        previous, current = (index[name] for name in names)
        if network.variables[previous].states != network.variables[current].states:
            raise OptionError(f"slices: {names[0]!r} and {names[1]!r} must have the same states, in the same order")
        if current in before or previous in before.values():
            raise OptionError(f"slices: {text!r} pairs a variable that is paired already")
        before[current] = previous
    return before


def _past(network: Network, before: dict[int, int]) -> set[int]:
    """The previous slice. What is in it reaches the present only through the paired variables."""
    paired = set(before.values())
    carried = {current for current, previous in before.items() if current == previous}
    # A middle slice, as in a=b and b=c, is the past of one pair and the present of another.
    for variable in sorted(paired.intersection(before) - carried):
        name = network.variables[variable].name
        raise OptionError(f"slices: {name!r} is in two slices; arcs may reach back one slice only")
    past = network.ancestors(paired)
    for variable in sorted(past.intersection(before) - carried):
        name = network.variables[variable].name
        raise OptionError(f"slices: {name!r} is named as current, but is an ancestor of the previous slice")
    for table in network.tables:
        for parent in table.scope[:-1] if table.scope[-1] not in past else ():
            if parent in past and parent not in paired:
                name, child = network.variables[parent].name, network.variables[table.scope[-1]].name
                raise OptionError(
                    f"slices: {name!r} is in the previous slice and is a parent of {child!r}, so it needs a pair "
                    f"({name}={name} if it never changes)"
                )
    return past - carried

"""The parts that a filter's belief is the product of.

They follow from the arcs and the options alone, never from a probability. So new numbers keep a belief's layout.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from cgcompile.model.temporal import Transition

Group = tuple[int, ...]  # current variables, in file order


@dataclass(frozen=True)
class Parts:
    """`groups` are what the belief holds. They are the `independent` parts, unless clusters cut some of those."""

    groups: tuple[Group, ...]
    independent: tuple[Group, ...]

    @property
    def approximate(self) -> bool:
        """Whether the belief forgets how some variables depend on each other."""
        return self.groups != self.independent

    @property
    def variables(self) -> Group:
        """Those of all the groups, in file order."""
        return tuple(sorted(variable for group in self.groups for variable in group))

    def cut_by(self, clusters: Sequence[Group]) -> Parts:
        """The parts in which two variables stay together only if they share one of `clusters`."""
        cluster_of = {variable: cluster for cluster in clusters for variable in cluster}
        groups = defaultdict(list)
        for number, part in enumerate(self.independent):
            for variable in part:
                groups[number, cluster_of.get(variable, variable)].append(variable)
        return Parts(tuple(sorted(map(tuple, groups.values()))), self.independent)


def independent_parts(step: Transition, inputs: Group, required: Group, outputs: Group) -> Parts:
    """The finest parts that no run of readings can make depend on each other."""
    carried = _carried(step, (*inputs, *outputs)) or _carried(step, step.previous[:1])  # a belief cannot be empty
    leaders = _leaders(links(step, carried, inputs, required))
    groups = defaultdict(list)
    for variable in carried:
        groups[leaders.get(variable, variable)].append(variable)
    parts = tuple(map(tuple, groups.values()))
    return Parts(groups=parts, independent=parts)


def _carried(step: Transition, named: Iterable[int]) -> Group:
    """The variables whose past can reach one that is `named`."""
    after = dict(zip(step.previous, step.current, strict=True))
    found, pending = set(), list(named)
    while pending:
        if (variable := pending.pop()) not in found:
            found.add(variable)
            pending += [*step.first[variable].scope, *step.later[variable].scope, after.get(variable, variable)]
    return tuple(current for previous, current in after.items() if previous in found)


def links(step: Transition, carried: Group, inputs: Group, required: Group) -> list[set[int]]:
    """The sets of variables that a table, or the passing of time, ties together.

    A variable that is known ties nothing: a required input is known, and from the second step on so is its past.
    """
    before = step.before
    known = set(required)
    known_later = known | {before[variable] for variable in carried if variable in known}
    found = [{variable, before[variable]} for variable in carried if variable not in known]
    for variable in sorted(step.network.ancestors([*inputs, *carried])):
        found += [set(step.first[variable].scope) - known, set(step.later[variable].scope) - known_later]
    return found


def _leaders(sets: Sequence[Collection[int]]) -> dict[int, int]:
    """For each variable, one that stands for all those that the sets connect it to."""
    holders = defaultdict(list)
    for members in sets:
        for variable in members:
            holders[variable].append(members)
    leaders: dict[int, int] = {}
    for leader in holders:
        pending = [leader]
        while pending:
            if (variable := pending.pop()) not in leaders:
                leaders[variable] = leader
                pending += [other for members in holders[variable] for other in members]
    return leaders

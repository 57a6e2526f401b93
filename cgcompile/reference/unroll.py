"""A dynamic network written out over several steps, as an ordinary network. Filters are checked against it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cgcompile.model.network import Network, Table, Variable
from cgcompile.reference.eliminator import Answer, Evidence, infer


def at_step(name: str, step: int) -> str:
    """A variable's name in the unrolled network. Steps count from 0."""
    return f"{name}@{step}"


def unroll(network: Network, steps: int, before: Mapping[int, int]) -> Network:
    """`before` gives the previous variable of each paired current one; it is not used if there are temporal arcs."""
    whole = network.factored
    later = {table.child: table for table in network.temporal}
    after = {} if later else {previous: current for current, previous in before.items()}
    variables: list[Variable] = []
    tables: list[Table] = []
    last: dict[int, int] = {}
    for step in range(steps):
        now = {previous: last[current] for previous, current in after.items()} if step else {}
        fresh = [variable for variable in range(len(whole.variables)) if variable not in now]
        for variable in fresh:
            now[variable] = len(variables)
            variables.append(replace(whole.variables[variable], name=at_step(whole.variables[variable].name, step)))
        for table in whole.tables:
            child = table.scope[-1]
            if step and child in later:
                parents = ((last if lag else now)[parent] for parent, lag in later[child].parents)
                tables.append(Table((*parents, now[child]), later[child].values))
            elif child in fresh:
                tables.append(Table(tuple(now[variable] for variable in table.scope), table.values))
        # A variable that is carried over unchanged gets a copy, so that each step can name and observe it.
        for variable in (previous for previous, current in after.items() if step and previous == current):
            states = whole.variables[variable].states
            tables.append(Table((now[variable], len(variables)), np.eye(len(states))))
            now[variable] = len(variables)
            variables.append(Variable(at_step(whole.variables[variable].name, step), states))
        last = now
    return Network(network.name, tuple(variables), tuple(tables))


def filtered(
    network: Network, before: Mapping[int, int], readings: Sequence[Evidence], outputs: Sequence[str]
) -> Answer:
    """log10 P(all the readings), and the outputs' posteriors in the last step."""
    evidence = {at_step(name, step): given for step, one in enumerate(readings) for name, given in one.items()}
    names = [at_step(name, len(readings) - 1) for name in outputs]
    answer = infer(unroll(network, len(readings), before), evidence, names)
    return Answer(answer.log10_pe, dict(zip(outputs, answer.posteriors.values(), strict=True)))

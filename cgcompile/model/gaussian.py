"""Gaussian sensors: continuous leaves whose parents are discrete.

A sensor is held as a variable with one state for each joint state of its parents, which it copies. A reading is then a
likelihood for each of those states, so the rest of the compiler sees only a soft input.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cgcompile.model import limits
from cgcompile.model.errors import OptionError, nearest
from cgcompile.model.network import Network, Normal, Table, Variable


def problem_of(sizes: Sequence[int], normals: Sequence[Normal]) -> str | None:
    """Why these cannot be a sensor's distributions, if they cannot. Its parents have `sizes` states."""
    count, reach = math.prod(sizes), limits.SENSOR_NUMBER
    if count > limits.SENSOR_STATES:
        return f"its parents have {count:,} joint states; the limit is {limits.SENSOR_STATES:,}"
    if len(normals) != count:
        return f"it needs {count} normal distributions, one for each joint state of its parents, and has {len(normals)}"
    if not all(abs(mean) <= reach and 1 / reach <= deviation <= reach for mean, deviation in normals):
        return f"a mean must be within {reach:g} of zero, and a standard deviation between {1 / reach:g} and {reach:g}"
    return None


def with_sensor(network: Network, name: str, parents: Sequence[int], normals: Sequence[Normal]) -> Network:
    """The network with one more sensor. The last parent changes fastest in `normals`."""
    joint = itertools.product(*(network.variables[parent].states for parent in parents))
    states = tuple(f"{number}: {', '.join(names)}" for number, names in enumerate(joint))
    copying = np.eye(len(states)).reshape(*(network.sizes[parent] for parent in parents), len(states))
    return replace(
        network,
        variables=(*network.variables, Variable(name, states, normals=tuple(normals))),
        tables=(*network.tables, Table((*parents, len(network.variables)), copying)),
        left_out={other: reason for other, reason in network.left_out.items() if other != name},
    )


def with_given_sensors(network: Network, given: Sequence[str]) -> tuple[Network, tuple[int, ...]]:
    """The network with the sensors of `--gaussian`, and their numbers."""
    first = len(network.variables)
    for text in given:
        name, parents, normals = _parsed(network, text)
        if name in network.index:
            raise OptionError(f"gaussian: {name!r} is a variable of the model already; give the sensor another name")
        if problem := problem_of([network.sizes[parent] for parent in parents], normals):
            raise OptionError(f"gaussian: {name!r}: {problem}")
        network = with_sensor(network, name, parents, normals)
    return network, tuple(range(first, len(network.variables)))


def _parsed(network: Network, text: str) -> tuple[str, list[int], list[Normal]]:
    head, colon, numbers = text.rpartition(":")
    name, sign, listed = (part.strip() for part in head.partition("="))
    try:
        pairs = [pair.split("/") for pair in numbers.split(",")]
        normals = [Normal(float(mean), float(deviation)) for mean, deviation in pairs]
    except ValueError:
        normals = []
    if not (name and sign and colon and normals):
        raise OptionError(f"gaussian: write NAME=PARENT,...:MEAN/DEVIATION,..., with decimal points, not {text!r}")
    names = [listed] if listed in network.index else [part.strip() for part in listed.split(",") if part.strip()]
    for parent in names:
        if parent not in network.index:
            raise OptionError(
                f"gaussian: {name!r} has the unknown parent {parent!r} ({nearest(parent, network.index)})"
            )
        if network.variables[network.index[parent]].normals:
            raise OptionError(f"gaussian: {parent!r} is continuous, so it cannot be a parent of {name!r}")
        if names.count(parent) > 1:
            raise OptionError(f"gaussian: {name!r} has the parent {parent!r} twice")
    return name, [network.index[parent] for parent in names], normals

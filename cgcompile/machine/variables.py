"""The header's variables, as the array through which the runtime reads evidence and writes results."""

import numpy as np

from cgcompile.machine.data import Array, Record
from cgcompile.machine.structs import BYTE, Member, Scalar, Struct, width
from cgcompile.machine.symbols import Symbols


def variable_arrays(symbols: Symbols) -> tuple[Array, Array, Scalar]:
    """The variables, the list of kept states that they point into, and the type of a place in that or in a result."""
    interface, domains = symbols.interface, symbols.domains
    job, state = interface.job, interface.state
    roles = {
        "CGC_REQUIRED": set(job.required),
        "CGC_INDEXED": domains.indexed,
        "CGC_SOFT": set(job.soft),
        "CGC_SENSOR": set(job.sensors),
        "CGC_MUST_READ": set(job.required_sensors),
        "CGC_OUTPUT": set(interface.outputs),
        "CGC_DROPS": {v for v in interface.variables if domains.sizes[v] < job.network.sizes[v]},
    }
    origins: list[int] = []
    starts: dict[tuple[int, ...], int] = {}
    records = []
    for variable in interface.variables:
        kept, states = domains.kept[variable], job.network.sizes[variable]
        if len(kept) < states and kept not in starts:
            starts[kept] = len(origins)
            origins += kept
        flags = " | ".join(flag for flag, members in roles.items() if variable in members) or 0
        fields = (starts.get(kept, 0), interface.posterior_starts.get(variable, 0), states, len(kept), flags)
        records.append(Record(fields, symbols.name(variable)))
    place = Scalar("cgc_place_t", width(max(len(origins), interface.posterior_count) + 1))
    members = (
        Member(place, "origin", None, "where its kept states are listed, if any are left out"),
        Member(place, "posterior", None, "where its states start in a result"),
        Member(state, "states"),
        Member(state, "kept"),
        Member(BYTE, "flags"),
    )
    about = "A variable that the header names. States that can never occur are left out of the tables."
    variables = Array("variables", Struct("cgc_variable_t", members, about), tuple(records or [Record((0,) * 5)]))
    return variables, Array("origins", state, np.array(origins or [0], dtype=f"<u{state.bytes}")), place

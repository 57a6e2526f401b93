"""Networks held by pgmpy and pyAgrum. Neither library is imported: their objects are told by their classes' names."""

from typing import Any

import numpy as np

from cgcompile.model.errors import ModelError
from cgcompile.model.network import Network
from cgcompile.readers import pgmpy_model
from cgcompile.readers.draft import Draft, increasing
from cgcompile.readers.source import Source


def read_object(model: Any) -> Network:
    kinds = {(kind.__module__.partition(".")[0].lower(), kind.__name__) for kind in type(model).__mro__}
    source = Source(type(model).__name__)
    if ("pyagrum", "IBayesNet") in kinds:
        return _pyagrum(model, Draft(source, model.propertyWithDefault("name", "") or "network"))
    if any(library == "pgmpy" for library, _ in kinds):
        draft = Draft(source, str(getattr(model, "name", "") or "network"))
        if hasattr(model, "cpds"):
            return pgmpy_model.read(model, draft, dynamic=("pgmpy", "DynamicBayesianNetwork") in kinds)
    raise ModelError(f"expected a path, or a Bayesian network of pgmpy or pyAgrum, not a {source.label!r}")


def _pyagrum(model: Any, draft: Draft) -> Network:
    nodes = sorted(model.nodes())
    for node in nodes:
        variable = model.variable(node)
        draft.check_states(0, variable.name(), variable.domainSize())
        draft.variable(0, variable.name(), variable.labels(), _ticks(variable))
    for node in nodes:
        table = model.cpt(node)
        axes = [table.variable(axis) for axis in range(table.nbrDim())]  # the child is first, and changes fastest
        family = draft.family(0, axes[0].name(), [parent.name() for parent in axes[1:]])
        draft.reserve(0, draft.title(family), family.shape)
        # A noisy-OR or an aggregator computes its cells on demand, and `toarray` gives garbage for those.
        plain = type(table)()
        for variable in (*axes[1:], axes[0])[::-1]:
            plain.add(variable)
        draft.table(family, np.asarray(plain.fillWith(table).toarray(), dtype=np.float64))
    return draft.finish()


def _ticks(variable: Any) -> list[float] | None:
    """Return the bounds of a discretized variable. The end intervals of an empirical one are unbounded."""
    if variable.stype() != "Discretized":
        return None
    ticks = list(variable.ticks())
    if variable.isEmpirical():
        ticks[0], ticks[-1] = -np.inf, np.inf
    return ticks if increasing(ticks) else None

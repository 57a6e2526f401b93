"""Compile a discrete Bayesian network to standalone C for exact inference on a microcontroller."""

import importlib
from typing import TYPE_CHECKING, Any

from cgcompile.model.errors import (
    BudgetError,
    Error,
    EvidenceError,
    ImpossibleEvidence,
    ModelError,
    OptionError,
    ToolError,
)
from cgcompile.model.evidence import LogLikelihoods
from cgcompile.version import __version__

if TYPE_CHECKING:
    from cgcompile.api import Model, compile
    from cgcompile.model.network import Network
    from cgcompile.readers import from_arrays, load

__all__ = [
    "BudgetError",
    "Error",
    "EvidenceError",
    "ImpossibleEvidence",
    "LogLikelihoods",
    "Model",
    "ModelError",
    "Network",
    "OptionError",
    "ToolError",
    "__version__",
    "compile",
    "from_arrays",
    "load",
]

# These bring in numpy, so they wait until they are used: `cgcompile --help` needs none of them.
_HOMES = {"Model": "api", "compile": "api", "Network": "model.network", "from_arrays": "readers", "load": "readers"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cgcompile' has no attribute {name!r}")
    return getattr(importlib.import_module(f"cgcompile.{_HOMES[name]}"), name)

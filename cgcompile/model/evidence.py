"""The one kind of evidence that is not a plain Python value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class LogLikelihoods:
    """A soft input's likelihoods as natural logarithms: in the order of its states, or by their names."""

    values: Sequence[float] | Mapping[str, float]

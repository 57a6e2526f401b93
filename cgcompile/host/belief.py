"""A filter's belief, in Python."""

from collections.abc import Callable
from typing import Any

from cgcompile.host.answers import Result
from cgcompile.host.evidence import Evidence
from cgcompile.host.library import ffi
from cgcompile.model.errors import EvidenceError


class Belief:
    """What the readings so far say of the present. Get one from `Model.filter`."""

    def __init__(self, library: Any, step: Callable[[Evidence | None, Any], Result], saved: bytes | None) -> None:
        self._step = step
        self._memory = ffi().new("uint64_t[]", library.cgc_host_belief_bytes() // 8)
        self._bytes = ffi().buffer(self._memory)
        library.cgc_host_init(self._memory)
        if saved is not None and not library.cgc_host_open(bytes(saved), len(bytes(saved)), self._memory):
            raise EvidenceError("the saved belief is damaged, or belongs to another model or number type")

    def step(self, evidence: Evidence | None = None) -> Result:
        """Take one slice's readings. `log10_pe` is that of all steps so far. After an error the belief is unchanged."""
        return self._step(evidence, self._memory)

    def save(self) -> bytes:
        """The bytes of the C struct, which `Model.filter` and the firmware both accept."""
        return bytes(self._bytes)

"""A filter's belief, in Python."""

from collections.abc import Callable, Mapping
from typing import Any

from cgcompile.c.signature import Signature
from cgcompile.host.answers import Result
from cgcompile.host.evidence import Evidence, by_state
from cgcompile.host.library import ffi
from cgcompile.model.errors import EvidenceError, nearest
from cgcompile.readers.draft import ROW_TOLERANCE

Marginals = Mapping[str, Any]  # for each carried variable, its probabilities: a sequence, or a mapping by state
_PROBLEMS = {  # by the codes of runtime_c/cgc_saved.h
    1: "is damaged or cut short",
    2: "is of other variables or states than this model carries; in format 1, of another model or number type",
    3: "lacks a variable that this model needs: it reached no input or output of the build that saved it",
}


class Belief:
    """What the readings so far say of the present. Get one from `Model.filter`."""

    def __init__(
        self,
        library: Any,
        signature: Signature,
        step: Callable[[Evidence | None, Any], Result],
        saved: bytes | None,
        marginals: Marginals | None,
    ) -> None:
        self._library, self._step = library, step
        self._size = library.cgc_host_belief_bytes()
        self._memory = ffi().new("uint64_t[]", self._size // 8)
        if saved is not None and marginals is not None:
            raise EvidenceError("a belief starts from saved bytes or from marginals, not from both")
        library.cgc_host_init(self._memory)
        if saved is not None:
            self._open(bytes(saved))
        elif marginals is not None:
            self._start_from(marginals, signature)

    def step(self, evidence: Evidence | None = None) -> Result:
        """Take one slice's readings. `log10_pe` is that of all steps so far. After an error the belief is unchanged."""
        return self._step(evidence, self._memory)

    def save(self) -> bytes:
        """The bytes that `Model.filter` and the firmware both open."""
        saved = bytearray(self._size)
        self._library.cgc_host_save(self._memory, ffi().from_buffer(saved))
        return bytes(saved)

    def _open(self, saved: bytes) -> None:
        if problem := self._library.cgc_host_open(self._memory, saved, len(saved)):
            raise EvidenceError(f"the saved belief {_PROBLEMS[problem]}")

    def _start_from(self, marginals: Marginals, signature: Signature) -> None:
        variables = signature.job.network.variables
        carried = {variables[variable].name: variable for variable in signature.carried}
        for name in () if isinstance(marginals, Result) else marginals:
            if name not in carried:
                raise EvidenceError(f"{name!r} is not carried from step to step ({nearest(str(name), carried)})")
        constants, probabilities = [], []
        for name, variable in carried.items():
            if name not in marginals:
                raise EvidenceError(f"marginals must be given for every carried variable, and {name!r} has none")
            own = by_state(name, marginals[name], variables[variable].states, "probabilities")
            if not ((own >= 0).all() and abs(own.sum() - 1) <= ROW_TOLERANCE):
                raise EvidenceError(f"the probabilities of {name!r} must not be negative, and must sum to one")
            constants += [signature.variables.index(variable) << 16 | state for state in range(len(own))]
            probabilities += (own / own.sum()).tolist()
        self._library.cgc_host_init_from(self._memory, constants, probabilities, len(constants))

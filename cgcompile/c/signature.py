"""What a model's header declares. It follows from the job alone, so callers can know it without compiling."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from cgcompile.arithmetic import NUMBERS
from cgcompile.arithmetic.record import Number
from cgcompile.c import names
from cgcompile.c.optimisation import optimisation_flag
from cgcompile.machine.layouts import struct_bytes
from cgcompile.machine.storage import width
from cgcompile.model.job import Job

FUNCTIONS = {"pe": "pe", "posteriors": "infer", "mpe": "mpe", "map": "map", "filter": "step"}
RESULTS = {"pe": "scaled", "posteriors": "result", "mpe": "explanation", "map": "explanation", "filter": "result"}
_MACROS = (
    "H OK IMPOSSIBLE BAD_EVIDENCE NOT_PROVEN BAD_BELIEF SELF_TEST_FAILED PROBABILITY WORKSPACE_BYTES "
    "VARIABLE_COUNT INPUT_COUNT POSTERIOR_COUNT VARIABLE_OF STATE_OF LINK_CHECK"
)


@dataclass(frozen=True)
class Signature:
    """The header's variables are the inputs in file order, then the others that a result can name."""

    job: Job

    @cached_property
    def name(self) -> str:
        """The prefix of files and symbols."""
        job = self.job
        return names.model_name(job.options.name, job.network.name, job.options.package, job.transition is not None)

    @property
    def optimisation(self) -> str:
        """The compiler flag that the C is planned for."""
        return optimisation_flag(self.job.options)

    @property
    def number(self) -> Number:
        """The number type."""
        return NUMBERS[self.job.number]

    @cached_property
    def variables(self) -> tuple[int, ...]:
        """The network's number for each of the header's variables."""
        job = self.job
        others = range(len(job.network.variables)) if "mpe" in job.queries else self.outputs
        return tuple(dict.fromkeys([*job.inputs, *others]))

    @cached_property
    def outputs(self) -> tuple[int, ...]:
        """The outputs, if any query has them."""
        return self.job.outputs if {"posteriors", "map", "filter"} & set(self.job.queries) else ()

    @cached_property
    def roles(self) -> dict[int, str]:
        """What each variable is, in words."""
        job = self.job
        roles = {"input": {*job.inputs}, "required": {*job.required}, "soft": {*job.soft}, "output": {*self.outputs}}
        return {v: ", ".join(role for role in roles if v in roles[role]) or "explained" for v in self.variables}

    @cached_property
    def largest_codes(self) -> list[int]:
        """For each variable of the network, its largest evidence code: zero if it is no input."""
        inputs = set(self.job.inputs)
        return [size if variable in inputs else 0 for variable, size in enumerate(self.job.network.sizes)]

    def _starts(self, variables: Sequence[int]) -> dict[int, int]:
        sizes = self.job.network.sizes
        return dict(zip(variables, itertools.accumulate((sizes[v] for v in variables), initial=0), strict=False))

    @cached_property
    def posterior_starts(self) -> dict[int, int]:
        """Where each output's states start in a result."""
        return self._starts(self.outputs)

    @cached_property
    def likelihood_starts(self) -> dict[int, int]:
        """Where each soft input's likelihoods start in the evidence."""
        return self._starts(self.job.soft)

    @cached_property
    def posterior_count(self) -> int:
        """The states of all outputs."""
        return sum(self.job.network.sizes[variable] for variable in self.outputs)

    @cached_property
    def likelihood_count(self) -> int:
        """The states of all soft inputs."""
        return sum(self.job.network.sizes[variable] for variable in self.job.soft)

    @cached_property
    def state_bytes(self) -> int:
        """The size of a state's code, which is one more than the state."""
        return width(max(self.job.network.sizes, default=1) + 1)

    @property
    def has_posteriors(self) -> bool:
        """Whether a query returns posteriors."""
        return bool({"posteriors", "filter"} & set(self.job.queries))

    @property
    def belief_cells(self) -> int:
        """The joint states that a filter carries from step to step."""
        step = self.job.transition
        return math.prod(self.job.network.sizes[variable] for variable in step.current) if step else 0

    @property
    def belief_lengths(self) -> dict[str, int]:
        """The length of each array of a belief. Each fills whole 8-byte words, so that no chip pads the struct."""
        carried, cells = len(self.job.transition.current) if self.job.transition else 0, self.belief_cells
        return {"part": carried + -carried % 4, "mantissa": cells, "exponent": cells + cells % 2}

    @property
    def belief_bytes(self) -> int:
        """The size of NAME_belief_t."""
        lengths = self.belief_lengths
        return 32 + 2 * lengths["part"] + 8 * lengths["mantissa"] + 4 * lengths["exponent"]

    @property
    def explains(self) -> bool:
        """Whether a query returns states."""
        return bool({"mpe", "map"} & set(self.job.queries))

    @cached_property
    def constants(self) -> dict[tuple[str, ...], str]:
        """The constant for each (variable,) and each (variable, state)."""
        named = [self.job.network.variables[variable] for variable in self.variables]
        paths: list[tuple[str, ...]] = [(variable.name, state) for variable in named for state in variable.states]
        prefix = self.name.upper()
        taken = [f"{prefix}_{macro}" for macro in _MACROS.split()]
        return names.constants(prefix, paths + [(variable.name,) for variable in named], taken)

    @property
    def evidence_bytes(self) -> int:
        """The size of NAME_evidence_t."""
        entry, state = self.number.bytes, self.state_bytes
        likelihoods = self.likelihood_count * (entry if self.number.is_real else 8)
        codes = max(len(self.job.inputs), 1) * state
        return struct_bytes(self.job.target, (entry, likelihoods), (state, codes), (1, len(self.job.soft) + 1))

    def result_bytes(self, query: str) -> int:
        """The size of what `query` writes."""
        entry = self.number.bytes
        scaled = (entry, 2 * entry)
        if query == "pe":
            return struct_bytes(self.job.target, scaled)
        if query == "filter":
            return self.belief_bytes + self.result_bytes("posteriors")
        if query == "posteriors":
            return struct_bytes(self.job.target, scaled, (entry, max(self.posterior_count, 1) * entry))
        return struct_bytes(self.job.target, scaled, (self.state_bytes, max(len(self.variables), 1) * self.state_bytes))

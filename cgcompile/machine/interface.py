"""What a model's header declares. It follows from the job alone, so callers can know it without compiling."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from cgcompile.arithmetic import NUMBERS
from cgcompile.arithmetic.long import LONG
from cgcompile.arithmetic.record import Arithmetic, Number
from cgcompile.machine.structs import BYTE, Member, Scalar, Struct, signed, size_of, unsigned, width
from cgcompile.model.job import Job
from cgcompile.queries import QUERIES
from cgcompile.queries.record import POSTERIORS, PROBABILITY, STATES, Query, Result

_BELIEF_HEAD_BYTES = 28  # before its layout


@dataclass(frozen=True)
class Unit:
    """One `scale`th of the unit of a sensor's means. That is `mantissa / 2**shift`, unless it is the unit itself."""

    name: str = ""
    scale: int = 1

    @property
    def function(self) -> str:
        """It is NAME_<function> that takes a reading in this unit."""
        return "observe_reading" + f"_{self.name}" * bool(self.name)

    @property
    def shift(self) -> int:
        """The fraction bits at which it fills 64."""
        return 63 + self.scale.bit_length() if self.name else 0

    @property
    def mantissa(self) -> int:
        """Its size, with those fraction bits."""
        return (1 << self.shift) // self.scale if self.name else 0


_UNITS = (Unit(), Unit("thousandths", 10**3), Unit("millionths", 10**6))


def cell_struct(arithmetic: Arithmetic) -> Struct:
    """The type of a cell that is made of words."""
    return Struct("NAME_cell_t", tuple(Member(unsigned(4), word) for word in arithmetic.words), "A workspace's cell.")


@dataclass(frozen=True)
class Interface:
    """The header's variables are the inputs in file order, then the others that a result can name, then any
    more that a belief holds."""

    job: Job

    @property
    def number(self) -> Number:
        """The number type."""
        return NUMBERS[self.job.number]

    @cached_property
    def queries(self) -> tuple[Query, ...]:
        """The job's queries."""
        return tuple(QUERIES[name] for name in self.job.queries)

    @cached_property
    def variables(self) -> tuple[int, ...]:
        """The network's number for each of the header's variables."""
        wanted = {variable for query in self.queries for variable in query.wanted(self.job)}
        return tuple(dict.fromkeys([*self.job.inputs, *sorted(wanted), *self.carried]))

    @cached_property
    def carried(self) -> tuple[int, ...]:
        """The variables that a filter's belief holds."""
        return self.job.parts.variables if self.job.parts else ()

    @cached_property
    def outputs(self) -> tuple[int, ...]:
        """The outputs, if any query has them."""
        return self.job.outputs if any(query.has_outputs for query in self.queries) else ()

    @cached_property
    def output_places(self) -> range:
        """The places among the header's variables from the first output to the last."""
        outputs = set(self.outputs)
        places = [place for place, variable in enumerate(self.variables) if variable in outputs]
        return range(places[0], places[-1] + 1) if places else range(0)

    @cached_property
    def roles(self) -> dict[int, str]:
        """What each variable is, in words."""
        job = self.job
        roles = {"input": {*job.inputs}, "required": {*job.required, *job.required_sensors}}
        roles |= {"soft": {*job.soft} - {*job.sensors}, "Gaussian": {*job.sensors}}
        roles |= {"output": {*self.outputs}, "carried": {*self.carried}}
        return {v: ", ".join(role for role in roles if v in roles[role]) or "explained" for v in self.variables}

    @cached_property
    def largest_codes(self) -> list[int]:
        """For each discrete variable of the network, its largest evidence code: zero if it is no input."""
        network, inputs = self.job.network, set(self.job.inputs)
        return [network.sizes[variable] if variable in inputs else 0 for variable in network.discrete]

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

    @property
    def carried_states(self) -> int:
        """The states of all the variables that a belief holds."""
        return sum(self.job.network.sizes[variable] for variable in self.carried)

    @property
    def takes_likelihoods(self) -> bool:
        """Whether there is a soft input other than a sensor."""
        return len(self.job.soft) > len(self.job.sensors)

    @property
    def reading_units(self) -> tuple[Unit, ...]:
        """Those in which a sensor's reading can be given."""
        return (_UNITS[:1] if self.number.is_real else _UNITS) if self.job.sensors else ()

    @property
    def has_posteriors(self) -> bool:
        """Whether a query returns posteriors."""
        return POSTERIORS in self.results

    @property
    def explains(self) -> bool:
        """Whether a query returns states."""
        return STATES in self.results

    @cached_property
    def part_cells(self) -> list[int]:
        """The joint states of each part of a filter's belief."""
        sizes, parts = self.job.network.sizes, self.job.parts
        return [math.prod(sizes[variable] for variable in group) for group in (parts.groups if parts else ())]

    @cached_property
    def state(self) -> Scalar:
        """The type of a state's code, which is one more than the state."""
        return Scalar("NAME_state_t", width(max(self.job.network.sizes, default=1) + 1))

    @cached_property
    def probability(self) -> Scalar:
        """The type of a posterior."""
        return Scalar("NAME_probability_t", self.number.bytes)

    @cached_property
    def scaled(self) -> Struct:
        """The type of P(e)."""
        mantissa = Scalar(self.number.mantissa.c_type, self.number.bytes)
        about = "The number mantissa * 2^exponent. It holds values far below the range of a float."
        return Struct("NAME_scaled_t", (Member(mantissa, "mantissa"), Member(signed(4), "exponent")), about)

    @cached_property
    def weight(self) -> Struct:
        """How the evidence holds a likelihood. A filter would repeat a float's rounding in every step."""
        words = (Member(unsigned(4), "high"), Member(unsigned(4), "low"), Member(signed(4), "exponent"))
        about = "A likelihood, as the evidence holds it."
        return Struct("NAME_weight_t", words if self.job.transition else self.scaled.members, about)

    @cached_property
    def evidence(self) -> Struct:
        """The struct that holds the readings."""
        job = self.job
        members = (
            Member(self.weight, "likelihood", self.likelihood_count),
            Member(self.state, "state", len(job.inputs) or 1),
            Member(BYTE, "weighted", len(job.soft), "whether each soft input's likelihoods count"),
            Member(BYTE, "rejected", None, "set when a reading was refused, so that no answer ignores it"),
        )
        present = tuple(member for member in members if member.length != 0)
        return Struct("NAME_evidence_t", present, "All zeros means that nothing is observed.")

    @cached_property
    def results(self) -> dict[Result, Struct]:
        """The struct of each kind of result that the queries write."""
        members = {
            PROBABILITY: self.scaled.members,
            POSTERIORS: (
                Member(self.scaled, "pe", None, "the probability of the evidence"),
                Member(self.probability, "posterior", self.posterior_count or 1, "the outputs' states, in file order"),
            ),
            STATES: (
                Member(self.scaled, "p", None, "the probability of these states together with the evidence"),
                Member(self.state, "state", len(self.variables) or 1, "by variable; zero if not part of the answer"),
            ),
        }
        return {query.result: Struct(f"NAME_{query.result.struct}_t", members[query.result]) for query in self.queries}

    @cached_property
    def belief(self) -> Struct | None:
        """A filter's belief, in format 2. Its layout has zeros enough that no target pads the struct."""
        if not self.job.transition:
            return None
        cell, cells, entries = cell_struct(LONG), sum(self.part_cells), 2 + len(self.carried)
        entries += -(_BELIEF_HEAD_BYTES + 2 * entries + cells * size_of(cell, self.job.target)) % 8 // 2
        members = (
            Member(unsigned(4), "model"),
            Member(unsigned(2), "format"),
            Member(unsigned(2), "started"),
            Member(signed(8), "total_exponent", None, "P(all readings so far) is total_mantissa * 2^total_exponent"),
            Member(unsigned(8), "total_mantissa"),
            Member(unsigned(4), "checksum"),
            Member(unsigned(2), "layout", entries),
            Member(cell, "cell", cells),
        )
        return Struct("NAME_belief_t", members, "All that a filter remembers. It is plain data, and may be copied.")

    @property
    def caller_bytes(self) -> int:
        """The RAM that a caller holds beside the workspace: the evidence, the largest result, and any belief."""
        target = self.job.target
        result = max(size_of(struct, target) for struct in self.results.values())
        return size_of(self.evidence, target) + result + (size_of(self.belief, target) if self.belief else 0)

"""All that the compiler needs to know of a query."""

from collections.abc import Callable
from dataclasses import dataclass

from cgcompile.etree.tree import Scope
from cgcompile.model.job import Job
from cgcompile.transforms.domains import Domains
from cgcompile.transforms.problem import Problem, SecondPass, pose


@dataclass(frozen=True)
class Result:
    """A struct that a query writes: a scaled probability, and perhaps an array."""

    struct: str  # its type is NAME_<struct>_t
    total: str | None  # the member that holds the probability; None if that is the whole struct
    array: str | None = None


PROBABILITY = Result("scaled", None)
POSTERIORS = Result("result", "pe", "posterior")
STATES = Result("explanation", "p", "state")


@dataclass(frozen=True)
class Query:
    """How a query is posed and lowered, and how its C function is called."""

    name: str
    function: str  # it is NAME_<function> in C
    summary: str  # for the header
    wanted: Callable[[Job], Scope]  # the variables whose posteriors or best states it returns
    second_pass: SecondPass
    result: Result
    has_outputs: bool = False  # whether `wanted` is what --outputs chooses
    takes_belief: bool = False
    can_search: bool = False  # whether branch and bound can answer it, within a step limit

    def pose(self, job: Job, domains: Domains) -> Problem:
        """Its problem."""
        return pose(job, domains, self.name, self.wanted(job), self.second_pass)

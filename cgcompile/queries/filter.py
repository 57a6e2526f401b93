"""`filter`: one step of a dynamic network. It is `posteriors`, with a belief that goes in and comes out."""

from cgcompile.queries.record import POSTERIORS, Query
from cgcompile.transforms.problem import SecondPass

QUERY = Query(
    name="filter",
    function="step",
    summary="Take one slice's readings. The result's pe is their probability given the earlier ones.",
    wanted=lambda job: job.outputs,
    second_pass=SecondPass.REVERSE,
    result=POSTERIORS,
    has_outputs=True,
    takes_belief=True,
)

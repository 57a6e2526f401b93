"""`posteriors`: P(e), and from its derivatives the posterior of every output."""

from cgcompile.queries.record import POSTERIORS, Query
from cgcompile.transforms.problem import SecondPass

QUERY = Query(
    name="posteriors",
    function="infer",
    summary="The posterior of every output.",
    wanted=lambda job: job.outputs,
    second_pass=SecondPass.REVERSE,
    result=POSTERIORS,
    has_outputs=True,
)

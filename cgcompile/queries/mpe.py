"""`mpe`: the most probable explanation."""

from cgcompile.queries.record import STATES, Query
from cgcompile.transforms.problem import SecondPass

QUERY = Query(
    name="mpe",
    function="mpe",
    summary="The most probable states of all the variables.",
    wanted=lambda job: tuple(job.network.discrete),
    second_pass=SecondPass.TRACEBACK,
    result=STATES,
    can_search=True,
)

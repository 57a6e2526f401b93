"""`map`: a maximum over the outputs, above sums over the other variables."""

from cgcompile.queries.record import STATES, Query
from cgcompile.transforms.problem import SecondPass

QUERY = Query(
    name="map",
    function="map",
    summary="The most probable joint state of the outputs, with the other variables summed out.",
    wanted=lambda job: job.outputs,
    second_pass=SecondPass.TRACEBACK,
    result=STATES,
    has_outputs=True,
)

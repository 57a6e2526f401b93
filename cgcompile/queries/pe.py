"""`pe`: the probability of the evidence, in one pass."""

from cgcompile.queries.record import PROBABILITY, Query
from cgcompile.transforms.problem import SecondPass

QUERY = Query(
    name="pe",
    function="pe",
    summary="The probability of the evidence.",
    wanted=lambda _job: (),
    second_pass=SecondPass.NONE,
    result=PROBABILITY,
)

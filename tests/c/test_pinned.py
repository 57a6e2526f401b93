"""The generated C of a few small jobs, so that any change to it is seen in review.

After a change that is meant, run these tests with CGCOMPILE_REPIN=1 and read the difference.
"""

import os
from pathlib import Path

import pytest

import cgcompile
from tests import networks

PINNED = Path(__file__).parent / "pinned"
CLINIC = {"inputs": ["xray", "dysp"], "outputs": ["lung"]}
JOBS = {
    "walker": (networks.chest_clinic, {"target": "cortex-m4f", "optimize": "size", **CLINIC}),
    "straight": (networks.chest_clinic, {"target": "cortex-m4f", **CLINIC}),
    "tape": (networks.chest_clinic, {"target": "cortex-m0", "optimize": "speed", **CLINIC}),
    "explanation": (networks.chest_clinic, {"target": "atmega328p", "queries": "mpe"}),
    "monitor": (networks.permanent_fault, {"target": "cortex-m4f"}),
}


@pytest.mark.parametrize("name", JOBS)
def test_the_c_is_as_pinned(name):
    network, options = JOBS[name]
    source = cgcompile.compile(network(), name=name, effort="low", **options).files[f"{name}.c"]
    path = PINNED / f"{name}.c"
    if os.environ.get("CGCOMPILE_REPIN"):
        path.write_text(source, encoding="utf-8")
    assert source == path.read_text(encoding="utf-8")

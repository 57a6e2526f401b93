"""The plan's flash and stack against a linked image on the emulator."""

import pytest

import cgcompile
from cgcompile.machine import specialise
from cgcompile.verify.boards import BOARDS
from cgcompile.verify.verification import verify
from tests import networks

JOBS = [
    ("cortex-m4f", {"optimize": "size"}),
    ("cortex-m4f", {"optimize": "speed", "soft": ["v4"]}),
    ("cortex-m4f", {"queries": "pe,posteriors", "self_test": True}),
    ("cortex-m4f", {"queries": "mpe", "method": "branch-and-bound"}),
    ("cortex-m0", {"optimize": "size", "queries": "mpe"}),
    ("cortex-m0", {"optimize": "speed"}),
    ("cortex-m0", {"number": "f32"}),
    ("rv32", {}),
    ("atmega328p", {}),
    ("atmega2560", {"number": "int", "optimize": "speed", "queries": "pe"}),
]


@pytest.mark.parametrize(("target", "options"), JOBS)
def test_the_plan_is_a_close_bound(need, target, options):
    board = BOARDS[target]
    need(*(tool.program for tool in (board.compiler, board.emulator) if tool))
    model = cgcompile.compile(networks.grid(0, 3, states=3), target=target, effort="low", **options)
    measured = verify(model, 6)
    assert measured.failures == ()
    assert measured.flash_bytes <= model.report.flash_bytes <= 1.15 * measured.flash_bytes
    assert measured.stack_bytes <= model.report.stack_bytes


def test_a_long_pass_is_cut_between_its_steps():
    loop = ["for (;;) {", *["    f(&cells[i0], &cells[1U]);"] * 40, "}"]
    lines = [*["f(&cells[0U]);"] * 50, *loop, "f(&cells[2U]);"]
    stages = specialise.stages(lines)
    assert [line for stage in stages for line in stage] == lines
    assert [len(stage) for stage in stages] == [32, 18, 42, 1]
    assert [specialise.shared_addresses(stage) for stage in stages] == [1, 1, 2, 0]


def test_a_pass_of_chunks_stays_whole():
    lines = [f"cgc_part_{number}(cells, registers);" for number in range(100)]
    assert specialise.stages(lines) == [lines]

"""The plan's flash and stack against a linked image on the emulator."""

import pytest

import cgcompile
from cgcompile.machine import fast_pass
from cgcompile.machine.operations import Call, Loop, each
from cgcompile.model.job import Job
from cgcompile.model.options import Options
from cgcompile.pipeline import compile_to_machine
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


def outline(body):
    return [(type(one), one.function.label if isinstance(one, Call) else None, depth) for one, _, depth in each(body)]


def test_a_long_pass_is_cut_between_its_steps(monkeypatch):
    job = Job.of(networks.grid(0, 6, states=4), Options.of(effort="low"))

    def body(most):
        monkeypatch.setattr(fast_pass, "_STAGE_CALLS", most)
        return compile_to_machine(job).build.program.passes[0].fast.body

    whole, stages = body(10**6), [call.function.body for call in body(8)]
    assert any(isinstance(operation, Loop) for operation in whole)
    assert outline([operation for stage in stages for operation in stage]) == outline(whole)
    assert len(stages) > 2
    assert all(len(stage) == 1 or 0 < len(outline(stage)) <= 8 for stage in stages)

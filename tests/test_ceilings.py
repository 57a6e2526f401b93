"""Ceilings on the headline jobs' instructions, flash and cache, 3% above what they take. Lower one after a gain."""

import pytest

import cgcompile
from benchmarks.common import diagnosis
from cgcompile.verify import verify
from cgcompile.verify.boards import BOARDS
from tests import networks


def published(corpus, name):
    (path,) = (corpus / "networks").glob(f"{name}.*")
    return cgcompile.load(path)


@pytest.mark.parametrize(
    ("name", "target", "level", "instructions", "flash_bytes"),
    [
        ("alarm", "cortex-m4f", "speed", 2_620, 11_000),
        ("alarm", "cortex-m4f", "balanced", 2_900, 9_750),
        ("alarm", "cortex-m4f", "size", 34_700, 4_830),
        ("alarm", "cortex-m0", "balanced", 41_400, 13_200),
        ("alarm", "atmega328p", "balanced", 309_000, 14_500),
        ("hepar2", "cortex-m4f", "balanced", 6_070, 19_700),
    ],
)
def test_diagnosis_on_a_chip(corpus, need, name, target, level, instructions, flash_bytes):
    need(*(tool.program for tool in (BOARDS[target].compiler, BOARDS[target].emulator) if tool))
    network = published(corpus, name)
    found = verify(cgcompile.compile(network, target=target, optimize=level, **diagnosis(network)), 8)
    assert found.failures == ()
    assert found.worst_instructions <= instructions
    assert found.flash_bytes <= flash_bytes


@pytest.mark.parametrize(
    ("count", "coupled", "clusters", "instructions", "ram_bytes"),
    [(20, False, 0, 12_000, 1_810), (8, True, 0, 117_500, 8_192), (20, True, 10, 27_700, 3_420)],
)
def test_a_step_of_a_monitor(need, count, coupled, clusters, instructions, ram_bytes):
    need("arm-none-eabi-gcc", "qemu-system-arm")
    pairs = [f"f{2 * at},f{2 * at + 1}" for at in range(clusters)]
    options = {"inputs": "s*", "outputs": "f*", "clusters": pairs, "target": "cortex-m4f"}
    found = verify(cgcompile.compile(networks.faults(count, coupled), **options), 6)
    assert found.failures == ()
    assert found.worst_instructions <= instructions
    assert found.ram_bytes <= ram_bytes


@pytest.mark.parametrize(("name", "cache_bytes"), [("water", 292), ("mildew", 7_400)])
def test_the_cache_for_the_probability_of_evidence(corpus, name, cache_bytes):
    model = cgcompile.compile(published(corpus, name), queries="pe", number="f32", optimize="size")
    assert model.report.cache_bytes <= cache_bytes

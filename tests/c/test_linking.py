"""Two models of one name, and tables that are large for an AVR."""

import numpy as np
import pytest

import cgcompile
from cgcompile.verify import verify
from tests import networks
from tests.c_programs import shell

USER = '#include "m.h"\nint %s(void) { m_evidence_t evidence = {0}; return m_observe(&evidence, M_V0_S0); }\n'


@pytest.fixture
def two_models(tmp_path):
    for seed, folder in enumerate("ab"):
        cgcompile.compile(networks.grid(seed, 2), name="m").write(tmp_path / folder)
        (tmp_path / folder / "user.c").write_text(USER % ("main", "other")[seed])
    return tmp_path


@pytest.mark.parametrize("flags", [["-O0"], ["-O2", "-flto"], ["-Os", "-ffunction-sections", "-Wl,--gc-sections"]])
def test_two_models_of_one_name_do_not_link(two_models, flags):
    for folder in "ab":
        shell(["gcc", *flags, "-c", "m.c", "user.c"], two_models / folder)
        shell(["gcc-ar", "rcs", "libm.a", "m.o"], two_models / folder)
    shell(["gcc", *flags, "a/user.o", "a/libm.a"], two_models)
    with pytest.raises(AssertionError, match="multiple definition"):
        shell(["gcc", *flags, "a/user.o", "b/user.o", "a/libm.a", "b/libm.a"], two_models)


def test_nor_do_their_headers_go_into_one_file(two_models):
    (two_models / "twice.c").write_text('#include "a/m.h"\n#include "a/m.h"\n')
    shell(["gcc", "-c", "twice.c"], two_models)
    (two_models / "both.c").write_text('#include "a/m.h"\n#include "b/m.h"\n')
    with pytest.raises(AssertionError, match="Two different models are named m"):
        shell(["gcc", "-Wfatal-errors", "-c", "both.c"], two_models)


def big():
    """Four sensors of two causes, with 98 KB of tables."""
    rng = np.random.default_rng(0)
    sensors = [f"s{at}" for at in range(4)]
    tables = {"a": networks.rows(rng, [16]), "b": networks.rows(rng, [16])}
    tables |= {name: networks.rows(rng, [16, 16, 24]) for name in sensors}
    states = {name: table.shape[-1] for name, table in tables.items()}
    return cgcompile.from_arrays(states, dict.fromkeys(sensors, ("a", "b")), tables, name="big")


def test_the_firmwares_own_progmem_stays_in_reach_on_a_mega(need, tmp_path):
    need("avr-gcc")
    cgcompile.compile(big(), target="atmega2560", effort="low").write(tmp_path)
    (tmp_path / "main.c").write_text(
        '#include <avr/pgmspace.h>\n#include "big.h"\nconst char text[] PROGMEM = "hello";\n'
        "int main(void) { return big_infer(0, 0, 0) + pgm_read_byte(text); }\n"
    )
    shell(["avr-gcc", "-mmcu=atmega2560", "-Os", "-Wall", "-Werror", "big.c", "main.c", "-o", "image"], tmp_path)
    addresses = {
        line.split()[-1]: int(line[:8], 16)
        for line in shell(["avr-nm", "--defined-only", "image"], tmp_path).splitlines()
    }
    assert addresses["text"] < 2**16 < addresses["main"]


def test_the_compiler_makes_no_array_too_large_for_an_avr(need):
    need("avr-gcc")
    model = cgcompile.compile(big(), inputs=["s0", "s1"], outputs=["a"], target="atmega2560", effort="low")
    assert verify(model, 4).failures == ()

"""The examples, built from the top-level CMakeLists.txt and run under ctest."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import cgcompile
from cgcompile.model.job import Job
from cgcompile.model.options import Options
from cgcompile.reference import eliminator
from cgcompile.reference.stepwise import Stepwise
from tests.c_programs import STRICT, shell

ROOT = Path(__file__).parents[1]
PACK = ROOT / "examples/pack.xdsl"


@pytest.fixture(scope="module")
def tree(tmp_path_factory, need):
    need("cmake", "make", "gcc", "arm-none-eabi-gcc", "qemu-system-arm")
    folder = tmp_path_factory.mktemp("examples")
    command = Path(sysconfig.get_path("scripts"), "cgcompile")
    shell(["cmake", ROOT, f"-DCGCOMPILE_EXECUTABLE={command}", f"-DCMAKE_C_FLAGS={' '.join(STRICT)}"], folder)
    shell(["cmake", "--build", "."], folder)
    return folder


@pytest.fixture(scope="module")
def printed(tree):
    return shell(["ctest", "--verbose"], tree)


def weak_cell(**readings):
    return eliminator.infer(cgcompile.load(PACK), readings).posteriors["fault_cell"][1]


def test_all_five_pass(printed):
    assert "0 tests failed out of 5" in printed
    assert "50 passed" in printed


def test_the_diagnoses_are_those_of_the_reference(printed):
    sag = {"sens_current": "heavy", "sens_sag": "deep"}
    assert f"weak cell {weak_cell(**sag, sens_terminal='hot'):.4f}" in printed
    assert f"weak cell: {int(100 * weak_cell(**sag, sens_spread='wide', sens_terminal='cool'))}%, so" in printed


def test_the_filter_is_the_forward_recursion(printed):
    source = (ROOT / "examples/filter/main.c").read_text()
    # P(sag | fault, current), as in cell.xdsl
    sag = [[(0.85, 0.14, 0.01), (0.25, 0.7, 0.05)], [(0.3, 0.55, 0.15), (0.02, 0.28, 0.7)]]
    weak, expected = 0.001, []
    for milliamperes, millivolts in (map(int, pair) for pair in re.findall(r"\{(\d+), (\d+)\}", source)):
        if millivolts <= 1000:
            if_ok, if_weak = (table[milliamperes >= 20000][(millivolts >= 60) + (millivolts >= 150)] for table in sag)
            weak = weak * if_weak / (weak * if_weak + (1 - weak) * if_ok)
        expected.append(str(int(100 * weak)))
        weak += (1 - weak) * 0.0001
    assert re.findall(r"step \d+: weak (\d+)%", printed) == expected
    assert expected[-1] == "99" and printed.count("bad reading") == 1


def test_the_monitor_goes_on_after_its_reboot_as_the_reference_does(printed):
    folder = ROOT / "examples/monitor"
    sensors = re.findall(r"--gaussian ([^\s)]+)", (folder / "CMakeLists.txt").read_text())
    samples = re.findall(r"\{((?:true|false), .*?)\}", (folder / "main.c").read_text())
    serviced = [[0.9, 0.1], [1, 0], [0.99, 0.01], [1, 0], [1, 0], [1, 0]]
    with np.errstate(divide="ignore"):
        tables = np.log(serviced[0]), np.log(serviced[1]), np.log(np.einsum("a,b,c,d", *serviced[2:]))
    expected = []
    for number, sample in enumerate(samples):
        high, volts, *rough, white, biased = sample.replace("F", "").split(", ")
        evidence = {"throttle": "high" if high == "true" else "low", "volts": float(volts)}
        evidence |= {"residual": cgcompile.LogLikelihoods([float(white), float(biased)])}
        evidence |= {
            f"shake_{place}": "rough" if one == "true" else "calm"
            for place, one in zip(("front", "side", "rear"), rough, strict=True)
        }
        options = Options.of(gaussian=sensors[number // 3], required="throttle")
        job = Job.of(cgcompile.load(folder / "drone.xdsl"), options)
        belief = Stepwise(job.transition, job.parts.groups, tables)
        posteriors = belief.answer(evidence, ["cell", "gyro", "prop_1"]).posteriors.values()
        expected.append([100 * posterior[1] for posterior in posteriors])
        tables = belief.after(evidence).tables
    found = re.findall(r"(\w+): cell (\d+)%, gyro (\d+)%, propeller (\d+)%", printed)
    assert [release for release, *_ in found] == ["shipped"] * 3 + ["updated"] * 3
    assert np.array([numbers for _, *numbers in found], dtype=float) + 0.5 == pytest.approx(
        np.array(expected), abs=0.51
    )


def test_the_filter_links_no_float_helper(tree):
    symbols = shell(["arm-none-eabi-nm", "examples/filter/firmware"], tree)
    assert "cell_step" in symbols and not re.search(r"__aeabi_(u?[il]2)?[fd]", symbols)


def test_the_cross_check_notices_a_library_of_another_model(tree, tmp_path):
    changed = tmp_path / "changed.xdsl"
    changed.write_text(PACK.read_text().replace("0.3 0.5 0.2", "0.3 0.49 0.21"))
    host = tree / "examples/host"
    files = {"MODEL": changed, "LIBRARY": next(host.glob("libpack.*")), "HEADER": next(host.rglob("pack.h"))}
    command = [sys.executable, "-m", "pytest", "-x", "-p", "no:cacheprovider", ROOT / "examples/host/test_library.py"]
    done = subprocess.run(command, env=os.environ | files, capture_output=True, text=True)
    assert done.returncode == 1 and "Obtained" in done.stdout

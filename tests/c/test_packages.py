"""The folders that `--package` writes."""

import json
import re
import shutil
from pathlib import Path

import pytest

import cgcompile
from cgcompile.reference import eliminator
from tests.c_programs import shell

ROOT = Path(__file__).parents[2]
PACK = ROOT / "examples/pack.xdsl"
OWN_FILES = {
    "arduino": {"library.properties", "src/pack.c", "src/pack.h"},
    "platformio": {"library.json", "src/pack.c", "src/pack.h"},
    "zephyr": {"zephyr/module.yml", "CMakeLists.txt", "pack.c", "pack.h"},
    "esp-idf": {"CMakeLists.txt", "pack.c", "pack.h"},
}
# The SDKs' own commands, reduced to what their documentation says they do.
STAND_INS = """
cmake_minimum_required(VERSION 3.17)
project(app C)
add_compile_options(-Og)
add_executable(app main.c)
function(idf_component_register)
  cmake_parse_arguments(given "" "" "SRCS;INCLUDE_DIRS" ${ARGN})
  add_library(component ${given_SRCS})
  target_include_directories(component PUBLIC ${given_INCLUDE_DIRS})
endfunction()
function(zephyr_include_directories)
  target_include_directories(app PRIVATE ${ARGN})
endfunction()
function(zephyr_library_named name)
  add_library(component)
endfunction()
function(zephyr_library_sources)
  target_sources(component PRIVATE ${ARGN})
endfunction()
add_subdirectory(pack)
target_link_libraries(app PRIVATE component)
"""


def write(package, folder, **options):
    return cgcompile.compile(PACK, inputs=["sens_*"], outputs=["fault_*"], package=package, **options).write(folder)


@pytest.mark.parametrize("package", OWN_FILES)
def test_layout_is_whole_and_can_be_written_again(package, tmp_path):
    paths = write(package, tmp_path)
    assert {str(path.relative_to(tmp_path)) for path in paths if not path.name.startswith("cgc_")} == OWN_FILES[package]
    for path in paths:
        for header in re.findall(r'#include "(.*)"', path.read_text()):
            assert path.parent / header in paths
    assert write(package, tmp_path) == paths


def test_the_platformio_manifest_is_json_that_names_the_header(tmp_path):
    write("platformio", tmp_path, name="battery", optimize="size")
    manifest = json.loads((tmp_path / "library.json").read_text())
    assert (manifest["name"], manifest["version"]) == ("battery", cgcompile.__version__)
    assert manifest["build"] == {"flags": "-Os"}
    assert (tmp_path / "src" / manifest["headers"]).exists()


@pytest.mark.parametrize("package", ["zephyr", "esp-idf"])
def test_the_cmake_file_builds_against_stand_ins(package, tmp_path, need):
    need("cmake", "make", "gcc")
    write(package, tmp_path / "pack")
    (tmp_path / "CMakeLists.txt").write_text(STAND_INS)
    shutil.copy(ROOT / "examples/host/main.c", tmp_path)
    shell(["cmake", "-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"], tmp_path)
    commands = json.loads((tmp_path / "build/compile_commands.json").read_text())
    levels = {Path(one["file"]).name: re.findall(r" (-O\w)", one["command"])[-1] for one in commands}
    assert levels == {"main.c": "-Og", "pack.c": "-O2"}
    shell(["cmake", "--build", "build"], tmp_path)
    assert "weak cell" in shell(["build/app"], tmp_path)


def test_an_uno_sketch_builds_and_answers_in_the_simulator(tmp_path, need):
    need("arduino-builder", "avr-gcc", "gcc")
    write("arduino", tmp_path / "libraries/pack", target="atmega328p")
    (tmp_path / "build").mkdir()
    # Debian's core does not compile without the definition of DECIMAL_DIG.
    builder = "arduino-builder -compile -hardware /usr/share/arduino/hardware -hardware /usr/share/arduino-builder"
    builder += " -tools /usr/bin -libraries libraries -fqbn arduino:avr:uno"
    builder += " -prefs compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"
    shell([*builder.split(), "-build-path", tmp_path / "build", ROOT / "examples/uno/uno.ino"], tmp_path)

    shell(["avr-objcopy", "-O", "binary", "-j", ".text", "-j", ".data", "build/uno.ino.elf", "uno.bin"], tmp_path)
    shell(["gcc", ROOT / "templates/verify/avr_runner.c", "-lsimavr", "-o", "runner"], tmp_path)
    (tmp_path / "requests").touch()
    # The chip gets its true 32 KB of flash and 2 KB of RAM. libsimavr logs the serial port on standard error.
    serial = shell(["sh", "-c", f"exec ./runner atmega328p uno.bin {32 * 1024} {0x8FF} 2>&1"], tmp_path)

    readings = {"sens_current": "heavy", "sens_sag": "deep", "sens_spread": "wide"}
    expected = eliminator.infer(cgcompile.load(PACK), readings).posteriors["fault_cell"][1]
    assert float(re.search(r"weak cell: (0\.\d+)", serial)[1]) == pytest.approx(expected, abs=1e-4)

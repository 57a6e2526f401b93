"""A model's names clash with none of C's or an SDK's, and change no more than they must."""

import re
from pathlib import Path

import pytest

import cgcompile
from cgcompile.c import names
from tests.c_programs import STRICT, shell

STANDARD = """assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal stdalign stdarg
stdatomic stdbool stddef stdint stdio stdlib stdnoreturn string tgmath threads time uchar wchar wctype"""
INCLUDES = "".join(f"#include <{header}.h>\n" for header in STANDARD.split())
CELL = Path(__file__).parents[2] / "examples/filter/cell.xdsl"
AVR_CORE = "/usr/share/arduino/hardware/arduino/avr"


def model(folder, name, variable="side", /, **options):
    path = folder / f"{name}.bif"
    path.write_text(
        f"variable {variable} {{ type discrete [2] {{ set, sec }}; }} probability ({variable}) {{ table 0.25, 0.75; }}"
    )
    return cgcompile.compile(path, **options)


@pytest.mark.parametrize(
    ("name", "variable", "constant"),
    [
        ("exit", "failure", "EXIT_FAILURE_2"),
        ("exit", "failure", "EXIT_FAILURE_SET"),
        ("m", "pi", "M_PI_3"),  # M_PI_2 is math.h's too
        ("clocks", "per", "CLOCKS_PER_SEC_2"),
        ("clocks", "per", "CLOCKS_PER"),
        ("threads", "side", "MODEL_THREADS_SIDE"),
    ],
)
def test_the_header_compiles_beside_every_standard_one(tmp_path, need, name, variable, constant):
    need("gcc")
    compiled = model(tmp_path, name, variable)
    compiled.write(tmp_path)
    program = f'{INCLUDES}#include "{compiled.signature.name}.h"\nuint32_t used = {constant};\nthrd_t thread;\n'
    (tmp_path / "user.c").write_text(program)
    shell(["gcc", *STRICT, "-I.", "-fsyntax-only", "user.c"], tmp_path)


@pytest.mark.parametrize(
    ("compiler", "source"),
    [
        ("gcc", INCLUDES),
        ("arm-none-eabi-gcc", re.sub(r".*(threads|uchar).*\n", "", INCLUDES)),
        (f"avr-gcc -mmcu=atmega328p -I{AVR_CORE}/cores/arduino -I{AVR_CORE}/variants/standard", "#include <Arduino.h>"),
    ],
    ids=["glibc", "newlib", "arduino"],
)
def test_no_constant_is_a_macro_of_the_installed_headers(tmp_path, need, compiler, source):
    need(compiler.split()[0], "arduino-builder")
    (tmp_path / "all.c").write_text(source + "\n")
    defined = shell([*compiler.split(), "-E", "-dM", "all.c"], tmp_path)
    macros = set(re.findall(r"(?m)^#define ([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)\b", defined))
    assert "EXIT_FAILURE" in macros
    parts = [macro.split("_", 1) for macro in macros]
    assert not macros & {names.constants(prefix, [(rest,)], [])[rest,] for prefix, rest in parts}


def test_a_numbered_constant_displaces_no_other():
    found = names.constants("EXIT", [("failure",), ("failure_2",)], [])
    assert found == {("failure",): "EXIT_FAILURE_3", ("failure_2",): "EXIT_FAILURE_2"}


@pytest.mark.parametrize(
    ("name", "package"),
    [("soc", "zephyr"), ("kernel", "zephyr"), ("wire", "arduino"), ("esp", "esp-idf"), ("stream", "platformio")],
)
def test_an_sdks_name_changes_only_under_its_package(tmp_path, name, package):
    assert f"{name}.h" in model(tmp_path, name).files
    assert f"model_{name}.h" in model(tmp_path, name, package=package).files
    with pytest.raises(cgcompile.Error, match=f"name '{name}' would clash with .* {package}"):
        model(tmp_path, "coin", name=name, package=package)


def test_only_a_filter_has_an_init_to_clash(tmp_path):
    assert "mtx.h" in model(tmp_path, "mtx").files
    with pytest.raises(cgcompile.Error, match="the C library's mtx_init"):
        cgcompile.compile(CELL, name="mtx")


def test_no_folder_replaces_a_component_of_esp_idf(tmp_path):
    model(tmp_path, "soc").write(tmp_path / "plain/soc")
    with pytest.raises(cgcompile.Error, match="'soc' would replace esp-idf's own component"):
        model(tmp_path, "soc", package="esp-idf").write(tmp_path / "components/soc")
    assert not (tmp_path / "components").exists()


def test_a_model_called_host_runs(tmp_path):
    assert model(tmp_path, "host").infer()["side"]["set"] == pytest.approx(0.25)

"""What holds for every format: one network, however it is saved; and no crash, whatever the bytes."""

import gzip
import random
import re
import subprocess
import sys
import unicodedata

import numpy as np
import pytest

from cgcompile.model import limits
from cgcompile.model.errors import ModelError
from cgcompile.readers import load

NAMED = ["bif", "net", "dne", "dsc", "xdsl", "xmlbif"]
FORMATS = [*NAMED, "uai"]
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "cp1252": lambda text: text.encode("cp1252"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "padded": lambda text: "\n \n" + text.replace("\n", " \t\n\n") + "\x1a",
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("extension", FORMATS)
def test_every_format_gives_the_same_tables(baseline, read, extension):
    network, expected = read(baseline(extension), extension), read(baseline("bif"), "bif")
    assert network.conditional == (extension != "uai")
    assert extension == "uai" or network.variables == expected.variables
    assert [table.scope for table in network.tables] == [(0,), (1,), (0, 1, 2), (2, 3)]
    np.testing.assert_allclose(network.tables[2].values[1, 0], [0.6, 0.3, 0.1])
    for table, other in zip(network.tables, expected.tables, strict=True):
        np.testing.assert_allclose(table.values, other.values, atol=1e-15)
    assert not network.notes


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize("extension", FORMATS)
def test_a_file_saved_again_is_the_same_network(baseline, read, extension, how):
    text = baseline(extension).replace("weak", "usée")
    network = read(SAVED[how](text), extension)
    assert network.digest == read(text, extension).digest
    assert extension == "uai" or network.variables[0].states == ("ok", "usée")


@pytest.mark.parametrize("extension", FORMATS)
def test_the_content_tells_the_format(baseline, read, extension):
    assert read(baseline(extension), "txt").digest == read(baseline(extension), extension).digest


@pytest.mark.parametrize("state", ["≥5", "½", "°C", "温度"])
def test_valid_utf_8_is_never_taken_for_another_encoding(baseline, read, state):
    assert read(baseline("bif").replace("weak", state), "bif").variables[0].states == ("ok", state)


def test_name_and_pass_through(baseline, save):
    network = load(str(save(gzip.compress(baseline("xmlbif").encode()), "pack.v2.BIF.gz")))
    assert network.name == "pack.v2"
    assert load(network) is network


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"PK\x03\x04\0\0\x08", "not a text file"),
        (b"\x1f\x8b\x08\0\0\0\0\0\0\x03\xff", "cannot be read"),
        (b"\n\nhello", "txt:3: not a BIF"),
        (b"<html></html>", "root is 'html'"),
        (b"<BIF>\n<a></BIF>", "txt:2: not well-formed"),
        (b'<!DOCTYPE BIF [<!ENTITY a "b">]><BIF>&a;</BIF>', "entities"),
        (b"network a {}", "no variables"),
        (b"network a {}\n/* open", "txt:2: this comment is never closed"),
        (b'belief network "a" probability(a) { "', "never closed"),
    ],
)
def test_what_is_not_a_model_is_refused_with_the_cause(read, content, message):
    with pytest.raises(ModelError, match=message):
        read(content, "txt")


def test_what_is_not_a_file_is_refused(tmp_path):
    for source in (tmp_path / "absent.bif", tmp_path, "a\0b", 3):
        with pytest.raises(ModelError):
            load(source)


@pytest.mark.parametrize("extension", NAMED)
@pytest.mark.parametrize(
    ("spelling", "message"),
    [("0.35", "sum to 0.9"), ("-0.45", "negative"), ("NaN", "not a finite"), ("0.4x", "'0.4x'"), ("0.4_5", "finite")],
)
def test_a_bad_row_is_refused_by_line_variable_and_row(baseline, read, extension, spelling, message):
    text = baseline(extension)
    line = text.count("\n", 0, text.index("0.45")) + 1
    with pytest.raises(
        ModelError, match=rf"model.{extension}:{line}: variable 'sag', row \(weak, cruise\): .*{message}"
    ):
        read(text.replace("0.45", spelling), extension)


@pytest.mark.parametrize("extension", ["bif", "net", "dne", "dsc"])
def test_a_short_row_is_named(baseline, read, extension):
    with pytest.raises(ModelError, match=r"'sag', row \(weak, cruise\)"):
        read(baseline(extension).replace("0.45", ""), extension)


@pytest.mark.parametrize("extension", FORMATS)
def test_decimal_commas_are_named_as_the_cause(baseline, read, extension):
    with pytest.raises(ModelError, match="not a comma"):
        read(re.sub(r'(?<!")0\.', "0,", baseline(extension)), extension)


@pytest.mark.parametrize("extension", NAMED)
def test_rounded_rows_are_normalised_with_one_note(baseline, read, extension):
    network = read(baseline(extension).replace("0.45", "0.44").replace("0.15", "0.151"), extension)
    np.testing.assert_allclose(network.tables[2].values[1, 1], np.array([0.25, 0.44, 0.3]) / 0.99)
    (note,) = network.notes
    assert "normalised 2 rows" in note and "'sag', row (weak, cruise), which summed to 0.99" in note


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("extension", FORMATS)
def test_damaged_files_give_a_network_or_a_model_error(baseline, read, extension):
    pieces, chance = re.findall(r"\w+|\W", baseline(extension)), random.Random(0)
    spare = [*pieces, *'"{}();|/*%#<>\\', "1e999", "-1", "9" * 30, "²", "default", "table"]
    for _ in range(300):
        damaged = pieces[: chance.choice([None, None, None, chance.randrange(1, len(pieces))])]
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(damaged) + 1)
            damaged[at : at + chance.randrange(3)] = chance.choices(spare, k=chance.randrange(3))
        try:
            network = read("".join(damaged), extension)
        except ModelError as error:
            assert "\n" not in str(error)
        else:
            assert not network.conditional or all(np.allclose(t.values.sum(axis=-1), 1) for t in network.tables)


def binary(count):
    return "".join(f"variable v{i} {{ type discrete [2] {{ a, b }}; }}\n" for i in range(count))


def wide(count):
    parents = ", ".join(f"v{i}" for i in range(1, count))
    return binary(count) + f"probability (v0 | {parents}) {{ default 0.5, 0.5; }}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (wide(30), "1,073,741,824 table cells; the limit"),
        (wide(100), "too many table cells"),
        ("MARKOV 3 1000 1000 1000 1 3 0 1 2 1000000000 1", "table cells; the limit"),
        ("MARKOV 1000000000 2 2", "more variables than the limit"),
        ("MARKOV 1 1000000000 0", "states; the limit"),
        ('belief network "n" node a { type: discrete[1000000000]; }', "states; the limit"),
        ("bnet n { node a { numstates = 1000000000; }; };", "states; the limit"),
        ("bnet n { " + "visual v {" * 10_000, "nested deeper than the limit"),
        ("<smile>" + "<a>" * 10_000, "nested deeper than the limit"),
    ],
    ids=range(9),
)
def test_limits_are_refused_before_allocating(read, text, message):
    with pytest.raises(ModelError, match=message):
        read(text, "txt")


def test_the_size_limit_applies_after_unpacking(read, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 2**20)
    with pytest.raises(ModelError, match="limit of 1 MB"):
        read(gzip.compress(b" " * 2**22), "bif.gz")


def test_a_long_chain_declared_backwards_loads_and_a_long_cycle_is_shown(read):
    text = binary(10_000) + "".join(f"probability (v{i} | v{i + 1}) {{ default 1, 0; }}\n" for i in range(9_999))
    assert len(read(text + "probability (v9999) { table 1, 0; }", "bif").tables) == 10_000
    with pytest.raises(ModelError, match=r"cycle: v0 -> v9999 -> v9998 .* \.\.\. -> v1 -> v0$"):
        read(text + "probability (v9999 | v0) { default 1, 0; }", "bif")


def test_only_the_reader_in_use_is_imported(baseline, save):
    script = "import sys; from cgcompile.readers import load; load(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", script, save(baseline("bif"), "a.bif")]
    modules = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert "cgcompile.readers.bif" in modules
    assert not modules & {"defusedxml", "cgcompile.readers.net", "pgmpy", "pyagrum"}

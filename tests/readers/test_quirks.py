"""What other tools write that the formats do not foresee, and the formats that are refused by name."""

import gzip
import math

import numpy as np
import pytest

from cgcompile.model.errors import ModelError
from cgcompile.reference.eliminator import infer

FORMATS = ["bif", "xmlbif", "net", "xdsl", "dne", "dsc", "uai"]


@pytest.mark.parametrize(
    ("name", "seal"), [("open_network.bif", [0.64, 0.36]), ("tiny_negative.xdsl", [0.64, 0.36, 0])]
)
def test_a_drip_points_to_a_worn_seal(sample, read, name, seal):
    answer = infer(read(sample(name), name), {"drip": "yes"})
    np.testing.assert_allclose([10**answer.log10_pe, *answer.posteriors["seal"]], [0.125, *seal])


def test_a_network_block_may_mix_properties_and_variables(sample, read):
    plain = sample("open_network.bif")
    mixed = plain.replace(b"variable drip", b'property "variable x {"; variable drip')
    assert read(mixed, "bif").digest == read(plain, "bif").digest


def test_noisy_max_without_strengths(sample, read):
    np.testing.assert_allclose(infer(read(sample("no_strengths.xdsl"), "xdsl"), {}).posteriors["y"], [0.1882, 0.8118])


def with_entry(baseline, extension, entry):
    """The baseline, in which the row 0.05, 0.25, 0.7 has become 0.3, `entry`, 0.7."""
    text = baseline(extension)
    for gap in (", ", " "):
        text = text.replace(f"0.05{gap}0.25{gap}0.7", f"0.3{gap}{entry}{gap}0.7")
    return text


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize("entry", ["-1e-16", "-5.96e-08"])
def test_an_entry_that_rounded_below_zero_is_zero(baseline, read, extension, entry):
    network = read(with_entry(baseline, extension, entry), extension)
    assert network.digest == read(with_entry(baseline, extension, "0e-400"), extension).digest
    assert f"'{entry}' is taken as a rounded 0" in network.notes[0]


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize(
    ("entry", "problem"),
    [("-1e-6", "is negative"), ("1e-400", "too small for double"), ("0." + "0" * 330 + "1", "too small for double")],
    ids=["negative", "exponent", "zeros"],
)
def test_entries_that_are_not_zero(baseline, read, extension, entry, problem):
    with pytest.raises(ModelError, match=problem):
        read(with_entry(baseline, extension, entry), extension)


def test_a_negative_factor_entry_is_judged_beside_the_others(read):
    with pytest.raises(ModelError, match="is negative"):
        read("MARKOV 1 2 1 1 0 2 1e-16 -1e-16", "uai")


def test_open_ended_intervals_of_pyagrum(sample, read):
    text = sample("empirical.bifxml").decode()
    assert read(text, "xml").variables[0].bounds == (-math.inf, 1.5, 3, math.inf)
    assert read(text.replace(">V<", ">V+<"), "xml").variables[0].bounds == (0, 1.5, 3, 7)  # the + ends the name


def test_bare_intervals_of_pyagrum_in_net(read):
    with pytest.raises(ModelError, match="from pyAgrum, save intervals as XMLBIF"):
        read("net {} node v { states = ((0;1[ [1;2) ); } potential (v) { data = (0.5 0.5); }", "net")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("header_only.neta", "Netica binary .* save it as .dne"),
        ("pump.dsl", "GeNIe DSL .* save it as .xdsl"),
        ("pump.pgmx", "ProbModelXML .* convert it to BIF"),
        ("pump.xbn", "XBN .* convert it to BIF"),
    ],
)
def test_other_formats_are_named_whatever_the_extension(sample, read, name, words):
    for content, extension in ((sample(name), name), (gzip.compress(sample(name)), "net.gz")):
        with pytest.raises(ModelError, match=words):
            read(content, extension)

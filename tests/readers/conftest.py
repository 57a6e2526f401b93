"""Fixtures for the readers' tests. `data/baseline.*` is one network in every format."""

from pathlib import Path

import pytest

from cgcompile.readers import load


@pytest.fixture(scope="session")
def sample():
    """`sample("pump.dsl")` is the bytes of that file in `data/`."""
    return lambda name: (Path(__file__).parent / "data" / name).read_bytes()


@pytest.fixture(scope="session")
def baseline():
    """`baseline("bif")` is the text of the baseline network in that format."""
    return lambda extension: (Path(__file__).parent / "data" / f"baseline.{extension}").read_text()


@pytest.fixture
def save(tmp_path):
    def write(content, name):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(save):
    """`read(content, "net")` loads text or bytes as the file `model.net`."""
    return lambda content, extension: load(save(content, f"model.{extension}"))

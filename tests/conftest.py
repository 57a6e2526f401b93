"""Fixtures for every test: a private build cache, the corpus, and tools that may be missing."""

import gc
import os
import shutil
from pathlib import Path

import pytest


def _missing(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def pytest_collection_modifyitems(items):
    """The MISRA tests share two minutes of set-up. Run first, they stay on one worker and leave no other idle."""
    items.sort(key=lambda item: item.path.name != "test_misra.py")


def pytest_collection_finish():
    """Planning makes millions of short-lived objects. Collecting them less often takes a tenth off the tests' time."""
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture(scope="session", autouse=True)
def private_build_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CGCOMPILE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def corpus():
    """The folder of public models with known answers."""
    if not os.environ.get("CGCOMPILE_CORPUS"):
        _missing("CGCOMPILE_CORPUS does not name the folder of public models")
    return Path(os.environ["CGCOMPILE_CORPUS"])


@pytest.fixture(scope="session")
def need():
    """`need("clang", ...)` skips the test if a program is not installed, and fails it in CI."""

    def check(*programs):
        for program in programs:
            if not shutil.which(program):
                _missing(f"{program} is not installed")

    return check

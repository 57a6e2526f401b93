"""Nothing that happens to the build cache changes an answer."""

import os
import shutil
import subprocess
import sys
import tempfile

import pytest

import cgcompile
from cgcompile.host import library, toolchain
from tests import networks


def model(**options):
    return cgcompile.compile(networks.chest_clinic(), effort="low", optimize="size", **options)


def assert_right(model):
    joint = networks.joint(networks.chest_clinic(), {"xray": "yes"})
    assert 10 ** model.infer({"xray": "yes"}).log10_pe == pytest.approx(joint.sum())


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("filled")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CGCOMPILE_CACHE", str(folder))
        sound = model()
        sound.build()
    return folder, sound


@pytest.fixture
def cache(filled, tmp_path, monkeypatch):
    monkeypatch.setenv("CGCOMPILE_CACHE", str(tmp_path / "cache"))
    return shutil.copytree(filled[0], tmp_path / "cache")


def edit(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


DAMAGE = {
    "cut short": edit(lambda data: data[: len(data) // 3]),
    "empty": edit(lambda data: b""),
    "no keys": edit(lambda data: b"{}"),
    "a list": edit(lambda data: b"[1]"),
    "altered": edit(lambda data: data.replace(b"infer", b"inter")),
    "a folder": lambda path: (path.unlink(), (path / "inner").mkdir(parents=True)),
    "a pipe": lambda path: (path.unlink(), os.mkfifo(path)),
    "a broken link": lambda path: (path.unlink(), path.symlink_to("nowhere")),
}


@pytest.mark.parametrize("suffix", [".json", ".so"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_built_again_and_then_kept(filled, cache, monkeypatch, suffix, damage):
    running = model()
    running.build()
    (entry,) = cache.glob("*" + suffix)
    DAMAGE[damage](entry)
    assert_right(running)
    assert model().files == filled[1].files
    assert_right(model())

    monkeypatch.delattr(toolchain, "run")
    monkeypatch.delattr(cgcompile.api, "compile_to_machine")
    assert_right(model())
    assert sorted(path.suffix for path in cache.iterdir()) == [".json", ".so"]


@pytest.mark.parametrize("place", ["file", "file/below", "x" * 300])
def test_run_needs_no_cache_folder(tmp_path, place):
    (tmp_path / "file").touch()
    (tmp_path / "scratch").mkdir()
    (tmp_path / "m.uai").write_text("MARKOV 1 2 1 1 0 2 40 60")
    done = subprocess.run(
        [sys.executable, "-m", "cgcompile", "run", tmp_path / "m.uai", "--queries", "pe"],
        env=os.environ | {"CGCOMPILE_CACHE": str(tmp_path / place), "TMPDIR": str(tmp_path / "scratch")},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "log10 P(e) = 2\n", "")
    assert os.listdir(tmp_path / "scratch") == []


@pytest.mark.parametrize("forbidden", ["cache", "scratch", ""])
def test_one_folder_where_code_may_run_is_enough(cache, tmp_path, monkeypatch, forbidden):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    dlopen = library.ffi().dlopen

    def as_on_a_noexec_mount(path):
        if path.startswith(str(tmp_path / forbidden)):
            raise OSError("failed to map segment from shared object")
        return dlopen(path)

    monkeypatch.setattr(library.ffi(), "dlopen", as_on_a_noexec_mount)
    if forbidden:
        assert_right(model())
    else:
        with pytest.raises(cgcompile.Error, match=r"TMPDIR must name.*failed to map"):
            model().build()

"""Ctrl-C ends a command at once, and leaves no files."""

import contextlib
import os
import signal
import subprocess
import sys
import time

import pytest

# Stands in for a long schedule: a compiler that puts an endless loop at the start of each query.
ENDLESS_QUERIES = r"""
stall='{ fclose(fopen("'$STARTED'", "w")); for (volatile int on = 1; on;) {}'
sed -i -E -e '1i #include <stdio.h>' -e "/^m_status_t m_(pe|infer|mpe|map)\(/,/^\{/ s|^\{|$stall|" m.c
sed -i -E "/^EXPORT void cgc_host_batch\(/,/^\{/ s|^\{|$stall|" cgc_h*.c
exec gcc "$@"
"""
ENDLESS_BUILD = 'touch "$TMPDIR/half.s" "$STARTED"; exec sleep 100'


@contextlib.contextmanager
def stalled(folder, compiler, words, handler=signal.SIG_DFL):
    """The command's process, once it has reached the place where `compiler` stalls it."""
    (folder / "scratch").mkdir()
    (folder / "cc.sh").write_text(compiler)
    (folder / "m.uai").write_text("MARKOV 2 2 2 1 2 0 1 4 1 2 3 4")
    (folder / "log.csv").write_text("0,1\n0,1\n1,1\n")
    places = {"CGCOMPILE_CACHE": "cache", "TMPDIR": "scratch", "STARTED": "started"}
    with subprocess.Popen(
        [sys.executable, "-m", "cgcompile", *words.split()],
        cwd=folder,
        env=os.environ | {key: str(folder / name) for key, name in places.items()} | {"CC": f"sh {folder}/cc.sh"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, handler),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            deadline = time.monotonic() + 120
            while not (folder / "started").exists():
                assert process.poll() is None, process.stderr.read()
                assert time.monotonic() < deadline
                time.sleep(0.02)
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("compiler", "words"),
    [
        (ENDLESS_QUERIES, "run m.uai -e 0=1"),
        (ENDLESS_QUERIES, "run m.uai --queries map"),
        (ENDLESS_QUERIES, "run m.uai --uai PR"),
        (ENDLESS_QUERIES, "run m.uai --cases log.csv"),
        (ENDLESS_QUERIES, "run m.uai --cases log.csv --threads 2"),
        (ENDLESS_QUERIES, "verify m.uai"),
        (ENDLESS_BUILD, "run m.uai"),
        (ENDLESS_BUILD, "verify m.uai"),
    ],
    ids=lambda text: {ENDLESS_QUERIES: "in a query", ENDLESS_BUILD: "in the build"}.get(text),
)
def test_ctrl_c_ends_it_and_leaves_no_files(tmp_path, need, compiler, words):
    need("gcc")
    with stalled(tmp_path, compiler, words) as process:
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=20)
    assert process.returncode in (130, -signal.SIGINT)  # a shell reports both as 130
    assert (out.startswith("0,1,status,"), err) == ("--cases" in words, "")
    assert os.listdir(tmp_path / "scratch") == []
    assert all(path.is_file() for path in (tmp_path / "cache").iterdir())


def test_a_background_job_goes_on_ignoring_it(tmp_path, need):
    need("gcc")
    with stalled(tmp_path, ENDLESS_QUERIES, "run m.uai", signal.SIG_IGN) as process:
        process.send_signal(signal.SIGINT)
        process.terminate()
        assert process.wait(20) == -signal.SIGTERM

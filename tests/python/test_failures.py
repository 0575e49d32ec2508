"""An interrupt, a closed pipe, a full disk and a lack of memory are errors that damage nothing."""

import os
import pty
import resource
import signal
import subprocess

import pytest

FILL = "kernel fill { size N; grid i < cdiv(N, 8); out y: f32[N] block[8] at(i); y = 1; }"
ENDLESS = """kernel spin { tune T in (1, 2); param go: bool = true; out y: f32[1];
                           print("started"); var n = 0; while go { n += T; } y = f32(n); }"""


@pytest.fixture
def start(pkc_path, tmp_path):
    """Starts pkc on a source, and afterwards checks that no file was changed or left behind."""
    (tmp_path / "tmp").mkdir()
    (tmp_path / "old").write_text("whole")
    (tmp_path / "k.pk").touch()

    def launch(source, command, *words, limit=None, environment=(), **streams):
        (tmp_path / "k.pk").write_text(source)
        return subprocess.Popen(
            [pkc_path, command, "k.pk", *words],
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": str(tmp_path / "tmp"), **dict(environment)},
            preexec_fn=limit and (lambda: resource.setrlimit(limit[0], (limit[1], limit[1]))),
            text=True,
            **{"stderr": subprocess.PIPE, **streams},
        )

    yield launch
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["k.pk", "old", "tmp"]
    assert (tmp_path / "old").read_text() == "whole"


def fails_with(process, words):
    assert words in process.communicate(timeout=100)[1]
    assert process.returncode == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interrupted_tuning(start, number):
    process = start(ENDLESS, "tune", "-o", "old")
    first_line = process.stderr.readline()
    process.send_signal(number)
    assert first_line == "started\n"
    assert "interrupted" in process.communicate(timeout=100)[1]
    assert process.returncode == -number


def test_tuning_into_a_missing_folder_fails_before_the_search(start):
    fails_with(start(ENDLESS, "tune", "-o", "no/folder"), "error[io]: cannot write `no/folder`")


def test_closed_pipe(start):
    reading, writing = os.pipe()
    os.close(reading)
    process = start(FILL, "cost", "--at", "N=8", stdout=writing)
    os.close(writing)
    fails_with(process, "error[io]: cannot write to standard output")


def test_full_disk(start):
    process = start(FILL, "run", "-DN=1000000", "y=old", limit=(resource.RLIMIT_FSIZE, 2**20))
    fails_with(process, "error[io]: cannot write `old`")


def test_second_file_cannot_be_written(start):
    words = ["-DN=8", "--target=interp", "y=old", "--trace", "no/folder"]
    fails_with(start(FILL, "run", *words), "error[io]: cannot write `no/folder`")


@pytest.mark.parametrize("size", [2**50, 2**62])
def test_arrays_larger_than_memory(start, size):
    fails_with(start(FILL, "run", f"-DN={size}", "y=old"), "error[limit]")


def test_memory_runs_out_at_any_stage(start, pkc_path):
    if b"libasan.so" in pkc_path.read_bytes():
        pytest.skip("AddressSanitizer cannot start under a limit on address space")
    reached_main = False  # below some limit, the system cannot even load the program
    for megabytes in range(32, 1024, 12):
        process = start(FILL, "run", "-DN=8", limit=(resource.RLIMIT_AS, megabytes << 20))
        said = process.communicate(timeout=100)[1]
        reached_main |= "pkc: error[" in said
        if process.returncode == 0:
            assert reached_main
            return
        if reached_main:
            assert (process.returncode, "error[limit]" in said) == (1, True), said
    pytest.fail("a small kernel needed over 1 GiB")


def test_missing_cc(start):
    fails_with(start(FILL, "build", "-o", "k.so", environment={"PATH": "/nowhere"}), "`cc`")


def on_terminal(start, *words, **environment):
    ours, theirs = pty.openpty()
    environment = {"TERM": "xterm", "NO_COLOR": "", **environment}
    start(*words, environment=environment, stderr=theirs, stdout=subprocess.DEVNULL).wait(100)
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    return shown


def test_colour_and_progress_on_a_terminal(start):
    assert "\x1b[" in on_terminal(start, "kernel {", "check")
    assert "\x1b[" not in on_terminal(start, "kernel {", "check", NO_COLOR="1")
    assert "0% fill" in on_terminal(start, FILL, "tune", "--at", "N=8", "-o", "/dev/null")

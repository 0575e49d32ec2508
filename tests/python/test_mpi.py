"""Meshes on MPI ranks of this machine, over shared memory and over loopback TCP."""

import os
import subprocess

import numpy as np
import pytest
from harness.checks import equal

TRANSPORTS = {"shared-memory": "self,vader", "tcp": "self,tcp"}
SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    # Each rank must end by itself, not because mpirun has stopped it.
    "OMPI_MCA_orte_abort_on_non_zero_status": "0",
    "ASAN_OPTIONS": "exitcode=99:detect_leaks=0",
}


@pytest.fixture
def mpirun(mesh_flags, tmp_path):
    """Runs a command on each rank, and gives their exit statuses and all their messages."""
    mesh_flags("mpi")

    def run(commands, transport="shared-memory"):
        words = ["mpirun"]
        for rank, command in enumerate(commands):
            record = f'"$@"; echo $? > status{rank}'
            words += [":"] * (rank > 0) + ["-np", "1", "sh", "-c", record, "sh", *command]
        done = subprocess.run(
            words,
            cwd=tmp_path,
            env={**os.environ, **SETTINGS, "OMPI_MCA_btl": TRANSPORTS[transport]},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            check=True,
        )
        statuses = [int((tmp_path / f"status{rank}").read_text()) for rank in range(len(commands))]
        return statuses, done.stdout + done.stderr

    return run


@pytest.fixture
def on_ranks(pkc_path, root, tmp_path):
    """The command by which one rank runs a source, from the input `x` to y.npy."""

    def command(source, x, *words, name="x.npy"):
        np.save(tmp_path / name, x)
        source = source if source.startswith("std:") else root / "tests" / source
        return [pkc_path, "run", source, "--mpi", f"x={name}", "y=y.npy", *words]

    return command


def data(*shape):
    return np.random.default_rng(0).integers(-999, 999, shape).astype(np.float32) / 7


@pytest.mark.parametrize(
    ("source", "x", "words", "transport"),
    [
        ("std:collective", data(4, 300, 700), ["-k", "all_reduce"], "tcp"),
        ("conformance/mesh/all_reduce.pk", data(3, 5, 9), ["-D", "P=3"], "shared-memory"),
        ("conformance/mesh/program.pk", np.int32(data(3, 8, 128)), ["-k", "two_hops"], "tcp"),
        ("cases/meshes/devices_with_cores.pk", data(3, 6, 16), [], "shared-memory"),
    ],
    ids=["large", "barrier", "program", "cores"],
)
def test_ranks_give_what_threads_do(mpirun, on_ranks, pkc, tmp_path, transport, source, x, words):
    command = on_ranks(source, x, *words)
    pkc(*[word for word in command[1:] if word != "--mpi"])
    on_threads = np.load(tmp_path / "y.npy")
    (tmp_path / "y.npy").unlink()
    statuses, messages = mpirun([command] * len(x), transport)
    assert statuses == [0] * len(x), messages
    equal(np.load(tmp_path / "y.npy"), on_threads)


def expect_failure(mpirun, tmp_path, commands, message, transport="shared-memory"):
    statuses, messages = mpirun(commands, transport)
    assert statuses == [1] * len(commands) and message in messages, messages
    assert messages.count("error[") == len(commands), messages
    assert not list(tmp_path.glob("*y.npy*"))


FAILURES = "cases/meshes/failures_release_the_others.pk"


@pytest.mark.parametrize(
    ("source", "x", "words", "message", "transport"),
    [
        (FAILURES, data(4, 8), ["-k", "between_kernels", "bad=2"], "error[assert]", "tcp"),
        ("conformance/mesh/deadlock.pk", data(3, 8, 128), ["-k", "open_ring"], "4096 bytes", "tcp"),
        (
            "conformance/mesh/semaphore_left_over.pk",
            data(3, 8, 128),
            ["-k", "one_signal_too_many"],
            "error[semaphore]",
            "shared-memory",
        ),
    ],
    ids=["assert", "deadlock", "left-over"],
)
def test_a_fault_ends_every_rank(mpirun, on_ranks, tmp_path, source, x, words, message, transport):
    expect_failure(mpirun, tmp_path, [on_ranks(source, x, *words)] * len(x), message, transport)


def test_ranks_must_match_the_mesh(mpirun, on_ranks, tmp_path):
    command = on_ranks("std:collective", data(4, 2, 2), "-k", "permute")
    expect_failure(mpirun, tmp_path, [command] * 2, "mpirun -np 4")


def test_ranks_must_have_equal_sizes(mpirun, on_ranks, tmp_path):
    commands = [
        on_ranks("std:collective", data(2, rows, 2), "-k", "permute", "-DP=2", name=f"{rows}.npy")
        for rows in (3, 4)
    ]
    expect_failure(mpirun, tmp_path, commands, "same entry and sizes")


def test_a_rank_that_cannot_read_ends_the_others(mpirun, on_ranks, tmp_path):
    command = on_ranks("std:collective", data(2, 2, 2), "-k", "permute", "-DP=2")
    unreadable = ["x=missing.npy" if word == "x=x.npy" else word for word in command]
    expect_failure(mpirun, tmp_path, [command, unreadable], "missing.npy")


def test_devices_serve_again_after_each_failure(mpirun, mesh_flags, pkc, root, tmp_path):
    pkc("build", root / "tests" / FAILURES, "-o", "failures.a")
    source = root / "tests" / "built" / "mpi" / "reuse.c"
    command = ["mpicc", source, "-I.", "failures.a", *mesh_flags("mpi"), "-fopenmp", "-lm"]
    subprocess.run([*command, "-o", "app"], cwd=tmp_path, check=True)
    statuses, messages = mpirun([["./app"]] * 4)
    assert statuses == [0] * 4, messages


def test_the_example(mpirun, mesh_flags, pkc, root, tmp_path):
    pkc("build", "std:collective", "-k", "all_reduce", "-D", "P=2", "-o", "collective.a")
    source = root / "examples" / "mpi" / "all_reduce.c"
    command = ["mpicc", source, "-I.", "collective.a", *mesh_flags("mpi"), "-fopenmp", "-lm"]
    subprocess.run([*command, "-o", "app"], cwd=tmp_path, check=True)
    statuses, messages = mpirun([["./app"]] * 2)
    assert statuses == [0, 0] and messages.count("status 0, sum 3\n") == 2, messages
    assert mpirun([["./app"]] * 3)[0] == [1, 1, 1]
    assert source.read_text() in (root / "docs" / "meshes.md").read_text()

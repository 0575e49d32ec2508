"""Builds and runs the benchmarks that are C programs, and prints their ratios as a table.

PKC names the compiler of a build tree; libpeak_mpi is taken from beside it.
"""

import os
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
PKC = Path(os.environ.get("PKC", HERE.parent / "build" / "pkc")).resolve()
MPI_LIBRARY = PKC.parent / "libpeak_mpi.so"
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


def run(folder: str, *words: str | Path) -> str:
    environment = {**os.environ, **MPI_SETTINGS}
    return subprocess.check_output(words, cwd=folder, env=environment, text=True)


def time_launch(folder: str) -> str:
    run(folder, PKC, "build", HERE / "kernels" / "launch.pk", "-k", "launch", "-o", "launch.o")
    flags = ["-O2", "-I.", "-fopenmp", "-lm", "-Wl,--wrap=GOMP_parallel"]
    run(folder, "cc", HERE / "launch.c", "launch.o", *flags, "-o", "launch")
    return run(folder, "./launch")


def time_all_reduce(folder: str) -> str:
    run(folder, PKC, "build", "std:collective", "-k", "all_reduce", "-DP=2", "-o", "collective.o")
    inputs = [HERE / "mpi_all_reduce.c", "collective.o", MPI_LIBRARY]
    flags = ["-O2", "-I.", f"-I{HERE.parent}/stdlib/runtime", f"-Wl,-rpath,{PKC.parent}"]
    run(folder, "mpicc", *map(str, inputs), *flags, "-fopenmp", "-lm", "-o", "all_reduce")
    return run(folder, "mpirun", "--use-hwthread-cpus", "-np", "2", "./all_reduce")


def row(name: str, peer: str, limit: float, printed: str) -> str:
    ours, theirs = (1e6 * float(seconds) for seconds in printed.split())
    return f"| {name} | {ours:.2f} | {peer} | {theirs:.2f} | {ours / theirs:.2f} | {limit:.2f} |"


def main() -> None:
    print("| Benchmark | Peak, µs | Peer | Peer, µs | Ratio | Goal |\n|---|--:|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        print(row("empty kernel on 2 threads", "a bare OpenMP region", 2, time_launch(folder)))
        if MPI_LIBRARY.exists():
            name = "ring all-reduce of 16 MiB on 2 ranks"
            print(row(name, "`MPI_Allreduce`", 1.5, time_all_reduce(folder)))


if __name__ == "__main__":
    main()

"""Fixtures for the Python tests. PKC names the compiler; it is build/pkc by default."""

import os
from pathlib import Path

import pytest
from harness.case import Case

ROOT = Path(__file__).resolve().parents[2]

os.environ.update(PKC_VERIFY_IR="1", JAX_PLATFORMS="cpu")
os.environ.setdefault("PKC", str(ROOT / "build" / "pkc"))


@pytest.fixture(scope="session")
def root():
    """The top of the source tree."""
    return ROOT


@pytest.fixture(scope="session")
def pkc_path():
    """The compiler. Its folder is the build tree."""
    return Path(os.environ["PKC"]).resolve()


@pytest.fixture
def case_of(pkc_path, tmp_path):
    """`case_of(source, target)` has all that a case's script has. The source is a path or text."""

    def make(source, target="host"):
        if not isinstance(source, Path):
            (tmp_path / "case.pk").write_text(source, encoding="utf-8")
            source = tmp_path / "case.pk"
        return Case(str(pkc_path), source, target, tmp_path)

    return make


@pytest.fixture
def pkc(case_of):
    """`pkc(*args, status=0)` runs the compiler in `tmp_path`, and gives the finished process."""
    return case_of(Path("none.pk")).pkc


@pytest.fixture(scope="session")
def mesh_flags(pkc_path):
    """`mesh_flags("mesh")` or `mesh_flags("mpi")` links a C program with that library."""

    def flags(name):
        library = pkc_path.parent / f"libpeak_{name}.so"
        if not library.exists():
            pytest.skip(f"{library.name} was not built")
        # A program must carry the sanitizers that the library was built with.
        sanitize = ["-fsanitize=address,undefined"] * (b"__asan_" in library.read_bytes())
        return [f"-I{ROOT}/stdlib/runtime", library, f"-Wl,-rpath,{library.parent}", *sanitize]

    return flags

"""Built kernels, called from the C programs of tests/built."""

import platform
import shutil
import subprocess
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[1] / "built"
SOURCE = FOLDER / "kernels.pk"


@pytest.fixture(scope="module")
def archive(pkc_path, tmp_path_factory):
    path = tmp_path_factory.mktemp("built") / "kernels.a"
    subprocess.run([pkc_path, "build", SOURCE, "-o", path], check=True)
    return path


@pytest.mark.parametrize("program", sorted(FOLDER.glob("*.c")), ids=lambda path: path.stem)
def test_program(program, archive, mesh_flags, tmp_path):
    flags = ["-O1", "-Wall", "-Wextra", "-Werror", f"-I{archive.parent}", "-fopenmp", "-lm"]
    if '"peak.h"' in program.read_text():
        flags += mesh_flags("mesh")
    subprocess.run(["cc", program, archive, *flags, "-o", tmp_path / "app"], check=True)
    subprocess.run([tmp_path / "app"], check=True, timeout=120)


def test_several_products_link_into_one_program(case_of):
    case = case_of(SOURCE)
    products = [
        case.build(name, entry="scale", flags=["--prefix", f"{name[0]}_"])
        for name in ("a.a", "b.o", "c.so")
    ]
    main = """#include "a.h"
    #include "b.h"
    #include "c.h"
    int main(void) {
      float x = 1, y, z, w;
      return a_scale(0, 1, 1, 2, &x, &y) || b_scale(0, 1, 1, 3, &y, &z) ||
             c_scale(0, 1, 1, 5, &z, &w) || w != 30;
    }"""
    subprocess.run([case.cc("app", main, *products, "-fopenmp")], check=True)


def test_a_library_can_be_closed_after_it_has_used_threads(case_of):
    case = case_of(SOURCE)
    main = """#include <dlfcn.h>
    #include <unistd.h>
    int main(int argc, char **argv) {
      static float x[300000], y[300000];
      static struct { int threads; void *others[11]; } ctx = {2};
      void *library = dlopen(argv[1], RTLD_NOW);
      int (*scale)(void *, long, long, float, float *, float *) = dlsym(library, "scale");
      return scale(&ctx, 300, 1000, 2, x, y) || dlclose(library) || usleep(20000);
    }"""
    subprocess.run([case.cc("app", main), case.build("k.so", entry="scale")], check=True)


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-x86_64"
)
@pytest.mark.parametrize(("cpu", "status"), [("qemu64", 3), ("Nehalem", 3), ("Haswell", 0)])
def test_an_older_cpu_is_an_error(case_of, cpu, status):
    case = case_of(SOURCE)
    code = case.build("k.o", entry="scale_twice", flags=["--cpu", "x86-64-v3"])
    main = """#include "k.h"
    int main(void) {
      float x = 1, y = 0;
      pk_fault fault;
      pk_context ctx = {.threads = 1};
      PK_FAULT(ctx) = &fault;
      if (scale_twice_workspace_bytes(&ctx, 1000, 1000) < 4000000) return 100;
      return scale_twice(&ctx, 1, 1, 2, &x, &y);
    }"""
    app = case.cc("app", main, code, "-fopenmp")
    done = subprocess.run(["qemu-x86_64", "-cpu", cpu, app], capture_output=True, check=False)
    assert done.returncode == status, done.stderr

"""Peak works outside its checkout: installed and moved, as a .deb or wheel, and fetched."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest

KERNEL = """import factors;
kernel scale {
  size N;
  const B = 8;
  grid i < cdiv(N, B);
  in  x: f32[N] block[B] at(i);
  out y: f32[N] block[B] at(i);
  budget steps = 100;
  y = factors.BY * x;
}
"""

APP = """#include "scale.h"
#include <stdio.h>
int main(void) {
  float x[3] = {1, 2, 3}, y[3];
  if (scale(NULL, 3, x, y) != PK_OK) return 1;
  printf("%g", y[2]);
}
"""

PROJECT = """cmake_minimum_required(VERSION 3.21)
project(App C)
{find}
peak_add_library(kernels {arguments})
add_executable(app app.c)
target_link_libraries(app PRIVATE kernels)
"""


def sh(*words, cwd=None, ok=True, **environment):
    done = subprocess.run(
        [str(word) for word in words],
        cwd=cwd,
        env=os.environ | environment,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert (done.returncode == 0) == ok, done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def prefix(pkc_path, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    sh("cmake", "--install", pkc_path.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def app(tmp_path):
    folder = tmp_path / "my app"
    folder.mkdir()
    (folder / "scale.pk").write_text(KERNEL)
    (folder / "factors.pk").write_text("const BY = 2;\n")
    (folder / "app.c").write_text(APP)
    return folder


def configure(app, arguments, *options, find="find_package(Peak 0.1 REQUIRED)"):
    (app / "CMakeLists.txt").write_text(PROJECT.format(find=find, arguments=arguments))
    sh("cmake", "-S", app, "-B", app / "build", *options)


def build(app, ok=True):
    return sh("cmake", "--build", app / "build", "--parallel", os.cpu_count(), ok=ok)


def report(path):
    return json.loads(path.read_text())["entries"][0]


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_edits_rebuild_the_code_and_the_report(prefix, app, generator):
    arguments = "SOURCES scale.pk DEFINES B=16 AT N=160 COST_REPORT cost.json"
    configure(app, arguments, "-G", generator, f"-DCMAKE_PREFIX_PATH={prefix}")
    build(app)
    assert sh(app / "build/app") == "6"
    assert report(app / "build/cost.json")["steps"] == 10
    assert "Building Peak" not in build(app)

    (app / "factors.pk").write_text("const BY = 5;\n")
    build(app)
    assert sh(app / "build/app") == "15"

    (app / "scale.pk").write_text(KERNEL.replace("* x;", "* x + 1;"))
    build(app)
    assert report(app / "build/cost.json")["flops"] == 320

    (app / "scale.pk").write_text(KERNEL.replace("steps = 100", "steps = 9"))
    assert "error[budget]" in build(app, ok=False)


def test_several_sources_take_the_names_that_they_have(prefix, app):
    (app / "fill.pk").write_text("kernel fill { const V = 1; out y: f32[4]; y = V; }")
    arguments = "SHARED SOURCES scale.pk fill.pk DEFINES B=4 V=7 AT N=8 COST_REPORT r/cost.json"
    configure(app, arguments, f"-DCMAKE_PREFIX_PATH={prefix}")
    build(app)
    assert sh(app / "build/app") == "6"
    assert report(app / "build/r/cost.scale.json")["steps"] == 2
    assert report(app / "build/r/cost.fill.json")["consts"] == {"V": 7}


def test_a_standard_module_is_a_source(prefix, app):
    (app / "app.c").write_text(
        """#include "nn.h"
        #include <stdio.h>
        int main(void) { float x[4] = {0}, y[4]; nn_softmax(NULL, 1, x, y); printf("%g", y[3]); }"""
    )
    arguments = "SOURCES std:nn ENTRIES softmax DEFINES N=4 PREFIX nn_"
    configure(app, arguments, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    build(app)
    assert sh(app / "build/app") == "0.25"


def test_pkg_config_links_a_kernel_and_the_mesh_library(prefix, app):
    (folder,) = prefix.glob("**/pkgconfig")

    def ask(*question):
        return shlex.split(sh("pkgconf", *question, PKG_CONFIG_PATH=str(folder)))

    sh(*ask("--variable=pkc", "peak"), "build", "scale.pk", "-o", "scale.a", cwd=app)
    sh("cc", "app.c", "scale.a", *ask("--cflags", "--libs", "peak"), "-o", "app", cwd=app)
    assert sh(app / "app") == "6"
    (app / "mesh.c").write_text(
        "#include <peak.h>\nint main(void) { pk_device *d[2]; return pk_mesh_threads(2, d); }"
    )
    sh("cc", "mesh.c", *ask("--cflags", "--libs", "peak-mesh"), "-o", "mesh", cwd=app)
    sh(app / "mesh", LD_LIBRARY_PATH=str(folder.parent))


def test_the_man_page_has_every_command_and_option(prefix, pkc):
    page = sh("groff", "-man", "-ww", "-Tascii", "-P-cbou", prefix / "share/man/man1/pkc.1")
    assert "warning:" not in page
    commands = re.findall(r"^  ([a-z]+) ", pkc("--help").stdout, re.MULTILINE)
    assert "build" in commands
    for command in commands:
        options = re.findall(r"^  (-\S+)", pkc(command, "--help").stdout, re.MULTILINE)
        assert [word for word in [command, *options] if word not in page] == []


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("bu", "build"), ("run k.pk --ra", "--random"), ("cost --target tpu-v6", "tpu-v6e")],
)
def test_bash_completion(prefix, typed, offered):
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _pkc "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    completion = prefix / "share/bash-completion/completions/pkc"
    words = [prefix / "bin/pkc", *typed.split()]
    assert sh("bash", "-c", script, "bash", completion, *words).split() == [offered]


def test_the_deb_names_its_dependencies_and_runs(pkc_path, app, tmp_path):
    sh("cpack", "--config", pkc_path.parent / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (deb,) = tmp_path.glob("peak_*.deb")
    depends = sh("dpkg-deb", "--field", deb, "Depends")
    assert all(name in depends for name in ("libisl", "libjansson", "libgomp1", "gcc")), depends
    sh("dpkg-deb", "--extract", deb, tmp_path / "root")
    said = sh(tmp_path / "root/usr/bin/pkc", "run", "scale.pk", "--random=1", "-DN=5", cwd=app)
    assert said.startswith("y: f32[5]")


@pytest.fixture
def commit(root):
    """For the tests that clone the repository and build all of Peak again, which takes minutes."""
    if not os.environ.get("PEAK_SLOW_TESTS"):
        pytest.skip("set PEAK_SLOW_TESTS=1 to build Peak from its git repository")
    return sh("git", "rev-parse", "HEAD", cwd=root).strip()


def test_fetch_content(root, commit, app):
    find = f"""include(FetchContent)
               FetchContent_Declare(Peak GIT_REPOSITORY "file://{root}" GIT_TAG {commit})
               FetchContent_MakeAvailable(Peak)"""
    configure(app, "SOURCES scale.pk", "-G", "Ninja", "-DPEAK_SHARED_LLVM=ON", find=find)
    build(app)
    assert sh(app / "build/app") == "6"


def test_a_wheel_made_from_git_brings_its_own_pkc(root, commit, app, tmp_path):
    sh(sys.executable, "-m", "venv", tmp_path / "env")
    python = tmp_path / "env/bin/python"
    alone = {"cwd": app, "PYTHONPATH": "", "PKC": ""}
    sh(python, "-m", "pip", "wheel", "--no-deps", f"git+file://{root}@{commit}", **alone)
    sh(python, "-m", "pip", "install", *app.glob("peak-*.whl"), **alone)
    script = """import numpy, peak
print(peak.compile("scale.pk").scale(numpy.float32([1, 2, 3])))"""
    assert sh(python, "-c", script, XDG_CACHE_HOME=str(tmp_path), **alone) == "[2. 4. 6.]\n"
    assert sh(tmp_path / "env/bin/pkc", "--version", **alone).startswith("pkc ")

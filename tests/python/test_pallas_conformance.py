"""Each conformance kernel that a TPU can take is exported. One that its case runs must also give
the interpreter's results in JAX's interpret mode, and lower for a TPU."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from exported.conformance import calls_of
from exported.modules import TARGET, assert_clean, check_export, describe
from harness.case import spell

CONFORMANCE = Path(__file__).resolve().parents[1] / "conformance"
SOURCES = sorted(p for p in CONFORMANCE.glob("*/*.pk") if p.parent.name not in ("errors", "pallas"))
# Of one entry's calls, so many are tried to find one that is legal.
TRIES = 4


def without_subnormals(value):
    """Exported code may flush them."""
    if not isinstance(value, np.ndarray) or value.dtype != np.float32:
        return value
    return np.where(np.abs(value) < 1e-37, np.copysign(np.float32(0), value), value)


def exports(case, path, words):
    """False only if a TPU cannot take the entry at all."""
    words = [*words, "--target", TARGET]
    done = case.pkc("build", *words, "-o", path, status=None)
    if done.returncode and "[layout]" not in done.stderr:
        assert case.pkc("check", *words, status=None).returncode, done.stderr
    return done.returncode == 0


def entries_of(case):
    """Those of a file with no errors."""
    done = case.pkc("signature", case.source, status=None)
    return [] if done.returncode else json.loads(done.stdout)["entries"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where the modules go. They are linted together at the end."""
    path = tmp_path_factory.mktemp("modules")
    yield path
    assert_clean(path.glob("*.py"))


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_case(source, case_of, pkc_path, tmp_path, folder):
    case = case_of(source)
    tries, done = Counter(), set()
    for n, call in enumerate(calls_of(str(pkc_path), source, tmp_path)):
        key = (call.source, call.entry)
        tries[key] += 1
        if tries[key] > TRIES:
            continue
        _, options = describe(case, call)
        words = [call.source, "-k", options["entry"], *call.flags]
        words += [f"-D{name}={spell(value)}" for name, value in options["D"].items()]
        path = folder / f"{source.parent.name}_{source.stem}_{n}.py"
        if exports(case, path, words):
            tries[key] = TRIES
            call.values = {name: without_subnormals(x) for name, x in call.values.items()}
            check_export(case, call, path)
            done.add(options["entry"])
    for entry in entries_of(case):
        if entry["name"] not in done:
            sizes = [f"-D{name}=128" for name, role in entry["declares"].items() if role == "size"]
            path = folder / f"{source.parent.name}_{source.stem}_{entry['name']}.py"
            exports(case, path, [source, "-k", entry["name"], *sizes])

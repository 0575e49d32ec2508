"""Every conformance kernel that a TPU can take is exported. Those that the cases run must give the
interpreter's results in JAX's interpret mode, and lower for a TPU."""

import json
from pathlib import Path

import numpy as np
import pytest
from exported.conformance import calls_of
from exported.modules import TARGET, assert_clean, check_export, describe

CONFORMANCE = Path(__file__).resolve().parents[1] / "conformance"
SOURCES = sorted(p for p in CONFORMANCE.glob("*/*.pk") if p.parent.name not in ("errors", "pallas"))
# Of one entry's calls, so many are tried to find one that is legal.
TRIES = 4


def without_subnormals(value):
    """Exported code may flush them."""
    if not isinstance(value, np.ndarray) or value.dtype != np.float32:
        return value
    return np.where(np.abs(value) < 1e-37, value * 0, value)


def is_legal(case, options):
    words = [options["file"], "-k", options["entry"], "--target", TARGET, *options["flags"]]
    words += [
        f"-D{name}={json.dumps(value).strip(chr(34))}" for name, value in options["D"].items()
    ]
    return case.pkc("check", *words, status=None).returncode == 0


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_case(source, case_of, pkc_path, tmp_path):
    case = case_of(source)
    tries = {}
    for n, call in enumerate(calls_of(str(pkc_path), source, tmp_path)):
        key = (call.source, call.entry)
        tries[key] = tries.get(key, 0) + 1
        if tries[key] <= TRIES and is_legal(case, describe(case, call)[1]):
            tries[key] = TRIES
            with np.errstate(invalid="ignore"):
                call.values = {name: without_subnormals(x) for name, x in call.values.items()}
            check_export(case, call, tmp_path / f"exported_{n}.py")
    assert_clean(tmp_path.glob("exported_*.py"))

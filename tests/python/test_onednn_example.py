"""The oneDNN example: tuning replaces the bound by the need, and both ways are right."""

import os
import re
import subprocess

import numpy as np
from harness.checks import close


def test_onednn_example(case_of, pkc_path, root, tmp_path):
    folder = root / "examples" / "onednn"
    printed = subprocess.check_output(
        [folder / "run", tmp_path, "96"], env={**os.environ, "PKC": str(pkc_path)}, text=True
    )
    before, after = map(int, re.findall(r"workspace \w+ tuning: (\d+) bytes", printed))
    assert before >= 64 << 20 and after < before / 2

    case = case_of(folder / "product.pk")
    a, b = case.normal(2, 96, 96)
    link = ["--link", tmp_path / "libonednn_matmul.so"]
    for flags in (link, [*link, "--tuning", "choices.json"]):
        close(case.run("c", a=a, b=b, flags=flags), a.astype(np.float64) @ b)

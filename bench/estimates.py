"""Holds the host's time model, with measured rates, against the time of each kernel."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import peak
from contest import ROOT, Case, Contest, Launch, normal, race

GOAL = 1.5


def measure_rates(file: Path) -> Path:
    command = [os.environ.get("PKC", "pkc"), "targets", "host", "--measure"]
    file.write_bytes(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return file


def _best_time(launch: Launch, rounds: int) -> float:
    return race(Contest(launch, {}), rounds)[0]


def _call_seconds(rounds: int) -> float:
    """What a call from Python takes, which is no part of an estimate."""
    add = peak.compile(ROOT / "bench/kernels/simple.pk").add
    return _best_time(Launch(add, normal(1), normal(1)), rounds)


def _row(name: str, seconds: float, estimate: float | None) -> str:
    if estimate is None:
        return f"| {name} | {1e3 * seconds:.3g} | unknown | |"
    ratio = estimate / seconds
    mark = "" if 1 / GOAL <= ratio <= GOAL else "**"
    return f"| {name} | {1e3 * seconds:.3g} | {1e3 * estimate:.3g} | {mark}{ratio:.2f}{mark} |"


def main(cases: Iterable[tuple[str, Case]], only: str, rounds: int) -> None:
    print("\n| kernel | measured, ms | estimate, ms | ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        rates = measure_rates(Path(folder, "host.json"))
        call = _call_seconds(rounds)
        for suite, case in cases:
            launch = case.prepare().ours if re.search(only, case.name) else None
            if isinstance(launch, Launch):
                seconds = _best_time(launch, rounds) - call
                print(_row(f"{suite}: {case.name}", seconds, launch.estimate(rates)), flush=True)

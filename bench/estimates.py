"""Holds the host's time model, with measured rates, against the time of each kernel."""

import os
import re
import subprocess
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path

import peak
from contest import ROOT, Case, Contest, Launch, normal, race

GOAL = 1.5
_TURNS = 3


def measure_rates(file: Path) -> Path:
    command = [os.environ.get("PKC", "pkc"), "targets", "host", "--measure"]
    file.write_bytes(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return file


def _best_times(launches: list[Launch], rounds: int) -> list[float]:
    """Less what a call from Python takes, which is no part of an estimate."""
    idle = Launch(peak.compile(ROOT / "bench/kernels/simple.pk").add, normal(1), normal(1))
    call, times = race(Contest(idle, {str(n): each for n, each in enumerate(launches)}), rounds)
    return [seconds - call for seconds in times.values()]


def _row(name: str, seconds: float, estimates: list[float | None]) -> str:
    estimate = min((each for each in estimates if each is not None), default=None)
    if estimate is None:
        return f"| {name} | {1e3 * seconds:.3g} | unknown | |"
    ratio = estimate / seconds
    mark = "" if 1 / GOAL <= ratio <= GOAL else "**"
    return f"| {name} | {1e3 * seconds:.3g} | {1e3 * estimate:.3g} | {mark}{ratio:.2f}{mark} |"


def main(cases: Iterable[tuple[str, Case]], only: str, rounds: int) -> None:
    sides = {
        f"{suite}: {case.name}": case.prepare().ours
        for suite, case in cases
        if re.search(only, case.name)
    }
    launches = {name: side for name, side in sides.items() if isinstance(side, Launch)}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        # A machine's speed drifts, so rates and times take turns, and the best of each counts.
        rates, times = [], []
        for turn in range(_TURNS):
            rates.append(measure_rates(Path(folder, f"{turn}.json")))
            times.append(_best_times(list(launches.values()), -(-rounds // _TURNS)))
        print("\n| kernel | measured, ms | estimate, ms | ratio |\n|---|--:|--:|--:|")
        for (name, launch), *seconds in zip(launches.items(), *times, strict=True):
            print(_row(name, min(seconds), [launch.estimate(file) for file in rates]), flush=True)

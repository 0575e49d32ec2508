"""Times Peak against its peers, and prints a Markdown table for each suite."""

import argparse
import contextlib
import importlib
import json
import os
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import estimates
import record
from contest import ROOT, Case, Suite, check, race

# The module of each suite. They are imported late, since some are slow to load.
SUITES = {
    "plain": "layers",
    "library": "layers",
    "user": "user_kernels",
    "everyday": "everyday_kernels",
    "products": "product_kernels",
    "simulator": "simulator",
    "gpt2": "language_model",
}
# Modules that print a table of their own.
SCRIPTS = ["native", "python_call"]


@dataclass(frozen=True)
class Result:
    suite: str
    name: str
    goal: float
    seconds: float
    peers: dict[str, float]

    def row(self) -> str:
        peer = min(self.peers, key=lambda name: self.peers[name])
        ratio = self.seconds / self.peers[peer]
        cells = [self.name, f"{1e3 * self.seconds:.3g}", peer, f"{1e3 * self.peers[peer]:.3g}"]
        shown = f"{ratio:.2f}" if ratio >= 0.01 else f"{ratio:.1g}"
        cells += [shown if round(ratio, 2) <= self.goal else f"**{shown}**", f"{self.goal:.2f}"]
        return f"| {' | '.join(cells)} |"


def measure(suite: str, case: Case, rounds: int) -> Result:
    contest = case.prepare()
    check(contest)
    seconds, peers = race(contest, rounds)
    return Result(suite, case.name, case.goal, seconds, peers)


def cases_of(suite: str) -> Iterator[Case]:
    cases: Suite = getattr(importlib.import_module(SUITES[suite]), suite)
    return cases()


def run_suite(suite: str, options: argparse.Namespace) -> list[Result]:
    print(f"\n| {suite} | Peak, ms | fastest peer | its ms | ratio | goal |")
    print("|---|--:|---|--:|--:|--:|")
    results = []
    for case in cases_of(suite):
        if re.search(options.only, case.name):
            results.append(measure(suite, case, options.rounds))
            print(results[-1].row(), flush=True)
    return results


def run_all(options: argparse.Namespace) -> list[Result]:
    suites = [suite for suite in options.suites if suite in SUITES]
    results = [result for suite in suites for result in run_suite(suite, options)]
    if "estimates" in options.suites:
        kernels = [(name, case) for name in ("plain", "library", "user") for case in cases_of(name)]
        estimates.main(kernels, options.only, options.rounds)
    for script in SCRIPTS:
        if script in options.suites:
            print()
            importlib.import_module(script).main()
    return results


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    names = [*SUITES, "estimates", *SCRIPTS]
    parser.add_argument("suites", nargs="*", default=names, help=f"of {', '.join(names)}")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument(
        "--json", type=Path, metavar="FILE", help="also write every side's time here"
    )
    extent = parser.add_mutually_exclusive_group()
    extent.add_argument("--only", default="", metavar="REGEX", help="the cases whose names match")
    extent.add_argument("--record", action="store_true", help="update the docs' tables and chart")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(names):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return options


def main() -> None:
    options = parse_options()
    os.environ["JAX_PLATFORMS"] = "cpu"
    peers = importlib.import_module("peers")
    peers.keep_freed_memory()
    peers.use_huge_pages()
    with contextlib.redirect_stdout(record.Transcript()) as transcript:
        results = run_all(options)
    if options.json:
        options.json.write_text(json.dumps([asdict(result) for result in results], indent=1) + "\n")
    if options.record:
        record.replace_tables(transcript.getvalue(), ROOT / "docs")
        importlib.import_module("chart").main()


if __name__ == "__main__":
    main()

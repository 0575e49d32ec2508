"""Times Peak against its peers, and prints a Markdown table for each suite."""

import argparse
import importlib
import json
import os
import re
import subprocess
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

import native
from contest import Case, Launch, Suite, check, race

# The module of each suite. They are imported late, since some are slow to load.
SUITES = {
    "plain": "layers",
    "library": "layers",
    "user": "user_kernels",
    "simulator": "simulator",
    "gpt2": "language_model",
}


@dataclass(frozen=True)
class Result:
    suite: str
    name: str
    goal: float
    seconds: float
    peers: dict[str, float]
    estimate: float | None

    def row(self) -> str:
        peer = min(self.peers, key=lambda name: self.peers[name])
        ratio = self.seconds / self.peers[peer]
        cells = [self.name, f"{1e3 * self.seconds:.3g}", peer, f"{1e3 * self.peers[peer]:.3g}"]
        cells += [f"{ratio:.2f}" if ratio <= self.goal else f"**{ratio:.2f}**", f"{self.goal:.2f}"]
        cells += [f"{self.estimate / self.seconds:.2f}" if self.estimate else ""]
        return f"| {' | '.join(cells)} |"


def measure(suite: str, case: Case, rounds: int, rates: Path | None) -> Result:
    contest = case.prepare()
    check(contest)
    seconds, peers = race(contest, rounds)
    estimate = contest.ours.estimate(rates) if rates and isinstance(contest.ours, Launch) else None
    return Result(suite, case.name, case.goal, seconds, peers, estimate)


def run_suite(suite: str, options: argparse.Namespace, rates: Path | None) -> list[Result]:
    cases: Suite = getattr(importlib.import_module(SUITES[suite]), suite)
    print(f"\n| {suite} | Peak, ms | fastest peer | its ms | ratio | goal | estimate / time |")
    print("|---|--:|---|--:|--:|--:|--:|")
    results = []
    for case in cases():
        if re.search(options.only, case.name):
            results.append(measure(suite, case, options.rounds, rates))
            print(results[-1].row(), flush=True)
    return results


def measure_rates(folder: Path) -> Path:
    with (folder / "host.json").open("w") as file:
        command = [os.environ.get("PKC", "pkc"), "targets", "host", "--measure"]
        subprocess.run(command, stdout=file, check=True)
    return folder / "host.json"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = [*SUITES, "native"]
    parser.add_argument("suites", nargs="*", default=names, help=f"of {', '.join(names)}")
    parser.add_argument("--only", default="", metavar="REGEX", help="the cases whose names match")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--no-estimates", action="store_true", help="skip the cost model's column")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the times here")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(names):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    os.environ["JAX_PLATFORMS"] = "cpu"
    importlib.import_module("peers").keep_freed_memory()
    with tempfile.TemporaryDirectory() as folder:
        rates = None if options.no_estimates else measure_rates(Path(folder))
        suites = [suite for suite in options.suites if suite in SUITES]
        results = [result for suite in suites for result in run_suite(suite, options, rates)]
    if "native" in options.suites:
        print()
        native.main()
    if options.json:
        options.json.write_text(json.dumps([asdict(result) for result in results], indent=1) + "\n")


if __name__ == "__main__":
    main()

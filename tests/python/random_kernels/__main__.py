"""Checks many random kernels: PYTHONPATH=tests/python python -m random_kernels --count 1000"""

import argparse
import sys
import tempfile
from pathlib import Path

from .checks import CHECKS, MACHINES, Checker, MismatchError
from .kernels import Kernel, random_kernel
from .shrink import shrink


def failure(checker: Checker, kernel: Kernel, checks: list[str]) -> MismatchError | None:
    try:
        checker.check(kernel, checks)
    except MismatchError as mismatch:
        return mismatch
    return None


def keep_smallest(checker: Checker, kernel: Kernel, kind: str, folder: Path) -> None:
    """Leaves the cut-down kernel and its data in `folder`."""
    checks = [check for check in CHECKS if kind.startswith(check)]
    smallest = shrink(kernel, lambda k: getattr(failure(checker, k, checks), "kind", None) == kind)
    folder.mkdir(parents=True, exist_ok=True)
    print(
        smallest.source(),
        smallest.sizes | smallest.params,
        failure(Checker(checker.pkc, folder), smallest, checks),
    )


def main() -> int:
    usable = [check for check in CHECKS if check not in MACHINES or MACHINES[check].is_usable()]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pkc", type=Path, default=Path("build/pkc"))
    parser.add_argument("--seed", type=int, default=0, help="the first; each kernel has its own")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--checks", nargs="*", choices=CHECKS, default=usable)
    parser.add_argument(
        "--keep", type=Path, help="cut each failure down, and leave it in this folder"
    )
    args = parser.parse_args()
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        checker = Checker(args.pkc, Path(folder))
        for seed in range(args.seed, args.seed + args.count):
            kernel = random_kernel(seed)
            if mismatch := failure(checker, kernel, args.checks):
                failures += 1
                print(f"seed {seed}: {mismatch}", flush=True)
                if args.keep:
                    keep_smallest(checker, kernel, mismatch.kind, args.keep.resolve() / str(seed))
    print(f"{failures} of {args.count} kernels failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())

"""Runs each fuzzer from sound samples and from the inputs in findings/ that once broke it."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
CASES = sorted((HERE.parent / "conformance").rglob("*.pk"))
READERS = ("source", "ir", "npy", "choices", "target", "description")
LONGEST = {"source": 8000, "ir": 20000, "description": 60000}  # inputs, in bytes


def write_samples(reader: str, pkc: Path, folder: Path) -> None:
    def try_pkc(*words: str | Path) -> bytes:
        return subprocess.run([pkc, *words], capture_output=True, cwd=folder).stdout

    if reader == "source":
        for number, case in enumerate(CASES):
            (folder / str(number)).write_bytes(re.sub(rb"(?m)^//.*\n", b"", case.read_bytes()))
    elif reader in ("ir", "description"):
        suffix = ".pkir" if reader == "ir" else ".json"
        # A case that needs sizes, or that a TPU refuses, leaves no sample.
        for number, case in enumerate(CASES):
            target = "host" if reader == "ir" else "tpu-v5p"
            try_pkc("build", case, "--target", target, "-o", f"{number}{suffix}")
    elif reader == "npy":
        for number, dtype in enumerate(["<f4", ">f8", "i2", "?", "V2", "u1", "f2"]):
            with open(folder / str(number), "wb") as file:
                array = np.zeros((2, 3, 2)[number % 3 :], dtype, order="F" if number % 2 else "C")
                np.lib.format.write_array(file, array, version=(1 + number % 3, 0))
    elif reader == "choices":
        need = {"symbol": "f", "arguments": [512, 1], "bytes": 4096}
        entry = {"name": "matmul", "sizes": {"M": 512}, "workspaces": [need]}
        entry["choices"] = {"BM": 128, "f(y)/ON": True, "GAIN": 0.5, "choose(y)": "f"}
        choices = {"format": 1, "target": "tpu-v5e", "entries": [entry]}
        (folder / "choices").write_text(json.dumps(choices))
    else:
        for name in ("host", "tpu-v4", "tpu-7x"):
            (folder / name).write_bytes(try_pkc("targets", name))
    assert any(folder.iterdir()), f"no samples for {reader}"


def write_dictionary(samples: Path, path: Path) -> None:
    """The samples' commonest words, and numbers at the edges of their types."""
    texts = (sample.read_text(errors="replace") for sample in sorted(samples.iterdir()))
    counts = Counter(word for text in texts for word in set(re.findall(r"[a-z_]\w+", text, re.A)))
    words = [word[:40] for word, _ in counts.most_common(400)]
    words += [str(2**bits - less) for bits in (0, 7, 28, 31, 32, 62, 63, 64) for less in (0, 1)]
    path.write_text("".join(f'"{word}"\n' for word in words))


def fuzz(reader: str, options: argparse.Namespace) -> bool:
    build = options.build.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.corpus.resolve() / reader if options.corpus else Path(scratch, reader)
        folder.mkdir(parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            write_samples(reader, options.pkc.resolve(), folder)
        write_dictionary(folder, Path(scratch, "words"))
        command = [build / f"tests/fuzz/fuzz_{reader}", folder, *HERE.glob(f"findings/{reader}")]
        command += [f"-max_len={LONGEST.get(reader, 4000)}", "-timeout=60", "-rss_limit_mb=4096"]
        command += [f"-seed={options.seed}", f"-max_total_time={options.seconds}"]
        command += [f"-artifact_prefix={build}/{reader}-", "-len_control=0", "-dict=words"]
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", cwd=scratch
        )
    said = done.stderr[-6000:] if done.returncode else done.stderr.splitlines()[-1]
    print(f"{reader}: {said}", flush=True)
    return done.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", default=READERS, help=", ".join(READERS))
    parser.add_argument("--seconds", type=int, default=600, help="for each reader")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pkc", type=Path, default=Path("build/pkc"))
    parser.add_argument("--build", type=Path, default=Path("build-fuzz"))
    parser.add_argument("--corpus", type=Path, help="keeps the inputs from run to run")
    options = parser.parse_args()
    sys.exit(sum(not fuzz(reader, options) for reader in options.readers))


if __name__ == "__main__":
    main()

"""Draws the README's chart from the times that `run.py --json` wrote."""

import argparse
import json
from pathlib import Path

import matplotlib

matplotlib.use("svg")
from matplotlib import pyplot

_SUITES = {
    "library": "Standard library",
    "gpt2": "GPT-2",
    "user": "Kernels as users write them, against XLA",
}
_OWN_PEERS = {"our f32", "written without"}
_FASTER, _SLOWER = "#2a7fb8", "#d9822b"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("times", type=Path)
    parser.add_argument("chart", type=Path)
    options = parser.parse_args()
    results = [r for r in json.loads(options.times.read_text()) if not _OWN_PEERS & set(r["peers"])]
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "peak", "font.size": 9})
    figure, panels = pyplot.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    for panel, suites in zip(panels, (["library", "gpt2"], ["user"]), strict=True):
        shown = [result for result in results if result["suite"] in suites]
        names = [("GPT-2, " if r["suite"] == "gpt2" else "") + r["name"] for r in shown]
        ratios = [r["seconds"] / min(r["peers"].values()) for r in shown]
        bars = panel.barh(names, ratios, color=[_FASTER if r <= 1 else _SLOWER for r in ratios])
        panel.bar_label(bars, fmt="%.2f", padding=2)
        panel.axvline(1, color="gray", linewidth=0.8, zorder=0)
        panel.set(title=_SUITES[suites[0]], xlim=(0, 1.15 * max(1, *ratios)))
        panel.invert_yaxis()
        panel.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("Peak's time over the fastest peer's (lower is better)", fontsize=9)
    figure.savefig(options.chart, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()

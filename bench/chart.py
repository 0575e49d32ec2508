"""Draws the README's chart from the tables of docs/performance.md."""

from pathlib import Path
from typing import Any

import matplotlib
from record import read_table

matplotlib.use("svg")
from matplotlib import pyplot

_DOCS = Path(__file__).resolve().parent.parent / "docs"
_OWN_PEERS = {"our f32", "written without"}
_FASTER, _SLOWER = "#2a7fb8", "#d9822b"


def _ratios(suite: str, prefix: str = "") -> dict[str, float]:
    rows = read_table(_DOCS / "performance.md", suite)
    return {
        prefix + name: float(ratio) for name, _, peer, _, ratio, _ in rows if peer not in _OWN_PEERS
    }


def _label(ratio: float) -> str:
    return f"{ratio:.2f}" if ratio >= 0.01 else "under 0.01"


def _draw(panel: Any, title: str, ratios: dict[str, float]) -> None:
    colours = [_FASTER if ratio <= 1 else _SLOWER for ratio in ratios.values()]
    bars = panel.barh(list(ratios), list(ratios.values()), color=colours)
    panel.bar_label(bars, fmt=_label, padding=2, bbox={"color": "white", "pad": 0})
    panel.axvline(1, color="gray", linewidth=0.8, zorder=0)
    panel.set(title=title, xlim=(0, 1.15 * max(1, *ratios.values())))
    panel.invert_yaxis()
    panel.spines[["top", "right"]].set_visible(False)


def main() -> None:
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "peak", "font.size": 9})
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    _draw(left, "The standard library", _ratios("library") | _ratios("gpt2", "GPT-2, "))
    _draw(right, "Users' kernels, against XLA", _ratios("user"))
    figure.supxlabel("Peak's time over the fastest peer's (lower is better)", fontsize=9)
    figure.savefig(_DOCS / "performance.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()

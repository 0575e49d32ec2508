"""Cuts a failing kernel down to the lines that it needs to fail in the same way."""

import re
from collections.abc import Callable
from dataclasses import replace

from .kernels import Kernel

DECLARATION = re.compile(r"\s*(?:in|out|inout|size|let|var|view|scratch|type|tune|const) (\w+)")


def statement_end(lines: list[str], start: int) -> int:
    """The line after the statement that begins at `start`, with all its braces."""
    depth = 0
    for end in range(start, len(lines)):
        depth += lines[end].count("{") - lines[end].count("}")
        if depth <= 0 and not "".join(lines[end + 1 : end + 2]).lstrip().startswith("else"):
            return end + 1
    return len(lines)


def with_lines(kernel: Kernel, lines: list[str]) -> Kernel:
    """Also drops each declaration that nothing mentions."""
    while True:
        words = re.findall(r"\w+", " ".join(lines))
        used = [
            line
            for line in lines
            if not (m := DECLARATION.match(line)) or words.count(m[1]) > 1 or gives_size(line)
        ]
        if used == lines:
            break
        lines = used
    sizes = {name: value for name, value in kernel.sizes.items() if name in words}
    return replace(
        kernel, lines=lines, sizes=sizes, operands=[o for o in kernel.operands if o.name in words]
    )


def gives_size(line: str) -> bool:
    return bool(re.match(r"in order_\w: i32\[[A-Z]|in .*\[.*S\d", line))


def shrink(kernel: Kernel, fails: Callable[[Kernel], bool]) -> Kernel:
    start = len(kernel.lines)
    while start > 0:
        start = min(start, len(kernel.lines)) - 1
        lines = kernel.lines
        if re.match(r"\s*(\}|(in|out|inout|size|param|budget|grid|require) )", lines[start]):
            continue
        smaller = with_lines(kernel, lines[:start] + lines[statement_end(lines, start) :])
        if fails(smaller):
            after = len(lines) - statement_end(lines, start)
            kernel, start = smaller, len(smaller.lines) - after
    return kernel

"""Random programs of updates, slices, loops and branches, against the same statements in Python.

Arrays are values, so any sharing of memory that the plan gets wrong changes a result.
PEAK_RANDOM_PROGRAMS sets how many are tried.
"""

import ctypes
import os
import random

import numpy as np
from harness.checks import equal

ROWS, COLUMNS = 4, 5
VARIABLES = ["a", "b", "s", "y"]
PROGRAMS_A_LIBRARY = 40

# Each reads its rows in reverse, so one that ran on overlapping arrays would go wrong.
KERNELS = """
kernel flipped { size M; grid seq i < M; in x: i32[M, 5] block[_, 5] at(M - 1 - i, 0);
  out y: i32[M, 5] block[_, 5] at(i, 0); y = 3 * x + 1; }
kernel mixed { size M; grid seq i < M; inout x: i32[M, 5] block[_, 5] at(i, 0);
  in z: i32[M, 5] block[_, 5] at(M - 1 - i, 0); x = 5 * x + z; }
kernel both { size M; grid seq i < M; inout x: i32[M, 5] block[_, 5] at(i, 0);
  inout z: i32[M, 5] block[_, 5] at(M - 1 - i, 0); x += z; z = 7 * z + 2; }
program nested { size M; inout x: i32[M, 5]; x[M - 1 +: 1] = mixed(x[M - 1 +: 1], x[0 +: 1]); }
program second { size M; in x: i32[M, 5]; in z: i32[M, 5]; out y: i32[M, 5]; _, y = both(x, z); }
program first { size M; in x: i32[M, 5]; in z: i32[M, 5]; out y: i32[M, 5]; y, _ = both(x, z); }
kernel shifted { size M; grid seq i < M; inout x: i32[M] block[_] at(i);
  in z: i32[M] block[_] at(M - 1 - i); x += z; }
program shifting { size M; inout x: i32[M]; x = shifted(x, x); }
program by_row = batch(shifting, B, x = 0);
program by_column = batch(shifting, B, x = 1);
program flat { size M; inout x: i32[M, 5]; x = reshape(shifting(reshape(x, 5 * M)), M, 5); }
"""


def put(whole, start, part):
    whole = whole.copy()
    whole[start : start + len(part)] = part
    return whole


def mixed(x, z):
    return 5 * x + z[::-1]


OF_ONE = ["flipped", "nested", "by_row", "by_column", "flat"]
OF_TWO = ["mixed", "mixed", "first", "second"]
MEANINGS = {
    "flipped": lambda x: 3 * x[::-1] + 1,
    "mixed": mixed,
    "both": lambda x, z: (x + z[::-1], 7 * z + 2),
    "nested": lambda x: put(x, len(x) - 1, mixed(x[-1:], x[:1])),
    "first": lambda x, z: x + z[::-1],
    "second": lambda _, z: 7 * z + 2,
    "by_row": lambda x: x + x[:, ::-1],
    "by_column": lambda x: x + x[::-1],
    "flat": lambda x: x + x[::-1, ::-1],
    "put": put,
    "zeros": lambda rows: np.zeros((rows, COLUMNS), np.int32),
}


class Writer:
    """Writes one program twice: as Peak, and as Python."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.peak, self.python = [], []
        self.names = 0

    def line(self, depth, peak, python):
        self.peak.append("  " * depth + peak)
        self.python.append("  " * depth + python)

    def start(self, rows, scope):
        room = ROWS - rows + 1
        if self.random.random() < 0.5:
            return str(self.random.randrange(room))
        return f"({self.random.choice(scope['scalars'])} + {self.random.randrange(3)}) % {room}"

    def view(self, rows, scope):
        name = self.random.choice([n for n, length in scope["arrays"] if length in (rows, ROWS)])
        if (name, rows) in scope["arrays"]:
            return name, name
        start = self.start(rows, scope)
        return f"{name}[{start} +: {rows}]", f"{name}[{start}:][:{rows}]"

    def value(self, rows, scope, first=None):
        kind = self.random.choice(["view", "view", "zeros", *OF_ONE, *OF_TWO])
        if not first:
            first = (self.value if self.random.random() < 0.2 else self.view)(rows, scope)
        if kind == "view":
            return first
        if kind == "zeros":
            return f"zeros(i32[{rows}, 5])", f"zeros({rows})"
        arguments = [first, self.view(rows, scope)] if kind in OF_TWO else [first]
        return tuple(f"{kind}({', '.join(texts)})" for texts in zip(*arguments, strict=True))

    def target(self, rows, scope):
        """How to read it, and a Python statement with a hole for what is assigned to it."""
        name = self.random.choice(VARIABLES)
        if rows == ROWS:
            return (name, name), f"{name} = {{}}"
        start = self.start(rows, scope)
        read = f"{name}[{start} +: {rows}]", f"{name}[{start}:][:{rows}]"
        return read, f"{name} = put({name}, {start}, {{}})"

    def assignment(self, depth, scope):
        rows = self.random.choice([1, 2, ROWS])
        target, store = self.target(rows, scope)
        if self.random.random() < 0.8:
            peak, python = self.value(rows, scope, target if self.random.random() < 0.5 else None)
            self.line(depth, f"{target[0]} = {peak};", store.format(python))
            return
        other, other_store = self.target(rows, scope)
        x, z = self.random.sample([target, other, self.view(rows, scope)], 2)
        self.line(
            depth,
            f"{target[0]}, {other[0]} = both({x[0]}, {z[0]});",
            f"t = both({x[1]}, {z[1]}); {store.format('t[0]')}; {other_store.format('t[1]')}",
        )

    def statement(self, depth, scope):
        self.names += 1
        name, scalar = f"v{self.names}", self.random.choice(scope["scalars"])
        kind = self.random.choice(["assign"] * 4 + ["let"] * 2 + ["for", "if"] * (depth < 3))
        if kind == "assign":
            self.assignment(depth, scope)
        elif kind == "let":
            rows = self.random.choice([1, 2, ROWS])
            peak, python = self.value(rows, scope)
            self.line(depth, f"let {name} = {peak};", f"{name} = {python}")
            scope["arrays"].append((name, rows))
        elif kind == "for":
            self.line(depth, f"for {name} in 0..{scalar} {{", f"for {name} in range({scalar}):")
            self.block(depth + 1, scope, [name])
            self.line(depth, "}", "")
        else:
            self.line(depth, f"if {scalar} % 2 == 0 {{", f"if {scalar} % 2 == 0:")
            self.block(depth + 1, scope)
            self.line(depth, "} else {", "else:")
            self.block(depth + 1, scope)
            self.line(depth, "}", "")

    def block(self, depth, outer, counters=(), most=3):
        scope = {"arrays": list(outer["arrays"]), "scalars": [*outer["scalars"], *counters]}
        self.line(depth, "", "pass")
        for _ in range(self.random.randint(most // 3 - 1, most)):
            self.statement(depth, scope)

    def program(self, name):
        shape = f"i32[{self.random.choice(['R', ROWS])}, 5]"
        self.line(
            0,
            f"program {name} {{ size R; param n: i64; in x: {shape}; inout s: {shape}; "
            f"out y: {shape}; out z: {shape};",
            "def program(n, x, s):",
        )
        self.line(
            1,
            "var a = flipped(x); var b = x; y = flipped(s);",
            "a = flipped(x); b = x; y = flipped(s)",
        )
        scope = {"arrays": [(array, ROWS) for array in [*VARIABLES, "x"]], "scalars": ["n"]}
        self.block(1, scope, most=8)
        peak, python = self.value(ROWS, scope)
        self.line(1, f"z = {peak}; }}", f"return s, y, {python}")
        functions = dict(MEANINGS)
        exec("\n".join(self.python), functions)
        return "\n".join(self.peak), functions["program"]


def test_random_programs(case_of):
    count = int(os.environ.get("PEAK_RANDOM_PROGRAMS", "40"))
    for first in range(0, count, PROGRAMS_A_LIBRARY):
        seeds = range(first, first + PROGRAMS_A_LIBRARY)
        programs = {f"program{seed}": Writer(seed).program(f"program{seed}") for seed in seeds}
        case = case_of(KERNELS + "\n".join(text for text, _ in programs.values()))
        library = ctypes.CDLL(str(case.build(f"programs{first}.so")))
        x, state = case.ints(-99, 99, 2, ROWS, COLUMNS)
        for name, (text, meaning) in programs.items():
            for n in range(4):
                given, got = x.copy(), [state.copy(), np.empty_like(x), np.empty_like(x)]
                pointers = [ctypes.c_void_p(array.ctypes.data) for array in [given, *got]]
                scalars = ctypes.c_int64(ROWS), ctypes.c_int64(n)
                assert library[name](None, *scalars, *pointers) == 0, text
                assert np.array_equal(got, meaning(n, x, state)), f"n = {n}\n{text}"
                equal(given, x)

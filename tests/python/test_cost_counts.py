"""Holds `pkc cost` against what the interpreter counts, over kernels with random control and maps.

PEAK_COST_KERNELS and PEAK_COST_SEED ask for a longer or another run.
"""

import json
import os
import random

import numpy as np
import pytest
from random_kernels.checks import COUNTS

FIRST_SEED = int(os.environ.get("PEAK_COST_SEED", "0"))
KERNELS = int(os.environ.get("PEAK_COST_KERNELS", "40"))
TABLE_LENGTH = 7


class Generator:
    """Writes one kernel whose every index stays in bounds."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.uses_data = seed % 3 == 0
        self.counters = 0

    def integer(self, names, depth=2):
        pick = self.random.choice
        if depth == 0:
            return pick([*names, *names, str(self.random.randint(0, 12))])
        a, b = self.integer(names, depth - 1), self.integer(names, self.random.randrange(depth))
        k = self.random.randint(2, 7)
        forms = [a, a, f"({a} + {b})", f"({a} - {b})", f"({k} * {a})", f"({a} / {k})"]
        forms += [f"({a} % {k})", f"min({a}, {b})", f"max({a}, {b})", f"cdiv({a}, {k})"]
        rare = [f"({a} * {b})", f"({a} ^ {b})", f"({a} >> 1)", f"({a} & 3)", f"abs({a} - {k})"]
        rare += [f"({a} / -{k})", f"({a} % -{k})", f"int(i8(40 * {a}))"]
        rare += [f"where({a} < {b}, {b}, {k})"]
        if self.uses_data:
            forms += [f"int(table[{a} % {TABLE_LENGTH}])"] * 2
        return pick([*forms, pick(rare)])

    def condition(self, names):
        def comparison():
            operator = self.random.choice(["<", "<=", "==", "!=", ">", ">="])
            return f"{self.integer(names)} {operator} {self.integer(names, 1)}"

        joint = self.random.choice(["", "", "&&", "||"])
        return f"{comparison()} {joint} {comparison()}" if joint else comparison()

    def fresh(self):
        self.counters += 1
        return f"n{self.counters}"

    def statement(self, names, depth):
        kinds = ["work", "if", "if", "for", "carry", "while", "copy", "cell", "pipeline"]
        kind = self.random.choice(kinds)
        name = self.fresh()
        if depth == 0 or kind == "work":
            work = ["y += a;", "y = sin(y);", "y += dot(a, a);", "y -= max(b, axis = 0);"]
            return self.random.choice(work)
        if kind == "if":
            branches = self.block(names, depth - 1), self.block(names, depth - 1)
            return f"if {self.condition(names)} {{ {branches[0]} }} else {{ {branches[1]} }}"
        if kind == "copy":
            count = f"clamp({self.integer(names)}, 0, 6)"
            return f"sync_copy(far[0 +: {count}], near[0 +: {count}]); y += near[0];"
        if kind == "cell":
            return f"cells[{self.integer(names, 1)} % 2] = {self.integer(names)} % 11;"
        body = self.block([*names, name], depth - 1)
        if kind == "pipeline":
            row = f"{self.integer([*names, name])} % 2"
            window = f"in {name}_rows = far block[4, 2] at({row}, 0); y += {name}_rows[0:2];"
            return f"pipeline {name} < min({self.integer(names)}, 5) {{ {window} {body} }}"
        start, end = f"max({self.integer(names, 1)}, -5)", f"min({self.integer(names)}, 30)"
        if kind == "for":
            return f"for {name} in {start}..{end} step {self.random.randint(1, 3)} {{ {body} }}"
        if kind == "carry":
            return f"var {name} = {start}; for r in 0..3 {{ {body} {name} = ({name} + r) % 5; }}"
        return f"var {name} = {start}; while {name} < {end} {{ {body} {name} += 9; }}"

    def block(self, names, depth):
        return " ".join(self.statement(names, depth) for _ in range(self.random.randint(1, 2)))

    def kernel(self):
        axes = ["i", "j", "k"][: self.random.randint(1, 3)]
        longest = {1: 300, 2: 45, 3: 12}[len(axes)]
        lengths = [self.random.choice([1, longest, self.random.randint(1, longest)]) for _ in axes]
        grid = ", ".join(f"seq {axis} < {n}" for axis, n in zip(axes, lengths, strict=True))
        inside = [*axes, "int(cells[0])", "int(cells[1])"] if self.random.random() < 0.4 else axes
        return f"""kernel random_control {{
  param shift: i64;
  grid {grid};
  in table: i32[{TABLE_LENGTH}] @smem;
  in a: f32[21, 5] block[2, 2] at(clamp({self.integer(axes)}, 0, 10), {self.integer(axes, 1)} % 3);
  in b: f32[40, 2] block[7, 2] offset({self.integer(axes)} - 4, 0);
  in far: f32[6, 2] @hbm;
  inout y: f32[2, 2];
  scratch near: f32[6, 2];
  scratch cells: i32[2] @smem;
  if {" && ".join(f"first({axis})" for axis in axes)} {{ cells[0] = 1; cells[1] = 4; }}
  sync_copy(far, near);
  {self.block([*inside, "int(shift)"], 3)}
  y += a + b[0:2];
}}

kernel remake {{
  param shift: i64;
  in table: i32[{TABLE_LENGTH}] @smem;
  out made: i32[{TABLE_LENGTH}] @smem;
  for t in 0..{TABLE_LENGTH} {{ made[t] = {self.integer(["t", "int(shift)"])} % 20; }}
}}

program top {{
  in table: i32[{TABLE_LENGTH}];  in a: f32[21, 5];  in b: f32[40, 2];  in far: f32[6, 2];
  inout y: f32[2, 2];
  for r in 0..{self.random.randint(1, 3)} {{
    y = random_control({self.random.choice(["table", "remake(table, shift = r)"])},
                       a {self.random.choice(["", "@vmem"])}, b, far, y, shift = r);
  }}
}}
"""


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + KERNELS))
def test_derived_counts_are_those_of_a_run(seed, case_of, tmp_path):
    text = Generator(seed).kernel()
    case = case_of(text, "interp")
    table = np.random.default_rng(seed).integers(-3, 20, TABLE_LENGTH).astype(np.int32)
    stats = tmp_path / "stats.json"
    case.run(
        "y",
        entry="top",
        table=table,
        flags=["--random", "1", "--stats", str(stats)],
        y=np.ones((2, 2), np.float32),
    )
    (counted,) = json.loads(stats.read_text())["entries"]

    derived = case.cost(entry="top", table=table)
    assert derived["exact"], text
    assert {name: derived[name] for name in COUNTS} == {name: counted[name] for name in COUNTS}, (
        text
    )
    assert derived["lines"] == counted["lines"], text

    blind = case.cost(entry="top")
    for name in COUNTS:
        assert blind[name] is None or blind[name] >= counted[name], (name, text)
        assert not blind["exact"] or blind[name] == counted[name], (name, text)

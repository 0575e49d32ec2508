"""Random passes over long rows, which the host runs on strips, against the interpreter."""

import os
import random

import numpy as np
import pytest

# `a` and `b` are earlier tiles. Most keep each row to itself, and the rest must end a run.
FORMS = [
    "{a} * {b} + {a} * 3 - 1",
    "({a} ^ {b}) % 11 + {a} / 3",
    "{a} - max({b}, axis = 1)",
    "{a} + sum({a} * {b}, axis = 1) * 3 / 2",
    "{a} + argmin({b}, axis = -1)",
    "cumsum({a}, axis = 1) + {b}",
    "flip({a} * {b} * 5 + 1, axis = 1)",
    "{a} + sum({b}[:, 1::2], axis = 1)",
    "{a} + iota(i32[R, 1], axis = 0) * {b}[:, 2 +: 1]",
    "{a} + i32(prng_bits(u32[R, C]) >> 28)",
    "roll({a}, 3, axis = 1) - {b}",
    "roll({a}, shift, axis = 1) - {b}",
    "concat({a}[:, 4:], {b}[:, :4], axis = 1)",
    "gather({a}, {b} % C, axis = 1)",
    "{a} + min({b}, axis = 0)",
    "{a} + {b}[1]",
    "roll({a}, 1, axis = 0) + flip({b}, axis = 0)",
]


def random_source(rng, columns):
    tiles, lines = ["x"], []
    for n in range(rng.randint(3, 9)):
        form = rng.choices(FORMS, [3] * 14 + [1] * 3)[0]
        lines.append(f"let t{n} = {form.format(a=tiles[-1], b=rng.choice(tiles))};")
        tiles.append(f"t{n}")
        if rng.random() < 0.3:
            lines.append(
                rng.choice([f"z += t{n};", f"z = t{n};", f"for k in 0..2 {{ z += t{n}; }}"])
            )
            tiles.insert(0, "z")
    return f"""kernel rows {{
      size M;
      const R = {rng.choice([6, 8, 15])}, C = {columns};
      param shift: i32 = 7;
      grid i < cdiv(M, R);
      in    x: i32[M, C] block[R, C] at(i, 0) pad(1);
      out   y: i32[M, C] block[R, C] at(i, 0);
      inout z: i32[M, C] block[R, C] at(i, 0);
      out   last: i32[M] block[R] at(i);
      prng_seed(1, i);
      {" ".join(lines)}
      y = {tiles[-1]};
      last = {rng.choice(tiles)}[:, C - 1];
    }}"""


@pytest.mark.parametrize("seed", range(int(os.environ.get("PEAK_ROW_SEEDS", "6"))))
def test_host_matches_the_interpreter(case_of, seed):
    rng = random.Random(seed)
    columns = rng.choice([350, 1024, 2100])
    source = random_source(rng, columns)
    x, z = np.random.default_rng(seed).integers(-9, 9, (2, 17, columns), np.int32)
    host, interp = (
        case_of(source, target).run("y z last", x=x, z=z) for target in ("host", "interp")
    )
    for got, want in zip(host, interp, strict=True):
        np.testing.assert_array_equal(got, want, source)

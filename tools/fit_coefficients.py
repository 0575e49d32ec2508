"""Fits the polynomials of the host's transcendentals, and prints their header.

    python3 tools/fit_coefficients.py > backend/host/math/coefficients.h

Each is the minimax polynomial, by Remez's exchange on a grid, of the lowest degree that keeps the
relative error of the whole formula under a stated tolerance. All arithmetic is decimal.
"""

import itertools
import math
import struct
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal, getcontext, localcontext
from pathlib import Path

getcontext().prec = 80
ONE = Decimal(1)
GRID_POINTS = 400
LIMB_BITS = 28
ERF_PIECES, ERF_PIECE_WIDTH = 16, Decimal(17) / 64

Curve = Callable[[Decimal], Decimal]


def sum_series(first: Decimal, ratio: Callable[[int], Decimal]) -> Decimal:
    """Adds terms until they no longer count; `ratio(k)` takes term k - 1 to term k."""
    total = term = first
    for k in itertools.count(1):
        term *= ratio(k)
        if total + term == total:
            break
        total += term
    return total


def compute_pi() -> Decimal:
    return sum_series(Decimal(2), lambda k: Decimal(k) / (2 * k + 1))


PI, LN2 = compute_pi(), Decimal(2).ln()


def sin(x: Decimal) -> Decimal:
    return sum_series(x, lambda k: -x * x / (2 * k * (2 * k + 1)))


def cos(x: Decimal) -> Decimal:
    return sum_series(ONE, lambda k: -x * x / (2 * k * (2 * k - 1)))


def erf(x: Decimal) -> Decimal:
    return 2 / PI.sqrt() * (-x * x).exp() * sum_series(x, lambda k: 2 * x * x / (2 * k + 1))


def log_series(z: Decimal) -> Decimal:
    """log((1 + s) / (1 - s)) / s, where z = s * s."""
    s = z.sqrt()
    return ((1 + s) / (1 - s)).ln() / s


def solve(rows: list[list[Decimal]]) -> list[Decimal]:
    """Solves linear equations, each with its right side last."""
    for column in range(len(rows)):
        best = max(range(column, len(rows)), key=lambda i: abs(rows[i][column]))
        rows[column], rows[best] = rows[best], rows[column]
        pivot = rows[column] = [value / rows[column][column] for value in rows[column]]
        for i, row in enumerate(rows):
            if i != column:
                rows[i] = [a - row[column] * b for a, b in zip(row, pivot, strict=True)]
    return [row[-1] for row in rows]


def evaluate(coefficients: Sequence[Decimal], x: Decimal) -> Decimal:
    total = Decimal(0)
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total


def alternating_peaks(errors: list[Decimal], count: int) -> list[int]:
    runs = itertools.groupby(range(len(errors)), key=lambda i: errors[i] > 0)
    peaks = [max(run, key=lambda i: abs(errors[i])) for _, run in runs]
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


@dataclass
class Problem:
    """A polynomial in x that comes close to `curve`, after its first `fixed` coefficients.

    The error that counts is the difference times `weight`, by default relative to the curve.
    """

    curve: Curve
    low: Decimal | float
    high: Decimal | float
    fixed: Sequence[int] = ()
    weight: Curve | None = None

    def __post_init__(self) -> None:
        low, span = Decimal(self.low), Decimal(self.high) - Decimal(self.low)
        angles = (math.pi * (i + 0.5) / GRID_POINTS for i in range(GRID_POINTS))
        self.xs = [low + span * Decimal((1 - math.cos(angle)) / 2) for angle in angles]
        self.targets, self.weights = [], []
        for x in self.xs:
            value, power = self.curve(x), x ** len(self.fixed)
            self.targets.append((value - evaluate([Decimal(c) for c in self.fixed], x)) / power)
            self.weights.append(abs(power * (self.weight(x) if self.weight else 1 / value)))

    def remez(self, count: int) -> tuple[list[Decimal], Decimal]:
        """The best `count` free coefficients, and their error."""
        peaks = [round(i * (GRID_POINTS - 1) / count) for i in range(count + 1)]
        while True:
            rows = [
                [self.xs[p] ** k for k in range(count)]
                + [(-1) ** i / self.weights[p], self.targets[p]]
                for i, p in enumerate(peaks)
            ]
            *coefficients, level = solve(rows)
            points = zip(self.xs, self.targets, self.weights, strict=True)
            errors = [(evaluate(coefficients, x) - y) * w for x, y, w in points]
            worst = max(map(abs, errors))
            if worst < abs(level) * Decimal("1.001"):
                return [*map(Decimal, self.fixed), *coefficients], worst
            peaks = alternating_peaks(errors, count + 1)

    def fit(self, tolerance: float) -> tuple[list[Decimal], Decimal]:
        return next(found for found in map(self.remez, itertools.count(2)) if found[1] <= tolerance)


def literal(value: Decimal | float, suffix: str = "F64") -> str:
    number = float(value)
    if suffix == "F32":
        return f"{struct.unpack('f', struct.pack('f', number))[0]:.9g}"
    return repr(number)


def array(name: str, values: Sequence[Decimal] | Sequence[float], suffix: str = "F64") -> str:
    return f"static const double {name}[] = {{{', '.join(literal(v, suffix) for v in values)}}};"


def polynomial(name: str, formula: str, problem: Problem, tolerance: float) -> str:
    coefficients, error = problem.fit(tolerance)
    suffix = "F64" if name.startswith("POW") else name[-3:]
    return f"// {formula}, within {error:.1e}\n{array(name, coefficients, suffix)}"


def parts(name: str, value: Decimal, widths: Sequence[int]) -> str:
    """A constant as a sum of numbers with so many significant bits each."""
    found = []
    for width in widths:
        unit = Decimal(2) ** (math.frexp(value)[1] - width)
        found.append(float(round(value / unit) * unit))
        value -= Decimal(found[-1])
    return array(name, found)


def shared_polynomials(suffix: str) -> Iterator[str]:
    is_f32 = suffix == "F32"
    unit = 2.0**-24 if is_f32 else 2.0**-53
    reach, square, top = 0.3467, 0.84**2 if is_f32 else 0.786**2, 4 if is_f32 else 6

    def erfc_weight(t: Decimal) -> Decimal:
        # The floor keeps the far end close enough for the result to reach exactly 1.
        return LN2 * max(1 - erf(1 + t), Decimal(64 * unit)) / erf(1 + t)

    problems = [
        ("EXP", "exp(r) = P(r)", Problem(Decimal.exp, -reach, reach, [1]), 1.6),
        ("EXP2", "exp2(r) = P(r)", Problem(lambda r: (r * LN2).exp(), -0.5, 0.5, [1]), 1.6),
        (
            "EXPM1",
            "expm1(r) = r + r^2 P(r)",
            Problem(
                lambda r: (r.exp() - 1 - r) / r**2,
                -reach,
                reach,
                weight=lambda r: r**2 / (r.exp() - 1),
            ),
            0.3,
        ),
        (
            "SIN",
            "sin(r) = r + r^3 P(r^2)",
            Problem(lambda z: (sin(z.sqrt()) / z.sqrt() - 1) / z, 0, square, weight=lambda z: z),
            0.3,
        ),
        ("COS", "cos(r) = P(r^2)", Problem(lambda z: cos(z.sqrt()), 0, square, [1]), 0.3),
        (
            "ERF",
            "erf(x) = x + x P(x^2)",
            Problem(lambda z: erf(z.sqrt()) / z.sqrt() - 1, 0, 1, weight=lambda _: Decimal("1.1")),
            1.0,
        ),
        (
            "LOG2_ERFC",
            "erf(x) = 1 - exp2(P(x - 1))",
            Problem(lambda t: (1 - erf(1 + t)).ln() / LN2, 0, top - 1, weight=erfc_weight),
            1.0,
        ),
    ]
    for name, formula, problem, ulps in problems:
        yield polynomial(f"{name}_{suffix}", formula, problem, ulps * unit)


def logarithms() -> Iterator[str]:
    series = "log((1 + s) / (1 - s))"
    direct = Problem(
        lambda f: ((1 + f).ln() - f) / f**2, -0.25, 0.5, weight=lambda f: f**2 / (1 + f).ln()
    )
    yield polynomial("LOG_F32", "log(1 + f) = f + f^2 P(f)", direct, 2.0**-24)
    odd = Problem(lambda z: (log_series(z) - 2) / z, 0, 0.04, weight=lambda z: z / 2)
    yield polynomial("LOG_F64", f"{series} = 2s + s^3 P(s^2)", odd, 2.0**-54)
    binary = Problem(lambda z: log_series(z) / LN2, 0, 0.04)
    yield polynomial("POW_LOG2_F32", f"{series} / log(2) = s P(s^2), in f64", binary, 2.0**-32)
    tail = Problem(
        lambda z: (log_series(z) - 2 - 2 * z / 3) / z**2, 0, 0.04, weight=lambda z: z * z / 2
    )
    yield polynomial("POW_LOG_F64", f"{series} = 2s + 2/3 s^3 + s^5 P(s^2)", tail, 2.0**-65)


def erf_piece(centre: Decimal) -> list[Decimal]:
    reach = ERF_PIECE_WIDTH * Decimal("0.501")
    if centre == 0:
        return Problem(erf, 0, reach, [0]).remez(5)[0]
    return Problem(lambda r: erf(centre + r), -reach, reach).remez(6)[0]


def erf_table() -> str:
    pieces = (erf_piece(k * ERF_PIECE_WIDTH) for k in range(ERF_PIECES))
    rows = ", ".join("{" + ", ".join(literal(c, "F32") for c in piece) + "}" for piece in pieces)
    return (
        "// erf(k * ERF_PIECE_WIDTH + r) = P_k(r), in f32\n"
        f"enum {{ ERF_PIECES = {ERF_PIECES} }};\n"
        f"static const double ERF_PIECE_WIDTH = {ERF_PIECE_WIDTH};\n"
        f"static const double ERF_TABLE[ERF_PIECES][6] = {{{rows}}};"
    )


def turns_per_radian() -> str:
    count = (1023 - 52) // LIMB_BITS + 2 + 8  # the last window of an f64 ends here
    with localcontext() as context:
        context.prec = 420
        bits = int(2 ** (LIMB_BITS * (count - 2)) / (2 * compute_pi()))
    limbs = (bits >> LIMB_BITS * i & (1 << LIMB_BITS) - 1 for i in reversed(range(count)))
    listed = ", ".join(f"{limb:#09x}" for limb in limbs)
    return (
        "// The bits of 1 / (2 pi), from two limbs before the point.\n"
        f"enum {{ LIMB_BITS = {LIMB_BITS} }};\n"
        f"static const int64_t TURNS_PER_RADIAN[] = {{{listed}}};"
    )


def main() -> None:
    sections = [
        "// Written by tools/fit_coefficients.py. Polynomials are from the constant term up, "
        "and their\n"
        "// errors are relative, before any rounding.\n#pragma once\n\n#include <stdint.h>",
        *shared_polynomials("F32"),
        *shared_polynomials("F64"),
        *logarithms(),
        erf_table(),
        "// Constants as sums. A short part has exact multiples even without FMA.",
        parts("LN2_PARTS_F32", LN2, [16, 24]),
        parts("LN2_PARTS_F64", LN2, [42, 53]),
        parts("HALF_PI_PARTS_F32", PI / 2, [24, 24, 24]),
        parts("HALF_PI_PARTS_F64", PI / 2, [53, 53, 53]),
        parts("HALF_PI_SHORT_PARTS", PI / 2, [33, 33, 33, 53]),
        parts("TWO_THIRDS_PARTS", Decimal(2) / 3, [53, 53]),
        turns_per_radian(),
    ]
    text = "\n\n".join(sections) + "\n"
    subprocess.run(["clang-format"], input=text, text=True, check=True, cwd=Path(__file__).parent)


if __name__ == "__main__":
    main()

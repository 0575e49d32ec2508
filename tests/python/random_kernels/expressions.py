"""Random expressions of a given type and shape, whose value the language fixes exactly."""

import math
from collections.abc import Callable
from dataclasses import replace

from .header import ELEMS, FLOATS, INTEGERS, Expr, Header, Shape, bits, listed

ODD_LENGTHS = [1, 1, 2, 3, 5, 7, 12, 15, 17, 31, 33, 65, 100, 130, 257]
LENGTHS = [*ODD_LENGTHS, 4, 8, 8, 16, 16, 24, 32, 48, 64, 128, 128]
EXACT = 2**22  # whole numbers well past this are still exact in f32

Maker = Callable[[str, Shape, int], Expr | None]  # gives None where it does not apply


def exact_limit(elem: str) -> float:
    """A 16-bit float rounds whole numbers to whole numbers, so it only must not overflow."""
    return 30000 if elem == "f16" else EXACT


def changed(shape: Shape, axis: int, length: int) -> Shape:
    return (*shape[:axis], length, *shape[axis + 1 :])


class Expressions:
    """Each maker takes an element type, a shape and a depth."""

    max_elements = 6000

    def __init__(self, header: Header) -> None:
        self.header, self.rng = header, header.rng
        self.values: list[Expr] = []  # in scope
        self.indices = ["int(p)", *(axis.name for axis in header.axes)]
        self.is_seeded = False
        self.favourite = self.header.any_of([*ELEMS, "f32", "f32", "f32", "i32", "bf16"])

    def elem(self) -> str:
        return self.favourite if self.rng.random() < 0.6 else self.header.any_of(ELEMS)

    def length(self, others: int) -> int:
        """A length for one more axis of a tile that has `others` elements without it."""
        return self.rng.choice([n for n in LENGTHS if n == 1 or n * others <= self.max_elements])

    def shape(self) -> Shape:
        known = [value.shape for value in self.values if value.shape]
        if known and self.rng.random() < 0.6:
            return self.rng.choice(known)
        shape: Shape = ()
        for _ in range(self.rng.choice([1, 1, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 5])):
            shape = (self.length(math.prod(shape)), *shape)
        return shape

    def index(self, count: int) -> str:
        """A run-time `int` below `count`."""
        a, b = self.rng.choice(self.indices), self.rng.choice(self.indices)
        forms = [f"{a} % {count}", f"(3 * {a} + {b} + 1) % {count}", f"clamp({a}, 0, {count - 1})"]
        return self.rng.choice(forms)

    def tamed(self, x: Expr, limit: float) -> Expr:
        """`x` if it is no float or is within the limit, else something of it that is."""
        if x.elem not in FLOATS or x.bound <= limit:
            return x
        if math.isinf(x.bound):
            return self.tamed(replace(x, text=f"{x.elem}(i8({x.text}))", bound=128), limit)
        most = max(1, min(int(limit), 61))
        forms = [f"clamp({x.text}, {-most}, {most})"] + [f"({x.text} % {most})"] * (most > 1)
        return replace(x, text=self.rng.choice(forms), bound=most)

    def literal(self, elem: str, may_be_weak: bool) -> Expr:
        if elem == "bool":
            return Expr(self.rng.choice(["true", "false"]), elem, ())
        value = self.rng.choice([0, 1, 2, 3, 4, 7, 16, 33] + [-1, -5] * (elem[0] != "u"))
        kind = "" if may_be_weak and self.rng.random() < 0.5 else elem
        return Expr(f"{kind}({value})", elem, (), abs(value))

    def subscript(self, length: int, count: int) -> str:
        """Picks `count` of `length` positions."""
        if count == length:
            return ":"
        if self.rng.random() < 0.35:
            return f"{self.index(length - count + 1)} +: {count}"
        step = self.rng.choice([s for s in (1, 1, 1, 2, 3) if (count - 1) * s < length])
        span = (count - 1) * step + 1
        start = self.rng.randint(0, length - span)
        return f"{start}:{start + span}" + f":{step}" * (step > 1)

    def part(self, x: Expr, shape: Shape) -> Expr | None:
        """A slice of `x` with this shape, if there is room for one."""
        if x.shape == shape:
            return x
        if len(x.shape) < len(shape):
            return None
        kept = dict(
            zip(sorted(self.rng.sample(range(len(x.shape)), len(shape))), shape, strict=True)
        )
        if any(x.shape[axis] < count for axis, count in kept.items()):
            return None
        picks = (
            self.subscript(n, kept[axis])
            if axis in kept
            else self.rng.choice([self.index(n), self.rng.randrange(n)])
            for axis, n in enumerate(x.shape)
        )
        return replace(x, text=f"{x.text}[{listed(picks)}]", shape=shape)

    def leaf(self, elem: str, shape: Shape) -> Expr:
        candidates = self.rng.sample(self.values, len(self.values))
        candidates.sort(key=lambda value: value.shape != shape)
        for value in candidates:
            part = self.rng.random() < (0.8 if value.elem == elem else 0.3) and self.part(
                value, shape
            )
            if part:
                return self.converted(part, elem)
        if not shape:
            return Expr(f"{elem}({self.index(9)})", elem, (), 9)
        return self.header.operand("in", elem, shape, is_tame=self.rng.random() < 0.8)

    def makers(self) -> list[Maker]:
        """The likelier ones more often."""
        makers = [self.operator] * 7 + [self.reduction, self.product] * 2
        makers += [
            self.unary,
            self.selection,
            self.conversion,
            self.scan,
            self.making,
            self.bitcast,
        ]
        makers += [self.transposition, self.reshaping, self.joining, self.rotation]
        return [*makers, self.gathering, self.slicing]

    def make(self, elem: str, shape: Shape, depth: int) -> Expr:
        while depth > 0 and self.rng.random() < 0.93:
            made = self.rng.choice(self.makers())(elem, shape, depth - 1)
            if made:
                return made
        return self.leaf(elem, shape)

    def smaller_shape(self, shape: Shape) -> Shape:
        """One that broadcasts to `shape`."""
        if self.rng.random() < 0.5:
            return shape
        ones = tuple(self.rng.choice([n, 1]) for n in shape)
        return ones[self.rng.choice([0, 0, self.rng.randint(0, len(shape))]) :]

    def pair(self, elem: str, shape: Shape, depth: int) -> list[Expr]:
        is_literal = self.rng.random() < 0.2
        if is_literal:
            other = self.literal(elem, may_be_weak=bool(shape))
        else:
            other = self.make(elem, self.smaller_shape(shape), depth)
        return self.rng.sample([self.make(elem, shape, depth), other], 2)

    def converted(self, x: Expr, elem: str) -> Expr:
        if x.elem == elem:
            return x
        bound = x.bound if x.elem in FLOATS else 1 if x.elem == "bool" else 2 ** bits(x.elem)
        return Expr(
            f"{elem}({x.text})", elem, x.shape, bound if bound <= exact_limit(elem) else math.inf
        )

    def conversion(self, elem: str, shape: Shape, depth: int) -> Expr:
        return self.converted(self.make(self.header.any_of(ELEMS), shape, depth), elem)

    def operator(self, elem: str, shape: Shape, depth: int) -> Expr:
        if elem in FLOATS:
            return self.float_operator(elem, shape, depth)
        side, names = (
            elem,
            ["+", "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "min", "max", "cdiv"],
        )
        if elem == "bool":
            side = self.rng.choice([self.elem(), "bool"])
            names = ["==", "!="] + (
                ["&&", "||", "&", "|", "^"] if side == "bool" else ["<", "<=", ">", ">="]
            )
        name, (x, y) = self.rng.choice(names), self.pair(side, shape, depth)
        if name in ("&&", "||") and x.text in ("true", "false"):
            x, y = y, x  # on the left it could decide alone, and give a scalar
        text = f"{name}({x.text}, {y.text})" if name.isalpha() else f"({x.text} {name} {y.text})"
        return Expr(text, elem, shape)

    def float_operator(self, elem: str, shape: Shape, depth: int) -> Expr:
        name, (x, y) = self.rng.choice([*"++-**/%", "min", "max"]), self.pair(elem, shape, depth)
        if name == "%" or (name in "+-*" and self.rng.random() < 0.15):
            # On any floats: `abs` keeps this one rounding apart from those of its neighbours.
            return Expr(f"abs(abs({x.text}) {name} -abs({y.text}))", elem, shape)
        if name.isalpha():
            return Expr(f"{name}({x.text}, {y.text})", elem, shape, max(x.bound, y.bound))
        if name == "/":  # a quotient by an odd number is far from a tie, so an ulp does not show
            x, y = self.tamed(x, 100), self.tamed(y, 9)
            return Expr(f"round({x.text} / (2 * {y.text} + 1))", elem, shape, x.bound)
        limit = math.sqrt(exact_limit(elem)) if name == "*" else exact_limit(elem) / 2
        x, y = self.tamed(x, limit), self.tamed(y, limit)
        bound = x.bound * y.bound if name == "*" else x.bound + y.bound
        return Expr(f"({x.text} {name} {y.text})", elem, shape, bound)

    def unary(self, elem: str, shape: Shape, depth: int) -> Expr:
        if elem == "bool" and self.rng.random() < 0.3:
            return Expr(
                f"isnan({self.make(self.header.any_of(FLOATS), shape, depth).text})", elem, shape
            )
        names = (
            ["!"]
            if elem == "bool"
            else ["-", "abs"] + (["floor", "ceil", "round"] if elem in FLOATS else ["~"])
        )
        x = self.make(elem, shape, depth)
        return replace(x, text=f"({self.rng.choice(names)}({x.text}))")

    def selection(self, elem: str, shape: Shape, depth: int) -> Expr:
        x, y = self.pair(elem, shape, depth)
        if elem != "bool" and self.rng.random() < 0.2:
            z = self.make(elem, self.smaller_shape(shape), depth)
            bound = max(x.bound, y.bound, z.bound)
            return Expr(f"clamp({z.text}, {x.text}, {y.text})", elem, shape, bound)
        mask = self.make("bool", self.smaller_shape(shape), depth)
        return Expr(f"where({mask.text}, {x.text}, {y.text})", elem, shape, max(x.bound, y.bound))

    def reduction(self, elem: str, shape: Shape, depth: int) -> Expr | None:
        if not shape:
            source, along = self.shape(), ""
        elif 1 in shape:
            axis = self.rng.choice([a for a, n in enumerate(shape) if n == 1])
            source, along = changed(shape, axis, self.length(math.prod(shape))), f", axis = {axis}"
        else:
            return self.spread_reduction(elem, shape, depth)
        names = ["any", "all"] if elem == "bool" else ["sum", "sum", "prod", "max", "min"]
        name = self.rng.choice(names + ["argmax", "argmin"] * (elem == "i32") * 2)
        x = self.make(
            self.header.any_of(INTEGERS + FLOATS * 3) if name.startswith("arg") else elem,
            source,
            depth,
        )
        count = math.prod(source) // math.prod(shape) if name == "sum" else 1
        if name == "sum":
            x = self.tamed(x, exact_limit(elem) / count)
        elif name == "prod" and elem in FLOATS:  # signs, which no long product loses
            x = replace(x, text=f"where({x.text} < 0, {elem}(-1), {elem}(1))", bound=1)
        elif name == "prod":
            x = replace(x, text=f"({x.text} | {elem}(1))")
        return Expr(f"{name}({x.text}{along})", elem, shape, x.bound * count)

    def spread_reduction(self, elem: str, shape: Shape, depth: int) -> Expr | None:
        x = self.reduction(elem, changed(shape, self.rng.randrange(len(shape)), 1), depth)
        return x and Expr(f"broadcast({x.text}, {listed(shape)})", elem, shape, x.bound)

    def scan(self, elem: str, shape: Shape, depth: int) -> Expr | None:
        if not shape or elem == "bool":
            return None
        axis = self.rng.randrange(-len(shape), len(shape))
        x = self.tamed(self.make(elem, shape, depth), exact_limit(elem) / shape[axis])
        return Expr(f"cumsum({x.text}, axis = {axis})", elem, shape, x.bound * shape[axis])

    def product(self, elem: str, shape: Shape, depth: int, limit: float = EXACT) -> Expr | None:
        sides = {
            "f32": ["f32", "f32", "bf16", "f16"],
            "f64": ["f64"],
            "i32": [e for e in INTEGERS if bits(e) <= 32],
        }
        if len(shape) not in (2, 3) or elem not in sides:
            return None
        side, k = self.rng.choice(sides[elem]), self.length(math.prod(shape) // min(shape[-2:]))
        x = self.make(side, (*shape[:-1], k), self.rng.choice([0, depth]))
        if self.rng.random() < 0.3:
            y = self.make(side, (*shape[:-2], shape[-1], k), 0)
            y = replace(y, text=f"transpose({y.text})")
        else:
            y = self.make(side, (*shape[:-2], k, shape[-1]), self.rng.choice([0, depth]))
        x, y = self.tamed(x, math.sqrt(limit / k)), self.tamed(y, math.sqrt(limit / k))
        return Expr(f"dot({x.text}, {y.text})", elem, shape, x.bound * y.bound * k)

    def wrapped(self, form: str, elem: str, source: Shape, shape: Shape, depth: int) -> Expr:
        """Moves the elements of a tile of the shape `source`, which stands for {} in `form`."""
        x = self.make(elem, source, depth)
        return Expr(form.format(x.text), elem, shape, x.bound)

    def transposition(self, elem: str, shape: Shape, depth: int) -> Expr | None:
        if len(shape) < 2:
            return None
        order = self.rng.sample(range(len(shape)), len(shape))
        source = tuple(shape[order.index(axis)] for axis in range(len(shape)))
        return self.wrapped(f"transpose({{}}, {listed(order)})", elem, source, shape, depth)

    def reshaping(self, elem: str, shape: Shape, depth: int) -> Expr | None:
        if not shape:
            return None
        count = math.prod(shape)
        rows = self.rng.choice([n for n in range(1, count + 1) if count % n == 0])
        source = self.rng.choice(
            [(count,), (rows, count // rows), (*shape[:3], 1, math.prod(shape[3:]))]
        )
        return self.wrapped(f"reshape({{}}, {listed(shape)})", elem, source, shape, depth)

    def joining(self, elem: str, shape: Shape, depth: int) -> Expr | None:
        if math.prod(shape) == 1:
            return None
        axis = self.rng.choice([a for a, n in enumerate(shape) if n > 1])
        n, first = (
            shape[axis],
            self.rng.choice([shape[axis] // 2, self.rng.randrange(1, shape[axis])]),
        )
        if n % first == 0 and self.rng.random() < 0.5:
            form = f"repeat({{}}, {n // first}, axis = {axis})"
            return self.wrapped(form, elem, changed(shape, axis, first), shape, depth)
        x, y = (self.make(elem, changed(shape, axis, count), depth) for count in (first, n - first))
        return Expr(
            f"concat({x.text}, {y.text}, axis = {axis})", elem, shape, max(x.bound, y.bound)
        )

    def rotation(self, elem: str, shape: Shape, depth: int) -> Expr | None:
        if not shape:
            return None
        axis, *others = self.rng.sample(range(len(shape)), len(shape))
        shift = self.rng.choice([self.rng.randint(-20, 20), self.rng.choice(self.indices)])
        forms = [f"flip({{}}, axis = {axis})", f"roll({{}}, {shift}, axis = {axis})"]
        if others:
            stride = f"stride = {self.rng.randint(1, 3)}, stride_axis = {others[0]}"
            forms.append(f"roll({{}}, {shift}, axis = {axis}, {stride})")
        return self.wrapped(self.rng.choice(forms), elem, shape, shape, depth)

    def gathering(self, elem: str, shape: Shape, depth: int) -> Expr | None:
        if not shape:
            return None
        axis = self.rng.randrange(len(shape))
        n = self.length(math.prod(shape) // shape[axis])
        positions = self.make("i32", shape, min(depth, 1)).text
        form = f"gather({{}}, {positions} % {n}, axis = {axis})"
        return self.wrapped(form, elem, changed(shape, axis, n), shape, depth)

    def slicing(self, elem: str, shape: Shape, depth: int) -> Expr | None:
        source = tuple(self.rng.choice([n, n + 1, n + 5, 2 * n]) for n in shape) or self.shape()
        if math.prod(source) > self.max_elements:
            return None
        return self.part(self.make(elem, source, depth), shape)

    def making(self, elem: str, shape: Shape, depth: int) -> Expr | None:
        if not shape:
            return None
        tile, axis = f"{elem}[{listed(shape)}]", self.rng.randrange(len(shape))
        if self.is_seeded and self.rng.random() < 0.5:
            return self.converted(
                Expr(f"(prng_bits(u32[{listed(shape)}]) % 251)", "u32", shape), elem
            )
        if elem != "bool" and shape[axis] < 128 and self.rng.random() < 0.5:
            return Expr(f"iota({tile}, axis = {axis})", elem, shape, shape[axis])
        if self.rng.random() < 0.3:
            return self.wrapped(f"full({tile}, {{}})", elem, (), shape, depth)
        return self.wrapped(
            f"broadcast({{}}, {listed(shape)})", elem, self.smaller_shape(shape), shape, depth
        )

    def bitcast(self, elem: str, shape: Shape, depth: int) -> Expr | None:
        """Only from integers, since the bits of a zero or a NaN are open."""
        source = self.header.any_of(INTEGERS)
        if elem == "bool":
            return None
        if bits(source) == bits(elem):
            return Expr(f"bitcast({self.make(source, shape, depth).text}, {elem})", elem, shape)
        if (
            len(shape) < 2
            or shape[-2] * bits(elem) % bits(source)
            or math.prod(shape) > self.max_elements
        ):
            return None
        x = self.make(
            source, changed(shape, len(shape) - 2, shape[-2] * bits(elem) // bits(source)), depth
        )
        return Expr(f"bitcast({x.text}, {elem})", elem, shape)

"""A random kernel's header: its grid, and operands with random windows, made as the body asks."""

import math
import random
from dataclasses import dataclass, field

import numpy as np

Shape = tuple[int, ...]

INTEGERS = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"]
FLOATS = ["f16", "bf16", "f32", "f64"]
ELEMS = ["bool", *INTEGERS, *FLOATS]
SMALL = 8  # the bound of the tame floats in inputs


def bits(elem: str) -> int:
    return 8 if elem == "bool" else int(elem.lstrip("biuf"))


def numpy_type(elem: str) -> np.dtype:
    special = {"bool": "?", "bf16": "V2"}
    return np.dtype(special.get(elem, f"{elem[0]}{bits(elem) // 8}"))


def listed(items) -> str:
    return ", ".join(map(str, items))


def spelt(shape: Shape) -> list[tuple[int, str]]:
    return [(n, str(n)) for n in shape]


@dataclass(frozen=True)
class Expr:
    """Source text and its type.

    A float with a finite `bound` holds whole numbers up to that size, so sums and products of it
    are exact, however they are ordered or fused. Any other float may hold anything, NaN too.
    """

    text: str
    elem: str
    shape: Shape
    bound: float = math.inf


@dataclass
class Operand:
    name: str
    mode: str
    elem: str
    dims: Shape
    data: np.ndarray | None
    tolerance: float = 0.0  # relative, for an output of transcendentals


@dataclass
class Axis:
    name: str
    length: int
    spelling: str  # a run-time size, or the length itself
    is_seq: bool


@dataclass
class Extent:
    """One dimension of an operand, and how steps move along it."""

    length: int
    spelling: str
    block: int | str
    index: str


@dataclass
class Header:
    rng: random.Random
    is_for_tpu: bool  # it keeps to the layout rule, and has no 64-bit tiles
    lines: list[str] = field(default_factory=list)
    axes: list[Axis] = field(default_factory=list)
    operands: list[Operand] = field(default_factory=list)
    sizes: dict[str, int] = field(default_factory=dict)
    params: dict[str, int] = field(default_factory=dict)
    names: int = 0
    is_huge: bool = False  # its arrays outgrow the caches, so its body must be short

    def __post_init__(self) -> None:
        self.data_rng = np.random.default_rng(self.rng.getrandbits(64))
        self.params["p"] = self.rng.randint(-9, 40)
        self.lines.append("param p: i64;")
        if self.is_for_tpu:
            self.lines.append("budget vmem = 128MiB;")
        self.add_axes()
        if self.axes:
            axes = (f"{'seq ' * a.is_seq}{a.name} < {a.spelling}" for a in self.axes)
            self.lines.append(f"grid {listed(axes)};")

    def fresh(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def any_of(self, elems: list[str]) -> str:
        return self.rng.choice([e for e in elems if not self.is_for_tpu or bits(e) < 64])

    def named(self, text: object, declaration: str) -> str:
        """Now and then a name that the header gives to the text, else the text itself."""
        if text == "_" or self.rng.random() < 0.93:
            return str(text)
        name = self.fresh("H")
        value = f"in ({text}, 1)" if declaration == "tune" else f"= {text}"
        self.lines.append(f"{declaration} {name} {value};")
        return name

    def new_size(self, value: int) -> str:
        name = self.fresh("S")
        self.sizes[name] = value
        self.lines.append(f"size {name};")
        return name

    def add_axes(self) -> None:
        for name in ["i", "j"][: self.rng.choice([0, 1, 1, 2])]:
            self._add_axis(name, is_seq=False)
        if self.rng.random() < 0.4:
            self._add_axis("k", is_seq=True)

    def _add_axis(self, name: str, is_seq: bool) -> None:
        """Each axis has a table that permutes it, which also gives a run-time size its value."""
        length = self.rng.choices([0, 1, 2, 3], [1, 20, 20, 20])[0]
        spelling = name.upper() if self.rng.random() < 0.6 or not length else str(length)
        if not spelling.isdigit():
            self.sizes[spelling] = length
            self.lines += [f"size {spelling};", f"require {spelling} >= {min(length, 1)};"]
        self.axes.append(Axis(name, length, spelling, is_seq))
        order = self.data_rng.permutation(length).astype(np.int32)
        self.operands.append(Operand(f"order_{name}", "in", "i32", (length,), order))
        self.lines.append(f"in order_{name}: i32[{spelling}] @smem;")

    def _data(self, elem: str, dims: Shape, is_tame: bool) -> np.ndarray:
        values = self.data_rng.integers(-SMALL, SMALL + 1, dims)
        if elem == "bool":
            return values > self.rng.choice([-7, 0, 7])
        if elem in INTEGERS:
            anything = self.data_rng.integers(0, 2**64, dims, dtype=np.uint64)
            return (values if is_tame else anything).astype(numpy_type(elem))
        if not is_tame:
            odd = self.data_rng.choice([np.nan, np.inf, -np.inf, -0.0, 6e4], dims)
            is_odd = self.data_rng.random(dims) < self.rng.choice([0.003, 0.1])
            values = np.where(is_odd, odd, 40 * self.data_rng.standard_normal(dims))
        if elem == "bf16":
            return (values.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16).view("V2")
        return values.astype(numpy_type(elem))

    def _moving(self, axis: Axis, block: int | str, is_input: bool) -> Extent:
        """Blocks along a grid axis, the last of them perhaps ragged."""
        size = 1 if block == "_" else int(block)
        short = self.rng.choice([0, self.rng.randrange(size)]) if axis.length else 0
        i, n = axis.name, axis.spelling
        indices = [i, i, i, f"{n} - 1 - {i}"]
        if is_input:
            indices += [f"order_{i}[{i}]", f"{i} / 2", f"min({i} + 1, {n} - 1)"]
        length, spelling = axis.length * size - short, f"{n} * {size} - {short}"
        if self.rng.random() < 0.4:
            spelling = self.new_size(length)
            self.lines.append(f"require cdiv({spelling}, {size}) == {n};")
            if not is_input:  # a run reads the size off an input
                self.array("in", "u8", [(length, spelling)], " @hbm")
        return Extent(length, spelling, block, self.rng.choice(indices))

    def _still(self, block: int, is_input: bool) -> Extent:
        lengths = [block] * 3 + [self.rng.randint(1, block)] + [block + 3] * is_input
        length = self.rng.choice(lengths)
        if not is_input or self.rng.random() < 0.8:
            return Extent(length, str(length), block, "0")
        return Extent(length, self.new_size(length), block, "0")

    def must_be_whole(self, shape: Shape) -> list[int]:
        """The dimensions of a block that the layout rule does not let differ from the array's."""
        if not self.is_for_tpu:
            return []
        multiples = (1024,) if len(shape) == 1 else (*[1] * (len(shape) - 2), 8, 128)
        return [d for d, n in enumerate(shape) if n % multiples[d]]

    def extents(
        self, shape: Shape, free: list[Axis], needed: list[Axis], is_input: bool
    ) -> list[Extent]:
        """The block may move along the `free` axes, and must along those `needed`."""
        axes = [axis for axis in free if axis in needed or self.rng.random() < 0.6]
        places = self.rng.sample(range(len(shape) + len(axes)), len(axes))
        whole = self.must_be_whole(shape)
        along = dict(zip(places, axes, strict=True))
        extents = [
            Extent(block, str(block), block, "0")
            if d in whole
            else self._moving(along.pop(d), block, is_input)
            if d in along
            else self._still(block, is_input)
            for d, block in enumerate(shape)
        ]
        if along and self.is_for_tpu and len(shape) == 1:
            extents.insert(0, Extent(1, "1", "_", "0"))
        for axis in along.values():
            place = self.rng.randint(0, len(extents) - 2 * self.is_for_tpu)
            extents.insert(place, self._moving(axis, "_", is_input))
        return extents

    def _window(self, extents: list[Extent], is_input: bool) -> str:
        block = f" block[{listed(self.named(e.block, 'tune') for e in extents)}]"
        if is_input and self.rng.random() < 0.2:
            starts = (
                f"({e.index}) * {str(e.block).replace('_', '1')} + {self.rng.randint(-2, 2)}"
                for e in extents
            )
            return f"{block} offset({listed(starts)})"
        is_whole = all(e.index == "0" and e.spelling == str(e.block) for e in extents)
        if is_whole and self.rng.random() < 0.7:
            return ""
        return f"{block} at({listed(self.named(e.index, 'let') for e in extents)})"

    def array(
        self, mode: str, elem: str, dims: list[tuple[int, str]], clauses: str, is_tame: bool = True
    ) -> str:
        """Declares an operand, and gives its name. `dims` has each length and its spelling."""
        name, lengths = self.fresh("x" if mode == "in" else "y"), tuple(n for n, _ in dims)
        kind = self.named(elem, "type")
        if self.rng.random() < 0.05:
            clauses += f" if {self.named('true', 'const')}; {mode} {name}: u8[1] if false"
        self.lines.append(f"{mode} {name}: {kind}[{listed(text for _, text in dims)}]{clauses};")
        data = None if mode == "out" else self._data(elem, lengths, is_tame)
        self.operands.append(Operand(name, mode, elem, lengths, data))
        return name

    def block_clauses(self, mode: str, elem: str) -> str:
        pad = f" pad({'true' if elem == 'bool' else self.rng.randint(1, SMALL)})"
        buffers = f" buffers({self.rng.randint(1, 3)})"
        return pad * (mode != "out" and self.rng.random() < 0.4) + buffers * (
            self.rng.random() < 0.2
        )

    def operand(
        self, mode: str, elem: str, shape: Shape, *, is_tame: bool = True, per_chain: bool = False
    ) -> Expr:
        """Declares an operand with blocks of this shape. A `per_chain` one stays put along `k`."""
        is_input = mode == "in"
        free = [a for a in self.axes if not (a.is_seq and per_chain)]
        needed = [a for a in self.axes if not (is_input or a.is_seq)]
        extents = self.extents(shape, free, needed, is_input)
        window = self._window(extents, is_input)
        clauses = window and window + self.block_clauses(mode, elem)
        name = self.array(mode, elem, [(e.length, e.spelling) for e in extents], clauses, is_tame)
        return Expr(name, elem, shape, SMALL if is_tame else math.inf)

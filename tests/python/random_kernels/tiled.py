"""Kernels in the shape that people write: all operands share a few large, ragged dimensions.

These reach what the host does for speed: edges, kept results, strips of rows and streamed stores.
"""

from collections.abc import Callable

from .expressions import Expressions, Maker
from .header import Axis, Extent, Header, Shape
from .statements import Body

BLOCKS = [1, 2, 4, 6, 8, 13, 16, 24, 32, 40, 48, 64, 96, 128]
ROWS = [3, 20, 72, 200, 256, 512, 777, 1024]
STREAMED_ELEMENTS = 5_000_000


class TiledHeader(Header):
    """A block dimension as long as an axis's blocks moves along that axis."""

    def add_axes(self) -> None:
        self.row = self.rng.choice(ROWS)
        self.tilings: dict[str, Extent] = {}
        self.is_huge = self.rng.random() < 0.04 and self.row >= 200
        names = "i" if self.is_huge else self.rng.choice(["i", "ij", "ik", "ijk", "ijk"])
        for name, block in zip(names, self.rng.sample(BLOCKS, 3), strict=False):
            most = self.rng.choice([1, 3, 3, 5])
            length = self.rng.choice([most * block, *[self.rng.randint(1, most * block)] * 3])
            length += STREAMED_ELEMENTS // self.row * self.is_huge
            spelling = self.new_size(length) if self.rng.random() < 0.6 else str(length)
            self.array("in", "u8", [(length, spelling)], " @hbm")  # a run reads the size off it
            self.tilings[name] = Extent(length, spelling, block, name)
            self.axes.append(
                Axis(name, -(-length // block), f"cdiv({spelling}, {block})", name == "k")
            )

    def extents(
        self, shape: Shape, free: list[Axis], needed: list[Axis], is_input: bool
    ) -> list[Extent]:
        unused = {self.tilings[axis.name].block: self.tilings[axis.name] for axis in free}
        extents = [unused.pop(n, None) or Extent(n, str(n), n, "0") for n in shape]
        left = [axis for axis in needed if self.tilings[axis.name].block in unused]
        return [Extent(axis.length, axis.spelling, "_", axis.name) for axis in left] + extents


class TiledExpressions(Expressions):
    header: TiledHeader
    max_elements = 70000

    def elem(self) -> str:
        return self.rng.choice(["f32", "f32", "f32", self.favourite])

    def blocks(self) -> list[int]:
        return [int(tiling.block) for tiling in self.header.tilings.values()]

    def length(self, others: int) -> int:
        lengths = [*self.blocks(), self.blocks()[-1], self.header.row]
        return self.rng.choice([n for n in lengths if n * others <= self.max_elements] or [1])

    def shape(self) -> Shape:
        rows, *others = self.blocks()
        shape = (rows, others[0] if "j" in self.header.tilings else self.header.row)
        if self.header.is_huge or self.rng.random() < 0.7:
            return shape
        first = self.length(1)
        return self.rng.choice([(first, self.length(first)), (first,), (rows, 1), shape[::-1]])

    def makers(self) -> list[Maker]:
        if self.header.is_huge:
            return [self.operator, self.selection]
        usual = [self.operator] * 8 + [self.product] * 4 + [self.reduction] * 3
        return super().makers() + usual * 2


class TiledBody(Body):
    def kinds(self) -> list[Callable[[], object]]:
        usual = [self.accumulation] * 3 + [self.binding] * 3
        return super().kinds() + (usual + [self.transcendental] * (self.nesting == 0)) * 6

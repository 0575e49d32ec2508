"""A whole random kernel: statements, then outputs that show every variable."""

import random
from dataclasses import dataclass

from .expressions import Expressions
from .header import Header, Operand
from .statements import Body
from .tiled import TiledBody, TiledExpressions, TiledHeader
from .transfers import BodyWithTransfers


@dataclass
class Kernel:
    lines: list[str]
    sizes: dict[str, int]
    params: dict[str, int]
    operands: list[Operand]
    is_for_tpu: bool
    may_leave_bounds: bool

    def source(self) -> str:
        return "kernel sample {\n" + "".join(f"  {line}\n" for line in self.lines) + "}\n"


def empty_body(seed: int) -> Body:
    """Seeds take turns: a kernel that a TPU can run, a tiled one, and one with no rules."""
    rng = random.Random(seed)
    if seed % 3 == 1:
        return TiledBody(TiledExpressions(TiledHeader(rng, is_for_tpu=False)))
    return BodyWithTransfers(Expressions(Header(rng, is_for_tpu=seed % 3 == 0)))


def random_kernel(seed: int) -> Kernel:
    body = empty_body(seed)
    header, rng = body.header, body.rng
    if rng.random() < 0.1:
        body.exprs.is_seeded = True
        body.emit(f"prng_seed(7, {body.exprs.index(5)});")
    body.statements(0 if header.is_huge else rng.choice([0, 1, 1, 2, 3, 5, 8]))
    for target in body.targets:
        if target.text[0] in "vs":
            body.show(target)
    for _ in range(rng.randint(1, 2)):
        body.show(body.any_value(is_tile=True))
    if rng.random() < 0.3 and not header.is_huge:
        body.transcendental()
    may_leave_bounds = rng.random() < 0.05
    if may_leave_bounds:
        body.unchecked_slice()
    lines = header.lines + body.scratch + body.lines
    return Kernel(
        lines, header.sizes, header.params, header.operands, header.is_for_tpu, may_leave_bounds
    )

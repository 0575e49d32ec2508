"""Random statements that move data between memory spaces: copies, pipelines and SMEM."""

from collections.abc import Callable
from dataclasses import replace

from .header import SMALL, Expr, listed, spelt
from .statements import Body


class BodyWithTransfers(Body):
    def kinds(self) -> list[Callable[[], object]]:
        kinds = [self.copy_in, self.copy_within, self.scalar_memory]
        kinds += [self.pipeline] * 2 * (self.nesting < 2)
        return super().kinds() + kinds + [self.copy_out] * (self.nesting == 0)

    def scratch_for(self, x: Expr, space: str = "") -> Expr:
        name = self.header.fresh("s")
        self.emit(f"scratch {name}: {x.elem}[{listed(x.shape)}]{space};")
        return replace(x, text=name)

    def far_input(self, like: Expr) -> Expr:
        """A view in HBM with this type: part of a larger operand."""
        dims = tuple(self.rng.choice([n, n, n + 3]) for n in like.shape)
        space = self.rng.choice([" @hbm", " @any"])
        whole = Expr(self.header.array("in", like.elem, spelt(dims), space), like.elem, dims, SMALL)
        return self.exprs.part(whole, like.shape)

    def copy(self, source: str, destination: str) -> None:
        if self.rng.random() < 0.5:
            self.emit(f"sync_copy({source}, {destination});")
            return
        done = self.header.fresh("done")
        self.emit(
            f"{{ scratch {done}: dma_sem; let c = copy({source}, {destination}, {done});"
            " start(c); wait(c); }"
        )

    def copy_in(self) -> None:
        """Into new scratch, or over part of memory that was in use."""
        views = self.views()
        target = self.some_part(self.rng.choice(views)) if views else None
        if not target or not target.shape or self.rng.random() < 0.4:
            target = self.scratch_for(self.new_target("s"))
            self.declare(target)
        self.copy(self.far_input(target).text, target.text)

    def copy_within(self) -> None:
        """From one half of a view to the other, or from its even positions to its odd ones."""
        whole = self.rng.choice(self.views()) if self.views() else None
        axis = self.rng.randrange(len(whole.shape)) if whole else 0
        if whole and (half := whole.shape[axis] // 2):
            cuts = [(f":{half}", f"{half} +: {half}"), (f"0:{2 * half}:2", f"1:{2 * half}:2")]
            sides = self.rng.sample(self.rng.choice(cuts), 2)
            self.copy(*(f"{whole.text}[{':, ' * axis}{side}]" for side in sides))

    def copy_out(self) -> None:
        """Each step writes its own part of an output that all chains share."""
        value, axes = self.any_value(is_tile=True), self.header.axes
        if len(value.shape) + len(axes) > 8:
            return
        dims = [(axis.length, axis.spelling) for axis in axes] + spelt(value.shape)
        name, staged = self.header.array("out", value.elem, dims, " @hbm"), self.scratch_for(value)
        self.emit(f"{staged.text} = {value.text};")
        self.copy(staged.text, f"{name}[{listed([*(axis.name for axis in axes), ':'])}]")

    def scalar_memory(self) -> None:
        count, elem = self.rng.randint(1, 9), self.exprs.elem()
        memory = self.scratch_for(Expr("", elem, (count,), SMALL), " @smem")
        self.copy(self.far_input(memory).text, memory.text)
        self.exprs.values.append(Expr(f"{memory.text}[{self.exprs.index(count)}]", elem, (), SMALL))
        place = Expr(f"{memory.text}[{self.exprs.index(count)}]", elem, (), SMALL)
        self.emit(f"{place.text} = {self.value_for(place)};")

    def pipeline(self) -> None:
        """Fills scratch in HBM block by block, perhaps updates it, and brings it near."""
        array = self.new_target("s")
        far = self.scratch_for(array, " @hbm")
        self.pipeline_over(far, "out", None)
        if self.rng.random() < 0.7:
            self.pipeline_over(far, self.rng.choice(["out", "inout"]), self.rng.choice([None, far]))
        near = self.scratch_for(array)
        self.copy(far.text, near.text)
        self.declare(near)

    def pipeline_over(self, far: Expr, mode: str, source: Expr | None) -> None:
        """Writes `far` from `source`, which may be `far` itself, or else from a new input."""
        cut = self.rng.sample(range(len(far.shape)), min(len(far.shape), 2))
        block = tuple(
            self.rng.randint((n + 2) // 3, n + 1) if d in cut else n
            for d, n in enumerate(far.shape)
        )
        whole = self.header.must_be_whole(block)
        block = tuple(far.shape[d] if d in whole else n for d, n in enumerate(block))
        names = {d: self.header.fresh("q") for d in cut}
        axes = listed(f"{q} < cdiv({far.shape[d]}, {block[d]})" for d, q in names.items())
        index = [names.get(d, "0") for d in range(len(block))]
        lagging = [self.rng.choice([q, q, f"{q} / 2", f"max({q} - 1, 0)"]) for q in index]
        source = source or self.far_input(replace(far, elem=self.exprs.elem()))
        read = replace(source, text=self.header.fresh("x"), shape=block)
        written = replace(far, text=self.header.fresh("y"), shape=block)
        with self.scope(f"pipeline {axes}", names[cut[0]]):
            for way, x, view, at in (("in", read, source, lagging), (mode, written, far, index)):
                window = f"block[{listed(block)}] at({listed(at)})"
                clauses = self.header.block_clauses(way, x.elem)
                self.emit(f"{way} {x.text} = {view.text} {window}{clauses};")
            self.exprs.values += [read] + [written] * (mode == "inout")
            self.statements(self.rng.randint(0, 1))
            self.emit(f"{written.text} = {self.value_for(written)};")

"""Random statements over the expressions: variables, memory, control flow, functions, outputs."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace

from .expressions import EXACT, Expressions, changed
from .header import FLOATS, INTEGERS, SMALL, Expr, Shape, listed, spelt

STORED_BOUND = 256  # of the floats in a variable
MAX_ADDITIONS = 128  # into one accumulator, along a chain
SMOOTH = ["exp({})", "exp2({})", "expm1({})", "tanh({})", "sigmoid({})", "erf({})", "sin({})"]
SMOOTH += ["cos({})", "log1p({})", "sqrt({})"]
SMOOTH += ["log(abs({}))", "log2(abs({}))", "rsqrt(abs({}))", "pow(abs({}), 1.5)", "({}) / 7.3"]
COMPOUND = ["+=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="]
TOLERANCES = {"f16": 2e-3, "bf16": 2e-2, "f32": 1e-6, "f64": 2e-15}


class Body:
    def __init__(self, exprs: Expressions) -> None:
        self.header, self.rng, self.exprs = exprs.header, exprs.rng, exprs
        self.lines: list[str] = []
        self.scratch: list[str] = []  # the header's, which goes after its operands
        self.targets: list[Expr] = []
        self.nesting = 0
        has_chains = any(axis.is_seq for axis in self.header.axes)
        self.first_step, self.last_step = ("first(k)", "last(k)") if has_chains else ("true",) * 2

    def emit(self, line: str) -> None:
        self.lines.append("  " * self.nesting + line)

    def depth(self) -> int:
        return self.rng.choice([0, 1, 1, 2, 2, 3])

    def any_value(self, *, is_tile: bool = False) -> Expr:
        shape = self.exprs.shape() if is_tile or self.rng.random() < 0.85 else ()
        return self.exprs.make(self.exprs.elem(), shape, self.depth())

    def value_for(self, target: Expr) -> str:
        shape = self.exprs.smaller_shape(target.shape) if self.rng.random() < 0.4 else target.shape
        return self.exprs.tamed(
            self.exprs.make(target.elem, shape, self.depth()), target.bound
        ).text

    def new_target(self, stem: str) -> Expr:
        bound = self.rng.choice([STORED_BOUND, STORED_BOUND, math.inf])
        return Expr(self.header.fresh(stem), self.exprs.elem(), self.exprs.shape(), bound)

    def declare(self, target: Expr) -> None:
        self.targets.append(target)
        self.exprs.values.append(target)

    @contextmanager
    def scope(self, opening: str, counter: str | None = None, first: str = "") -> Iterator[None]:
        lists = [self.targets, self.exprs.values, self.exprs.indices]
        lengths = [len(names) for names in lists]
        self.emit(f"{opening} {{ {first}".strip())
        self.nesting += 1
        self.exprs.indices += [counter] * 2 if counter else []
        yield
        self.nesting -= 1
        self.emit("}")
        for names, length in zip(lists, lengths, strict=True):
            del names[length:]

    def binding(self) -> None:
        value, name = self.any_value(), self.header.fresh("a")
        self.emit(f"let {name} = {value.text};")
        self.exprs.values.append(replace(value, text=name))

    def variable(self, target: Expr | None = None) -> Expr:
        if not target:
            target = self.new_target("v")
            target = replace(target, shape=self.rng.choice([target.shape, target.shape, ()]))
        dims = f"[{listed(target.shape)}]" if target.shape else ""
        self.emit(f"var {target.text}: {target.elem}{dims} = {self.value_for(target)};")
        self.declare(target)
        return target

    def memory(self) -> None:
        target = self.new_target("s")
        declaration = f"scratch {target.text}: {target.elem}[{listed(target.shape)}];"
        start = f"{target.text} = {self.value_for(target)};"
        if self.nesting == 0 and self.rng.random() < 0.6:
            self.scratch.append(declaration)
            self.emit(f"if {self.first_step} {{ {start} }}")
        else:
            self.emit(f"{declaration} {start}")
        self.declare(target)

    def updated_operand(self) -> None:
        operand = self.header.operand("inout", self.exprs.elem(), self.exprs.shape())
        self.declare(replace(operand, bound=STORED_BOUND))
        self.assignment()

    def views(self) -> list[Expr]:
        return [target for target in self.targets if target.text[0] in "syw"]

    def some_part(self, x: Expr) -> Expr:
        kept = [n for n in x.shape if self.rng.random() < 0.85]
        shape = tuple(self.rng.choice([n, self.rng.randint(1, n)]) for n in kept)
        return self.exprs.part(x, shape) or x

    def view(self) -> None:
        views = self.views()
        part = self.some_part(self.rng.choice(views)) if views else None
        if part and part.shape:
            name = self.header.fresh("w")
            self.emit(f"view {name} = {part.text};")
            self.declare(replace(part, text=name))

    def assignment(self) -> None:
        if not self.targets:
            self.variable()
        target = self.rng.choice(self.targets)
        if self.rng.random() < 0.5:
            target = self.some_part(target)
        is_compound = target.elem in INTEGERS and self.rng.random() < 0.7
        operator = self.rng.choice(COMPOUND) if is_compound else "="
        self.emit(f"{target.text} {operator} {self.value_for(target)};")

    def shuffle(self) -> None:
        """Stores into a target what is read from other elements of it; an old value lives on."""
        if not any(target.shape for target in self.targets):
            self.memory()
        whole = self.rng.choice([target for target in self.targets if target.shape])
        if self.rng.random() < 0.5:
            old, name = self.some_part(whole), self.header.fresh("a")
            self.emit(f"let {name} = {old.text};")
            self.exprs.values.append(replace(old, text=name))
        target = self.some_part(whole)
        source = self.exprs.part(whole, target.shape) or target
        forms = ["{}"] * 2
        for axis, length in enumerate(target.shape):
            forms += [f"flip({{}}, axis = {axis})", f"roll({{}}, 1, axis = {axis})"]
            forms += [f"{{}}[{':, ' * axis}{self.rng.randrange(length)} +: 1]"]
        if len(target.shape) > 1:
            forms += [f"reshape(transpose({{}}), {listed(target.shape)})"] * 2
        moved = self.rng.choice(forms).format(source.text)
        if target.elem != "bool" and self.rng.random() < 0.5:
            moved = f"max({moved}, {self.value_for(target)})"
        self.emit(f"{target.text} = {moved};")

    def partly_defined(self) -> None:
        """Scratch of which only the first part is written, and only that part picked."""
        memory, name = self.new_target("s"), self.header.fresh("a")
        axis = self.rng.randrange(len(memory.shape))
        count = self.rng.randint(1, memory.shape[axis])
        part = self.value_for(replace(memory, shape=changed(memory.shape, axis, count)))
        dims = listed(memory.shape)
        self.emit(
            f"scratch {memory.text}: {memory.elem}[{dims}];"
            f" {memory.text}[{':, ' * axis}:{count}] = {part};"
            f" let {name} = where(iota(i32[{dims}], axis = {axis}) < {count},"
            f" {memory.text}, {self.value_for(memory)});"
        )
        self.exprs.values.append(replace(memory, text=name))

    def exchange(self) -> None:
        """A loop in which two variables take each other's values."""
        a = self.variable()
        b = self.variable(replace(a, text=self.header.fresh("v")))
        with self.any_loop():
            self.emit(f"{{ let old = {a.text}; {a.text} = {b.text}; {b.text} = old; }}")
            self.statements(self.rng.randint(0, 1))

    def assertion(self) -> None:
        self.emit(f'assert({self.exprs.index(3)} < 3, "holds");')

    def index_from_data(self) -> None:
        name = self.header.fresh("a")
        self.emit(f"let {name} = int({self.exprs.make('i32', (), 1).text});")
        self.exprs.indices += [name] * 2

    def rows_of_a_whole_operand(self) -> None:
        """Walks an operand without `block` whose first dimension is a run-time size."""
        row, rows = self.new_target("v"), self.rng.randint(0, 6)
        size, counter = self.header.new_size(rows), self.header.fresh("n")
        name = self.header.array("in", row.elem, [(rows, size), *spelt(row.shape)], "")
        self.emit(f"var {row.text} = zeros({row.elem}[{listed(row.shape)}]);")
        self.declare(row)
        with self.scope(f"for {counter} in 0..dim({name}, 0)", counter):
            self.exprs.values.append(Expr(f"{name}[{counter}]", row.elem, row.shape, SMALL))
            self.emit(f"{row.text} = {self.value_for(row)};")

    def function(self) -> None:
        """One that sees and assigns what is before it, and takes a value and perhaps a view."""
        name, argument = self.header.fresh("fn"), self.any_value()
        views = self.views()
        given = [argument, *self.rng.sample(views, min(len(views), 1))]
        inside = [replace(x, text=self.header.fresh(s)) for x, s in zip(given, "aw", strict=False)]
        results = [self.new_target("v") for _ in range(2)]
        with self.scope(f"fn {name}({', view '.join(x.text for x in inside)})"):
            self.exprs.values.append(inside[0])
            for view in inside[1:]:
                self.declare(view)
            self.statements(self.rng.randint(0, 2))
            values = (
                self.exprs.tamed(self.exprs.make(r.elem, r.shape, 1), r.bound) for r in results
            )
            self.emit(f"return {listed(value.text for value in values)};")
        for result in results:
            self.emit(
                f"var {result.text}: {result.elem}[{listed(result.shape)}] = "
                f"{'false' if result.elem == 'bool' else 0};"
            )
            self.declare(result)
        call = f"{listed(r.text for r in results)} = {name}({listed(x.text for x in given)});"
        for _ in range(self.rng.randint(1, 2)):
            self.emit(call)

    def accumulator(self, elem: str, shape: Shape) -> str:
        """Declares one that starts at zero: a variable, or scratch or an output along the chain."""
        name, place = self.header.fresh("acc"), 1 if self.nesting else self.rng.random()
        if place > 0.6:
            self.emit(f"var {name} = zeros({elem}[{listed(shape)}]);")
            return name
        if place > 0.25:
            self.scratch.append(f"scratch {name}: {elem}[{listed(shape)}];")
        else:
            name = self.header.operand("out", elem, shape, per_chain=True).text
        self.emit(f"if {self.first_step} {{ {name} = 0; }}")
        return name

    def accumulation(self) -> None:
        """The `acc += dot(a, b)` of a matmul or a filter's taps, along a chain or in a loop."""
        elem, shape = self.header.any_of(["f32"] * 4 + ["f64", "i32"]), self.exprs.shape()
        name, limit = self.accumulator(elem, shape), EXACT / MAX_ADDITIONS
        with self.counted_loop() if self.rng.random() < 0.4 else nullcontext():
            term = self.rng.random() < 0.8 and self.exprs.product(elem, shape, 1, limit)
            term = term or self.exprs.tamed(self.exprs.make(elem, shape, 2), limit)
            self.emit(f"{name} {self.rng.choice(['+=', '+=', '+=', '-='])} {term.text};")
        total = Expr(name, elem, shape, EXACT)
        self.exprs.values.append(total)
        if self.nesting == 0 and name.startswith("acc"):
            self.show(total)

    def kinds(self) -> list[Callable[[], object]]:
        """The statements that may come next, the likelier ones more often."""
        kinds = [self.binding, self.variable, self.memory, self.view, self.accumulation] * 2
        kinds += [self.shuffle] * 4 + [self.assignment] * (4 + 6 * self.nesting)
        kinds += [self.partly_defined, self.index_from_data, self.rows_of_a_whole_operand]
        kinds += [self.assertion] + [self.exchange] * 2 * (self.nesting < 2)
        kinds += [self.branch, self.branch, self.loop, self.loop, self.function] * (
            self.nesting < 2
        )
        return kinds + [self.updated_operand] * 2 * (self.nesting == 0)

    def statements(self, count: int) -> None:
        for _ in range(count):
            self.rng.choice(self.kinds())()

    def branch(self) -> None:
        by_index = f"{self.exprs.index(3)} < {self.rng.randint(1, 2)}"
        with self.scope(f"if {self.rng.choice([by_index, self.exprs.make('bool', (), 2).text])}"):
            self.statements(self.rng.randint(1, 2))
        if self.rng.random() < 0.5:
            with self.scope("else"):
                self.statements(1)

    def counted_loop(self):
        counter, step = self.header.fresh("n"), self.rng.choice(["", "", " step 2"])
        forms = [
            f"for {counter} in {self.rng.randint(0, 1)}..{self.rng.randint(1, 5)}{step}",
            f"for {counter} in -1..{self.exprs.index(5)}{step}",
        ]
        if self.rng.random() < 0.15:  # its counter is left out, since constants may divide by zero
            return self.scope(f"unroll for {counter} in 0..2")
        return self.scope(self.rng.choice(forms), counter)

    def any_loop(self):
        if self.rng.random() < 0.6:
            return self.counted_loop()
        counter = self.header.fresh("n")
        self.emit(f"var {counter} = {self.exprs.index(4)};")
        return self.scope(f"while {counter} > 0", counter, f"{counter} -= 1;")

    def loop(self) -> None:
        if not self.targets:
            self.variable()
        with self.any_loop():
            self.statements(self.rng.randint(1, 3))

    def show(self, value: Expr, tolerance: float = 0.0) -> None:
        """Stores it in a new output: whole, row by row, in two parts, or as the chain ends."""
        shape, way = value.shape or (1,), self.rng.random() if value.shape else 1
        name = self.header.operand("out", value.elem, shape, per_chain=way < 0.15).text
        self.header.operands[-1].tolerance = tolerance
        axis = self.rng.randrange(len(shape))
        before, cut = ":, " * axis, self.rng.randrange(shape[axis])
        if way < 0.15:
            self.emit(f"if {self.last_step} {{ {name} = {value.text}; }}")
            return
        if way < 0.25:
            loop = f"for n in 0..{shape[axis]} {{ {name}[{before}n] = all_of_it[{before}n]; }}"
            self.emit(f"{{ let all_of_it = {value.text}; {loop} }}")
        elif way < 0.35 and cut:
            parts = (
                f"{name}[{before}{r}] = all_of_it[{before}{r}];" for r in (f"{cut}:", f":{cut}")
            )
            self.emit(f"{{ let all_of_it = {value.text}; {' '.join(parts)} }}")
        else:
            self.emit(f"{name} = {value.text};")
        # The overhang of an output is ordinary memory, so all of it can be read back.
        if not tolerance and value.shape:
            self.exprs.values.append(replace(value, text=name))

    def unchecked_slice(self) -> None:
        """Its start is data, and may well be out of bounds."""
        x = self.any_value(is_tile=True)
        axis = self.rng.randrange(len(x.shape))
        count = self.rng.randint(1, x.shape[axis])
        start = f"int({self.header.array('in', 'i32', spelt((1,)), ' @smem')}[0])"
        text = f"{x.text}[{':, ' * axis}{start} +: {count}]"
        self.show(replace(x, text=text, shape=changed(x.shape, axis, count)))

    def transcendental(self) -> None:
        elem = self.header.any_of([*FLOATS, "f32", "f32"])
        x = self.exprs.make(elem, self.exprs.shape(), self.depth())
        if elem == "f32" and self.rng.random() < 0.4:
            x = self.exprs.tamed(x, 61)
            axis, e = self.rng.randrange(len(x.shape)), self.header.fresh("e")
            self.emit(
                f"let {e}_in = {x.text} / 8; let {e} = exp({e}_in - max({e}_in, axis = {axis}));"
            )
            self.show(replace(x, text=f"{e} / sum({e}, axis = {axis})"), 1e-4)
        else:
            self.show(
                replace(x, text=self.rng.choice(SMOOTH).format(f"{x.text} / 8")), TOLERANCES[elem]
            )

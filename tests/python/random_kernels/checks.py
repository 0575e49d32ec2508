"""Runs a kernel in the interpreter, and holds all else that `pkc` does with it against that run."""

import json
import os
import platform
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from .header import Operand, listed, numpy_type
from .kernels import Kernel

COUNTS = [
    "steps",
    "flops",
    "dot_flops",
    "vector_flops",
    "reduce_flops",
    "transcendentals",
    "bytes_min",
    "bytes_accessed",
]


@dataclass(frozen=True)
class Machine:
    """How to build a library for one kind of CPU, and run it here."""

    options: tuple[str, ...]
    compiler: str = "cc"
    emulator: tuple[str, ...] = ()
    flag: str = ""  # that /proc/cpuinfo must list

    def is_usable(self) -> bool:
        if self.flag and (
            platform.machine() != "x86_64"
            or self.flag not in Path("/proc/cpuinfo").read_text().split()
        ):
            return False
        return all(shutil.which(program) for program in (self.compiler, *self.emulator[:1]))


MACHINES = {
    "native": Machine(()),
    "x86-64-v2": Machine(("--cpu", "x86-64-v2"), flag="sse4_2"),
    "x86-64-v3": Machine(("--cpu", "x86-64-v3"), flag="avx2"),
    "aarch64": Machine(
        ("--triple", "aarch64-linux-gnu"),
        "aarch64-linux-gnu-gcc",
        ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"),
    ),
}
CHECKS = ["cost", "pruning", "batch", "simulator", *MACHINES]
PK_ERR_BOUNDS = 5
MAX_RANK = 8
Outputs = dict[str, np.ndarray]


class MismatchError(AssertionError):
    """`kind` stays the same while a kernel is cut down; the message has the details."""

    def __init__(self, kind: str, details: str) -> None:
        super().__init__(f"{kind}: {details}")
        self.kind = kind


def as_numbers(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind == "V":
        return (array.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    return array.view(np.uint8) if array.dtype.kind == "b" else array


def compare(check: str, operand: Operand, got: np.ndarray, want: np.ndarray) -> None:
    got, want = as_numbers(got), as_numbers(want)
    agrees = (got == want) | ((got != got) & (want != want))
    if operand.tolerance:
        agrees |= np.isclose(
            got, want, rtol=operand.tolerance, atol=4 * np.finfo(got.dtype).smallest_subnormal
        )
    if not agrees.all():
        at = tuple(map(int, np.argwhere(~agrees)[0]))
        details = f"{got[at]} at {at}, not {want[at]}; {(~agrees).sum()} of {agrees.size} differ"
        raise MismatchError(f"{check}: `{operand.name}` is wrong", details)


def definitions(kernel: Kernel) -> list[str]:
    return [word for name, value in kernel.sizes.items() for word in ("-D", f"{name}={value}")]


def with_data(kernel: Kernel, data: dict[str, np.ndarray]) -> Kernel:
    operands = [replace(o, data=data.get(o.name, o.data)) for o in kernel.operands]
    return replace(kernel, operands=operands)


def brief(messages: str) -> str:
    """The first diagnostic's opening lines."""
    return "\n".join(line[:300] for line in messages.splitlines()[:2])


class Checker:
    def __init__(self, pkc: Path, folder: Path) -> None:
        self.pkc, self.folder = pkc.resolve(), folder

    def _run(
        self,
        stage: str,
        *command: object,
        environment: dict[str, str] | None = None,
        status: int = 0,
    ) -> str:
        try:
            done = subprocess.run(
                list(map(str, command)),
                cwd=self.folder,
                env=os.environ | (environment or {}),
                capture_output=True,
                text=True,
                errors="replace",
                timeout=120,
                check=False,
            )
        except subprocess.TimeoutExpired as timeout:
            raise MismatchError(f"{stage}: no end", str(timeout)) from timeout
        if done.returncode != status:
            code = done.stderr.partition("error[")[2].partition("]")[0]
            raise MismatchError(f"{stage}: status {done.returncode} {code}", brief(done.stderr))
        return done.stdout

    def _interpret(self, stage: str, kernel: Kernel, *options: str) -> Outputs:
        """`options` begin with the file to run."""
        words = [f"{name}={value}" for name, value in kernel.params.items()]
        for operand in kernel.operands:
            paths = [f"{operand.name}.{side}.npy" for side in ("in", "out") if side in operand.mode]
            if operand.data is not None:
                np.save(self.folder / paths[0], operand.data)
            words.append(f"{operand.name}={':'.join(paths)}")
        self._run(stage, self.pkc, "run", *options, *words)
        outputs = [o.name for o in kernel.operands if o.mode != "in"]
        return {name: np.load(self.folder / f"{name}.out.npy") for name in outputs}

    def _check_run(self, stage: str, kernel: Kernel, expected: Outputs, *options: str) -> None:
        got = self._interpret(stage, kernel, *options)
        for o in kernel.operands:
            if o.name in got:
                compare(stage, o, got[o.name], expected[o.name])

    def _check_pruning(self, kernel: Kernel, expected: Outputs) -> None:
        """Every other `out` is dead."""
        dead = [o.name for o in kernel.operands if o.mode == "out"][-2::-2]
        pruned = replace(kernel, operands=[o for o in kernel.operands if o.name not in dead])
        keep = ",".join(name for name in expected if name not in dead)
        options = ["sample.pk", "--target=interp", f"--keep={keep}", *definitions(kernel)]
        self._check_run("pruning", pruned, expected, *options)

    def _check_batch(self, kernel: Kernel, expected: Outputs) -> None:
        """On the host. The second element has every other input, and each `inout`, reversed."""
        if any(len(o.dims) == MAX_RANK for o in kernel.operands):
            return
        given = [o for o in kernel.operands if o.data is not None]
        axes = {
            o.name: n % (len(o.dims) + 1)
            for n, o in enumerate(given)
            if o.mode == "inout" or n % 2 == 0
        }
        if not axes:
            return
        second = with_data(kernel, {o.name: np.flip(o.data) for o in given if o.name in axes})
        more = self._interpret("batch", second, "sample.pk", "--target=interp")
        pairs = zip(kernel.operands, second.operands, strict=True)
        stacks = {
            a.name: np.stack([a.data, b.data], axes[a.name]) for a, b in pairs if a.name in axes
        }
        both = {name: np.stack([expected[name], more[name]], axes.get(name, 0)) for name in more}
        named = listed(f"{name} = {axis}" for name, axis in axes.items())
        source = f"{kernel.source()}kernel batched = batch(sample, B, {named});\n"
        (self.folder / "batched.pk").write_text(source)
        self._check_run("batch", with_data(kernel, stacks), both, "batched.pk", "-k", "batched")

    def _check_simulator(self, kernel: Kernel, expected: Outputs) -> None:
        """By way of a target description."""
        options = ["sample.pk", "--target=tpu-v5e", *definitions(kernel), "-o", "sample.json"]
        self._run("simulator build", self.pkc, "build", *options)
        self._check_run("simulator", kernel, expected, "sample.json", "--stats=stats.json")
        self._check_counts("simulator cost", kernel, "--target=tpu-v5e")

    def _check_counts(self, stage: str, kernel: Kernel, target: str) -> None:
        """Against the last run. Where the report is not exact, it has upper bounds, or nothing."""
        (counted,) = json.loads((self.folder / "stats.json").read_text())["entries"]
        sizes = [f"--at={name}={value}" for name, value in kernel.sizes.items()]
        given = [f"{name}={value}" for name, value in kernel.params.items()]
        given += [
            f"{o.name}={o.name}.in.npy" for o in kernel.operands if o.name.startswith("order_")
        ]
        for known in ([], given):
            report = self._run(
                stage, self.pkc, "cost", "sample.pk", target, "--format=json", *sizes, *known
            )
            (derived,) = json.loads(report)["entries"]
            for name in COUNTS:
                is_bound = not derived["exact"] and (
                    derived[name] is None or derived[name] > counted[name]
                )
                if derived[name] != counted[name] and not is_bound:
                    details = f"{derived[name]}, not {counted[name]}"
                    details += f" (exact: {derived['exact']}, given: {known})"
                    raise MismatchError(f"{stage}: `{name}` is wrong", details)

    def _caller(self, machine: Machine) -> Path:
        caller = self.folder / f"call_sample.{machine.compiler}"
        if not caller.exists():
            self._run(
                "caller",
                machine.compiler,
                Path(__file__).with_name("call_sample.c"),
                "-ldl",
                "-o",
                caller,
            )
        return caller

    def _check_host(self, kernel: Kernel, check: str, expected: Outputs | None) -> None:
        """With nothing expected, the call must stop at a bounds check."""
        machine = MACHINES[check]
        self._run(
            f"{check} build", self.pkc, "build", "sample.pk", *machine.options, "-o", "sample.so"
        )
        for environment in (
            {"PK_THREADS": "1"},
            {"PK_THREADS": "3", "GUARD_START": "1", "OMP_WAIT_POLICY": "passive"},
        ):
            for o in kernel.operands:
                junk = b"\x55" * (int(np.prod(o.dims)) * numpy_type(o.elem).itemsize)
                (self.folder / f"{o.name}.raw").write_bytes(
                    junk if o.data is None else o.data.tobytes()
                )
            words = [
                *kernel.sizes.values(),
                *kernel.params.values(),
                *(f"{o.name}.raw" for o in kernel.operands),
            ]
            self._run(
                f"{check} call",
                *machine.emulator,
                self._caller(machine),
                "./sample.so",
                *words,
                environment=environment,
                status=PK_ERR_BOUNDS if expected is None else 0,
            )
            for o in kernel.operands if expected else ():
                got = np.fromfile(self.folder / f"{o.name}.raw", numpy_type(o.elem)).reshape(o.dims)
                compare(check, o, got, expected.get(o.name, o.data))

    def check(self, kernel: Kernel, checks: list[str]) -> None:
        """Raises MismatchError at the first of CHECKS that fails."""
        (self.folder / "sample.pk").write_text(kernel.source())
        try:
            options = ["--target=interp", *["--stats=stats.json"] * ("cost" in checks)]
            expected = self._interpret("interp", kernel, "sample.pk", *options)
        except MismatchError as fault:
            if not (kernel.may_leave_bounds and fault.kind.endswith("out-of-bounds")):
                raise
            expected = None
        for check in checks:
            if check in MACHINES:
                self._check_host(kernel, check, expected)
            elif expected and check == "cost":
                self._check_counts(check, kernel, "--target=interp")
            elif expected and check == "pruning":
                self._check_pruning(kernel, expected)
            elif expected and check == "batch":
                self._check_batch(kernel, expected)
            elif expected and kernel.is_for_tpu:
                self._check_simulator(kernel, expected)

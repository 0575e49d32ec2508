"""The Pallas export, in what the conformance cases leave out."""

import re
from pathlib import Path

import jax
import numpy as np
import pytest
from exported.modules import (
    TARGET,
    assert_clean,
    check_export,
    check_lowers,
    declared,
    load,
    lowered_text,
    made_up_call,
)
from jax.experimental.pallas import tpu as pltpu

KERNELS = Path(__file__).parent / "exported"
ATTENTION = {"H": 8, "G": 2, "S": 9, "L": 9, "D": 16, "BH": 8}
CHECKED = [
    *(("operations.pk", "integers", {"T": t}) for t in ("i32", "u32", "i8")),
    *(("operations.pk", "floats", {"T": t}) for t in ("f32", "bf16")),
    *(("operations.pk", "shapes", {"T": t}) for t in ("f32", "bool")),
    *(("operations.pk", entry, {}) for entry in ("bits_of", "control")),
    *(
        ("blocks.pk", entry, {})
        for entry in (
            "long_visits",
            "halo_in_place",
            "halo_of_planes",
            "scalar_blocks",
            "one_element",
            "one_step",
            "counted_steps",
            "odd_copies",
            "counting",
            "ragged_pipelines",
            "pinned",
            "between_cores",
            "chips_and_cores",
        )
    ),
    ("blocks.pk", "empty_arrays", {"N": 0}),
    *(("text.pk", entry, {}) for entry in ("lambda", "sum")),
]
BLOCK = "in x: f32[8, 128]; out y: f32[8, 128];"
HANDOVER = (
    "in x: f32[8, 128] @hbm; out y: f32[8, 128] @hbm;"
    "scratch box: f32[16, 128]; scratch sent: dma_sem; scratch got: dma_sem;"
)
UNSUPPORTED = {
    "run-time length": "program p { param n: i32; in x: f32[8]; out y: f32[8];"
    "y = x; y[0 +: n] = x[1 +: n]; }",
    "does not fit": "kernel k { param n: i32; out y: i32[1] @smem; y[0] = int(n) / 8GiB; }",
    "`sem_read`": f"kernel k {{ mesh d < 2; {BLOCK} y = x + f32(sem_read(barrier_sem())); }}",
    "several chips": f"kernel k {{ mesh d < 2, core c < 2; {HANDOVER}"
    "let r = remote_copy(x, box[:8], sent, got, to = device(d = 1 - d)); start(r); wait(r);"
    "if c == 0 { sync_copy(box[:8], y); } }",
    "where it lands": f"kernel k {{ mesh core c < 2; {HANDOVER}"
    "let r = remote_copy(x, box[8 * c +: 8], sent, got, to = 1 - c); start(r); wait(r);"
    "if c == 0 { sync_copy(box[8:], y); } }",
    "nest over": f"kernel k {{ param n: i32; {BLOCK} y = x;"
    + "for i in 0..n { " * 33
    + "y += 1;"
    + "}" * 34,
}


@pytest.fixture
def export(case_of):
    """`export(source, entry)` gives the module."""

    def make(source, entry=None, **defines):
        return load(case_of(source, TARGET).build("exported.py", entry=entry, D=defines))

    return make


@pytest.mark.parametrize(("file", "entry", "defines"), CHECKED, ids=str)
def test_agrees_with_the_interpreter(case_of, tmp_path, file, entry, defines):
    case = case_of(KERNELS / file)
    check_export(case, made_up_call(case, case.source, entry, defines), tmp_path / "exported.py")


def test_whole_files_are_clean(case_of):
    paths = [
        case_of(KERNELS / "operations.pk", TARGET).build("operations.py"),
        case_of(KERNELS / "text.pk", TARGET).build("text.py"),
    ]
    entries = [word for file, entry, _ in CHECKED if file == "blocks.pk" for word in ("-k", entry)]
    case = case_of(KERNELS / "blocks.pk", TARGET)
    paths.append(case.build("blocks.py", D={"N": 0}, flags=entries))
    assert_clean(paths)


@pytest.mark.parametrize("module", ["linalg", "nn", "random", "collective"])
def test_the_standard_library_lowers(case_of, root, module):
    sizes = {"M": 200, "N": 256, "K": 300, "BM": 128, "BK": 128, "PAGE": 16, "P": 4, **ATTENTION}
    case = case_of(root / "stdlib" / f"{module}.pk", TARGET)
    for entry in re.findall(r"^kernel (\w+)", case.source.read_text(), re.MULTILINE):
        names = declared(case, entry)
        defines = {
            n: sizes.get(n, 8) for n, role in names.items() if role == "size" or n in ("BH", "BM")
        }
        check_lowers(
            case, made_up_call(case, case.source, entry, defines), case.tmp / f"{entry}.py"
        )
    assert_clean(case.tmp.glob("*.py"))


def test_names_are_kept_or_made_safe(export, tmp_path):
    module = export(KERNELS / "text.pk")
    x, row = np.ones((16, 128), np.float32), np.ones((8, 128), np.float32)
    got = module.lambda_(x, row, interpret_=3.0, class_=2, len=1.0, interpret=True)
    np.testing.assert_array_equal(got[:8, 0], 3 * np.arange(1, 9) + 4)
    np.testing.assert_array_equal(module.l(row[0, :8], I=3.0, interpret=True), 8 * [3])
    text = export(KERNELS / "operations.pk", "control").__file__
    assert "    earlier = y_ref[1] * 2.0\n" in Path(text).read_text()


def test_text_stays_text(export, capfd):
    talk = export(KERNELS / "text.pk", "talk").talk
    talk(interpret=True).block_until_ready()
    printed = capfd.readouterr().out
    for line in ('""" {0} {} \\ é\n# 3 }\n', "only {text}\n", "half 1.5 of 3 [0 1]\n"):
        assert line in printed
    assert "only (text)" not in printed and "tpu_custom_call" in lowered_text(talk, [], {})
    with pytest.raises(Exception, match=r'n """ is \{too\} large, .* on several lines \\'):
        talk(n=5, interpret=True).block_until_ready()


def test_wrong_arguments_are_refused(export):
    function = export(KERNELS / "text.pk", "lambda").lambda_
    x = np.ones((16, 128), np.float32)
    with pytest.raises(ValueError, match=r"`jnp_` must have shape \(8, 128\)"):
        function(x, x, interpret=True)
    with pytest.raises(TypeError, match="`jnp` must be float32, not int32"):
        function(x.astype(np.int32), x[:8], interpret=True)
    with pytest.raises(ValueError, match="class > 0"):
        function(x, x[:8], class_=0, interpret=True)


def test_a_grid_with_no_steps_gives_zeros(export):
    x = np.ones((16, 128), np.float32)
    y, z = export(KERNELS / "blocks.pk", "counted_steps").counted_steps(
        x, x, steps=0, interpret=True
    )
    np.testing.assert_array_equal([y, z], [0 * x, x])


def test_meshes_are_the_callers_to_choose(export):
    permute = export(Path("std:collective"), "permute", M=8, N=128, P=2).permute
    x = np.arange(2 * 8 * 128, dtype=np.float32).reshape(2, 8, 128)
    watchful = pltpu.InterpretParams(detect_races=True)
    got = permute(x, mesh=jax.make_mesh((2,), ("d",)), interpret=watchful)
    np.testing.assert_array_equal(got, x[::-1])
    with pytest.raises(ValueError, match="must have the axes"):
        permute(x, mesh=jax.make_mesh((2,), ("other",)), interpret=True)


def test_the_call_carries_pins_budgets_and_hints(export):
    module = export(
        "kernel k { param n: i32 = 2; in t: i32[1] @smem;"
        f"{BLOCK} budget vmem = 20MiB; cost flops = 12345;"
        "y = x; for i in 0..t[0] { y += x; } }"
        f"program p {{ in t: i32[1]; {BLOCK} y = k(t, x @vmem); }}",
        "p",
    )
    text = lowered_text(module.p, [np.int32([2]), np.ones((8, 128), np.float32)], {})
    for wanted in ("input_memory_space_colors", str(20 << 20), r"flops\\22: ?12345"):
        assert re.search(wanted, text), wanted


def test_a_long_chain_of_else_if_does_not_nest(export):
    chain = " else ".join(f"if n == {n} {{ y[0] = {2 * n}; }}" for n in range(40))
    module = export(f"kernel k {{ param n: i32; out y: i32[1] @smem; y[0] = 0; {chain} }}")
    assert module.k(n=38, interpret=True)[0] == 76


@pytest.mark.parametrize("reason", UNSUPPORTED)
def test_unsupported(case_of, reason):
    case = case_of(UNSUPPORTED[reason])
    said = case.pkc("build", case.source, "--target", TARGET, "-o", "k.py", status=1).stderr
    assert re.search(rf"case\.pk:1:\d+: error\[unsupported\]: .*{reason}", said), said
    assert not (case.tmp / "k.py").exists()

"""The Python package, run from the source tree against the build's pkc."""

import threading

import jax.numpy as jnp
import ml_dtypes
import numpy as np
import peak
import pytest

LONG_MESSAGE = "negative! " * 40
SOURCE = """
const SHIFT = 0;
kernel axpy {
  size N;
  type T = f32;
  param alpha: T = 2;
  grid i < cdiv(N, 64);
  in    x: T[N] block[64] at(i);
  inout y: T[N] block[64] at(i);
  y += alpha * x + SHIFT;
}
kernel rows {
  size M, N;
  const SCALED = false;
  grid i < M;
  in  scale: f32[N] if SCALED;
  in  x: f32[M, N] block[_, N] at(i, 0);
  out total: f32[M, 1] block[_, 1] at(i, 0);
  out twice: f32[M, 2 * N] block[_, 2 * N] at(i, 0);
  if SCALED { total = sum(x * scale); } else { total = sum(x); }
  twice = repeat(x, 2, axis = 0);
}
kernel count {
  size N;
  grid i < cdiv(1 << N, 4);
  out y: i32[1 << N] block[4] at(i);
  y = 4 * i + iota(i32[4]);
}
kernel pick { param k: i32; in x: f32[4]; out y: f32[1]; assert(k >= 0, "LONG"); y = x[k]; }
kernel pass_on {
  mesh d < 3;
  in x: f32[4] @hbm;  out y: f32[4] @hbm;
  scratch sent: dma_sem;  scratch received: dma_sem;
  let c = remote_copy(x, y, sent, received, to = device(d = (d + 1) % 3));
  start(c);  wait(c);
}
""".replace("LONG", LONG_MESSAGE)


@pytest.fixture(scope="module")
def source(tmp_path_factory, pkc_path):
    folder = tmp_path_factory.mktemp("package")
    (folder / "k.pk").write_text(SOURCE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PKC", str(pkc_path))
        patch.setenv("PEAK_CACHE", str(folder / "cache"))
        yield folder / "k.pk"


@pytest.fixture(scope="module")
def kernels(source):
    return peak.compile(source)


def ramp(*shape, dtype=np.float32):
    return np.arange(np.prod(shape)).reshape(shape).astype(dtype)


def built(source):
    return len(list((source.parent / "cache").glob("*.so")))


def test_inout_is_updated_in_place_unless_it_cannot_be(kernels):
    x, y = ramp(100), ramp(100)
    assert kernels.axpy(x, y, alpha=3) is y
    np.testing.assert_array_equal(y, 4 * x)
    np.testing.assert_array_equal(kernels.axpy(x, x), 3 * ramp(100))
    np.testing.assert_array_equal(x, ramp(100))
    strided = np.zeros(200, np.float32)
    kernels.axpy(x[::-1], strided[::2])
    np.testing.assert_array_equal(strided[::2], 2 * x[::-1])
    elsewhere = np.empty(100, np.float32)
    assert kernels.axpy(x, y, out=elsewhere) is elsewhere
    np.testing.assert_array_equal([y, elsewhere], [4 * x, 6 * x])


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.int32])
def test_types_are_read_off_dlpack_tensors(kernels, dtype):
    x = jnp.asarray(ramp(9, dtype=dtype))
    result = kernels.axpy(x, x + 1, alpha=3)
    assert result.dtype == dtype
    np.testing.assert_array_equal(result.astype(np.float32), 4 * ramp(9) + 1)


def test_pytorch_tensors_are_used_where_they_lie(kernels):
    torch = pytest.importorskip("torch")
    for dtype in (torch.float32, torch.bfloat16):
        x, y = torch.arange(9, dtype=dtype), torch.ones(9, dtype=dtype)
        kernels.axpy(x, y)
        assert torch.equal(y, 2 * x + 1)
    lazily_negated = torch.ones(4, dtype=torch.complex64).conj().imag
    for tensor in (lazily_negated, torch.ones(4, requires_grad=True), torch.ones(4, device="meta")):
        with pytest.raises(peak.Error, match="argument 1"):
            kernels.axpy(tensor, ramp(4))


def test_other_threads_run_during_a_call(source, case_of):
    code = """int wait_for_python(void *ctx, volatile int *flags) {
      for (flags[0] = 1; !flags[1];) {}
      return 0;
    }"""
    case = case_of("""
        extern kernel wait_for_python { inout flags: i32[2]; }
        kernel blocking = wait_for_python();""")
    kernel = peak.compile(case.source, peak.Options(link=[case.cc("impl.so", code)])).blocking
    flags = np.zeros(2, np.int32)
    call = threading.Thread(target=kernel, args=(flags,))
    call.start()
    while call.is_alive() and not flags[0]:
        call.join(0.01)
    flags[1] = 1
    call.join()
    assert flags[0] == 1


def test_only_static_sizes_and_edits_build_again(source):
    peak.compile(source).rows(ramp(2, 5))
    before = built(source)
    rows = peak.compile(source).rows
    for m in (7, 0, 1):
        total, twice = rows(ramp(m, 5))
        np.testing.assert_array_equal(total[:, 0], ramp(m, 5).sum(1))
        np.testing.assert_array_equal(twice, np.tile(ramp(m, 5), 2))
    assert built(source) == before
    rows(ramp(2, 6))
    assert built(source) == before + 1
    edited = source.with_name("edited.pk")
    for shift in (1, 2):
        edited.write_text(SOURCE.replace("SHIFT = 0", f"SHIFT = {shift}"))
        assert peak.compile(edited).axpy(ramp(1), ramp(1))[0] == shift


def test_consts_sizes_and_kept_outputs(source, kernels):
    assert peak.compile(source, SHIFT=5, SCALED=True).axpy(ramp(1), ramp(1))[0] == 5
    total = kernels.rows.keep("total")(ramp(3), ramp(2, 3), SCALED=True)
    np.testing.assert_array_equal(total[:, 0], ramp(2, 3) @ ramp(3))
    for n in (3, 1):
        np.testing.assert_array_equal(kernels.count(N=n), np.arange(2**n))
    with pytest.raises(peak.Error, match="`N`"):
        kernels.count()


def test_mesh_arrays_have_the_devices_in_front(kernels, mesh_flags):
    if any("-fsanitize" in str(flag) for flag in mesh_flags("mesh")):
        pytest.skip("Python cannot load a library that was built with AddressSanitizer")
    np.testing.assert_array_equal(kernels.pass_on(ramp(3, 4)), np.roll(ramp(3, 4), 1, axis=0))


def test_cost(kernels):
    assert kernels.rows.cost(M=8, N=128, target="tpu-v5e")["reduce_flops"] == 8 * 128
    assert (
        kernels.axpy.cost(ramp(64, dtype=np.int8), ramp(64, dtype=np.int8))["bytes_min"] == 3 * 64
    )


def test_cost_reads_tables(source):
    grouped = peak.compile("std:linalg").grouped_matmul
    a, b = ramp(1024, 8), ramp(2, 8, 8)
    few, many = (grouped.cost(a, b, np.int32(rows)) for rows in ([1, 0], [500, 524]))
    assert few["exact"] and many["exact"] and few["dot_flops"] < many["dot_flops"]


def test_calls_from_many_threads(kernels):
    results = [np.zeros(5000, np.float32) for _ in range(6)]

    def work(y):
        for _ in range(50):
            kernels.axpy(ramp(5000), y, alpha=1)

    threads = [threading.Thread(target=work, args=(y,)) for y in results]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    np.testing.assert_array_equal(results, [50 * ramp(5000)] * 6)


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("code", "arrays", "named"),
    [
        ("call", [ramp(4)], {}),
        ("call", [ramp(4), ramp(4)], {"beta": 1}),
        ("call", [ramp(4), ramp(4)], {"out": (ramp(4), ramp(4))}),
        ("input", [ramp(4), ramp(5)], {}),
        ("input", [ramp(4), ramp(2, 2)], {}),
        ("input", [ramp(4), ramp(4, dtype=np.float64)], {}),
        ("input", [ramp(4, dtype=">f4"), ramp(4)], {}),
        ("input", [ramp(4, dtype=object), ramp(4)], {}),
        ("input", [[1.0, 2.0], ramp(2)], {}),
        ("input", [ramp(4), ramp(4)], {"alpha": "2"}),
        ("input", [ramp(4), ramp(4)], {"N": 5}),
        ("input", [ramp(4), ramp(4)], {"out": ramp(8)[::2]}),
        ("input", [ramp(4), ramp(4)], {"out": read_only(ramp(4))}),
        ("input", [ramp(4), ramp(4)], {"out": ramp(3)}),
    ],
)
def test_wrong_arguments_raise(kernels, code, arrays, named):
    with pytest.raises(peak.Error) as raised:
        kernels.axpy(*arrays, **named)
    assert raised.value.diagnostics[0].code == code


@pytest.mark.parametrize("options", [{"threads": "2"}, {"link": "impl.so"}, {"include": [3]}])
def test_wrong_options_raise(source, options):
    with pytest.raises(peak.Error, match=r"error\[input\]"):
        peak.compile(source, peak.Options(**options))


def test_faults_carry_their_place(source, kernels):
    with pytest.raises(peak.Error) as raised:
        kernels.pick(ramp(4), k=4)
    (fault,) = raised.value.diagnostics
    assert (fault.code, fault.file) == ("out-of-bounds", str(source))
    assert SOURCE.splitlines()[fault.line - 1].startswith("kernel pick")
    with pytest.raises(peak.Error, match=LONG_MESSAGE):
        kernels.pick(ramp(4), k=-9)
    broken = source.with_name("broken.pk")
    broken.write_text("kernel k {\n  out y: f32[1];\n  y = expp(1.0);\n}\n")
    with pytest.raises(peak.Error) as raised:
        peak.compile(broken)
    (fault,) = raised.value.diagnostics
    assert (fault.code, fault.line, fault.column) == ("unknown-name", 3, 7)
    assert "exp" in fault.help


def test_an_extern_kernel_comes_from_its_own_library(source, case_of):
    case = case_of("""
        extern kernel sincos { param h: bf16; param f: f32; param b: i8; out y: f64[3]; }
        kernel echo = sincos();""")
    code = """int sincos(void *ctx, unsigned short h, float f, signed char b, double *y) {
      y[0] = h, y[1] = f, y[2] = b;
      return 0;
    }"""
    options = peak.Options(link=[case.cc("impl.so", code, "-fno-builtin")])
    just_past_a_tie = 1 + 2**-8 + 2**-40
    y = peak.compile(case.source, options).echo(h=just_past_a_tie, f=-1e300, b=-128)
    np.testing.assert_array_equal(y, [0x3F81, -np.inf, -128])
    with pytest.raises(peak.Error, match=r"error\[extern\]"):
        peak.compile(case.source).echo(h=0, f=0, b=0)

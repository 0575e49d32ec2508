"""Holds the proofs against the interpreter on random kernels with affine maps and conditions.

Each kernel has a twin whose grid lengths add a zero from a table. That hides it from the proofs,
so the interpreter gets to say whether the fault is real. PEAK_PROOF_KERNELS sets their number.
"""

import os
import random
import re

import numpy as np

KERNELS = int(os.environ.get("PEAK_PROOF_KERNELS", "80"))
FAULTS = {"out-of-bounds", "race", "revisited-output", "unwritten-output", "uninitialized"}


def index(rng, names):
    """An expression that is nearly always in 0..3."""
    a, b = rng.choice(names), rng.choice(names)
    forms = [a, a, str(rng.randrange(4)), f"({a} + {b}) % 4", f"min({a} + 1, 3)", f"{a} / 2"]
    forms += [f"max({a} - {b}, 0)", f"where({a} == 1, 3, {b})", f"3 - {a}", f"{a} ^ 1"]
    return f"{a} + 2" if rng.random() < 0.02 else rng.choice(forms)


def condition(rng, names):
    a = rng.choice(names)
    return rng.choice(["first(k)", "last(k)", f"{a} % 2 == 0", f"{a} > 0", f"{a} < k || i == 1"])


def element(rng, names):
    return f"{rng.choice('ttuy')}[{index(rng, names)}]"


def statement(rng, names, depth=0):
    target, source = rng.sample("tuy", 2)
    kind = rng.randrange(13 if depth < 2 else 7)
    if kind < 2:
        return f"{target}{rng.choice(['', '', '[:2]', '[1::2]', '[2:]'])} = 1;"
    if kind == 2:
        return f"{element(rng, names)} = {rng.choice(['2', element(rng, names)])};"
    if kind == 3:
        return f"{target} {rng.choice(['=', '+='])} {source};"
    if kind == 4:
        return f"{target} = where(iota(i32[4]) < {index(rng, names)}, {source}, 0);"
    if kind == 5:
        moved = rng.choice(["flip(%s, axis = 0)", "roll(%s, k, axis = 0)", "cumsum(%s, axis = 0)"])
        return f"{target} = {moved % source};"
    if kind == 6:
        return f"if first(k) {{ {target} = 0; }}"
    if kind < 9:
        return f"if {condition(rng, names)} {{ {statement(rng, names, depth + 1)} }}"
    counter = f"n{depth}"
    if kind == 9:
        body = statement(rng, [*names, counter], depth + 1)
        return f"for {counter} in 0..{rng.choice(['4', '3', 'k'])} {{ {body} }}"
    first, second = (statement(rng, names, depth + 1) for _ in range(2))
    if kind == 10:
        return f"{{ scratch u: f32[4]; {rng.choice(['', 'u = 1;'])} {first} {second} }}"
    if kind == 11:
        return f"{{ var t = {source}; {first} {second} {target} = t; }}"
    mode, at = rng.choice(["out", "inout"]), rng.choice([counter, f"1 - {counter}", "0"])
    body = statement(rng, [*names, counter], 2)
    window = f"{mode} y = far[i] block[4] at({at}); {rng.choice(['', 'y = 1;', 'y = 1;'])}"
    return f"pipeline {counter} < 2 {{ {window} {body} }}" if depth == 0 else first


def kernel(rng):
    """Source with HIDE where the twin differs. `kept` reads the scratch, so that none is pruned."""
    steps = rng.randint(1, 4)
    rows, block = rng.choice(
        [(8, "i")] * 6
        + [(7, "i"), (6, "1 - i"), (8 * steps, f"{steps} * i + k"), (16, "2 * i + k / 2")]
        + [(16, "2 * i + k % 2"), (8, "min(i + k, 1)"), (9, "i"), (8, "i + k")]
    )
    body = "\n  ".join(statement(rng, ["i", "k"]) for _ in range(rng.randint(2, 7)))
    return f"""kernel random {{
  in zero: i32[1] @smem;
  grid i < 2 HIDE, seq k < {steps} HIDE;
  {rng.choice(["out"] * 4 + ["inout"])} y: f32[{rows}] block[4] at({block});
  out kept: f32[2, 4] block[_, 4] at(i, 0);
  inout far: f32[2, 8] @hbm;
  scratch t: f32[4];
  scratch u: f32[4];
  {rng.choice(["y = 0;", "if first(k) { y = 0; }", ""])}
  {body}
  kept = where(zero[0] == 0, 0, t + u);
}}"""


def codes(done):
    return set(re.findall(r"error\[([a-z-]+)\]", done.stderr))


def test_proofs_agree_with_the_interpreter(pkc, tmp_path):
    refused, missed = 0, []
    for seed in range(KERNELS):
        text = kernel(random.Random(seed))
        (tmp_path / "plain.pk").write_text(text.replace(" HIDE", ""))
        (tmp_path / "hidden.pk").write_text(text.replace("HIDE", "+ zero[0]"))
        proved = codes(pkc("check", "plain.pk", "--target=interp", status=None))
        found = codes(pkc("run", "hidden.pk", "--random=1", "--target=interp", status=None))
        assert proved | found <= FAULTS, f"seed {seed}: {proved | found}\n{text}"
        assert found or not proved, f"seed {seed}: a correct kernel is refused as {proved}\n{text}"
        refused += bool(proved)
        if found and not proved:
            missed.append(seed)
    assert KERNELS / 5 < refused < KERNELS * 4 / 5, "the kernels should be a mix"
    # An undefined element that creeps along by one position a step outlasts the analysis.
    assert len(missed) <= KERNELS // 100, f"faults left to the run, at seeds {missed}"


def sized_kernel(rng):
    """A kernel whose faults, if any, depend on the size N."""
    lengths = ["cdiv(N, 4)", "cdiv(N, 4)", "N / 4", "(N + 2) / 4", "min(cdiv(N, 4), 3)"]
    lengths += ["cdiv(N, 8) * 2 - 1", "cdiv(N, 4) + N % 2"]
    last = "cdiv(N, 4) - 1"
    maps = [
        "i",
        f"min(i, {last})",
        f"max({last} - i, 0)",
        f"where(N % 3 == 0, i / 2, min(i, {last}))",
    ]
    maps += [f"min(where(k == 1 && N % 5 == 1, i + 1, i), {last})"]
    stores = [
        "y = 1;",
        "y = 1;",
        "y[:3] = 1; if N % 4 > 1 { y[3] = 1; }",
        "if k == N % 4 { y = 1; }",
    ]
    return f"""kernel random {{
  size N;
  REQUIRE
  in zero: i32[1] @smem;
  in x: f32[N] @hbm;
  grid {rng.choice(["", "seq"])} i < {rng.choice(lengths)} HIDE, seq k < 3 HIDE;
  out y: f32[N] block[4] at({rng.choice(maps)});
  {rng.choice(stores)}
}}"""


def test_warnings_and_checks_at_the_call_agree_with_the_interpreter(pkc, tmp_path):
    np.save(tmp_path / "zero.npy", np.zeros(1, np.int32))

    def run(name, size):
        np.save(tmp_path / "x.npy", np.zeros(size, np.float32))
        return pkc("run", name, "zero=zero.npy", "x=x.npy", "--target=interp", status=None)

    def check(text, requires=""):
        (tmp_path / "plain.pk").write_text(text.replace(" HIDE", "").replace("REQUIRE", requires))
        return pkc("check", "plain.pk", "--target=interp", status=None)

    warned = 0
    for seed in range(KERNELS // 8):
        rng = random.Random(seed)
        text = sized_kernel(rng)
        hidden = text.replace("HIDE", "+ zero[0]").replace("REQUIRE", "")
        (tmp_path / "hidden.pk").write_text(hidden)
        checked = check(text)
        if codes(checked):
            assert codes(run("hidden.pk", rng.randrange(40, 100))), f"seed {seed}\n{text}"
            continue
        for size in rng.sample(range(24), 3):
            plain, real = run("plain.pk", size), codes(run("hidden.pk", size))
            assert bool(codes(plain)) == bool(real), f"seed {seed}, N={size}\n{text}"
            at_the_call = " unless " in plain.stderr
            assert at_the_call or real <= {"out-of-bounds"}, f"seed {seed}, N={size}\n{text}"
        requires = re.findall(r"`(require .*?;)`", checked.stderr)
        warned += bool(requires)
        assert not check(text, " ".join(requires)).stderr, f"seed {seed}: {requires}\n{text}"
    assert warned, "some of the kernels should be warned of"

"""Target descriptions: they keep to their schema, run as their source does, and refuse damage."""

import copy
import json
import random

import jsonschema
import numpy as np
import pytest

SOURCE = """
fn doubled(x) { return 2 * x; }

kernel pick {
  size M;
  param gain: f32 = 0.5;
  grid i < M / 8;
  require M % 8 == 0;
  in  order: i32[M / 8] @smem;
  in  x: f32[M, 128] block[8, 128] at(order[i], 0) buffers(3);
  out y: f32[M, 128] block[8, 128] at(i, 0);

  var total = exp(gain * x);
  for n in 0..3 { total = doubled(total); }
  y = total + sum(dot(x, transpose(x)), axis = 1);
}

kernel pass_on {
  mesh d < 2;
  in  x: f32[16, 128] @hbm;
  out y: f32[16, 128] @hbm;
  scratch inbox: f32[16, 128] @hbm;
  scratch sent: dma_sem;
  scratch received: dma_sem;

  let pass = remote_copy(x, inbox, sent, received, to = device(d = 1 - d));
  start(pass);
  wait(pass);
  pipeline i < 2 {
    in  xb = inbox block[8, 128] at(i, 0);
    out yb = y block[8, 128] at(i, 0);
    yb = xb + 1;
  }
}

program layers {
  in  order: i32[2];
  in  x: f32[16, 128];
  out y: f32[16, 128];

  var h = pick(order, x, gain = 0.01);
  for n in 0..2 { h = pick(order, h, gain = 0.0); }
  y = pick(order, h @vmem, gain = 0.0);
}
"""
ROWS = np.random.default_rng(0).standard_normal((2, 16, 128)).astype(np.float32) / 64
ORDER = np.int32([1, 0])
RUNS = {
    "pick": ({"M": 16}, {"order": ORDER, "x": ROWS[0]}),
    "pass_on": ({}, {"x": ROWS}),
    "layers": ({}, {"order": ORDER, "x": ROWS[0]}),
}


def describe(case, entry):
    return json.loads(case.build("k.json", entry=entry, D=RUNS[entry][0]).read_text())


def run_description(case, description, inputs, status=0):
    case.write("k.json", description if isinstance(description, str) else json.dumps(description))
    for name, array in inputs.items():
        np.save(case.tmp / f"{name}.npy", array)
    files = [f"{name}={name}.npy" for name in (*inputs, "y")]
    return case.pkc("run", "k.json", *files, status=status)


def places(node):
    """Every (container, key) of a JSON tree."""
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in keys:
        yield node, key
        if key != "cost":
            yield from places(node[key])


@pytest.mark.parametrize("entry", RUNS)
def test_keeps_to_its_schema_and_runs_as_its_source(case_of, root, entry):
    case = case_of(SOURCE, "tpu-v5p")
    description, inputs = describe(case, entry), RUNS[entry][1]
    schema = json.loads((root / "docs" / "description.schema.json").read_text())
    jsonschema.validate(description, schema)
    want = case.run("y", entry=entry, **inputs)
    run_description(case, description, inputs)
    np.testing.assert_array_equal(np.load(case.tmp / "y.npy"), want)


def test_states_the_plan_the_schedule_and_the_units(case_of):
    (entry,) = describe(case_of(SOURCE, "tpu-v5p"), "pick")["entries"]
    vmem = sorted((b for b in entry["buffers"] if b["space"] == "vmem"), key=lambda b: b["offset"])
    assert {b["name"]: b["copies"] for b in vmem} == {"x": 3, "y": 2}
    assert vmem[0]["offset"] + vmem[0]["copies"] * 4096 <= vmem[1]["offset"]
    assert [(a["semantics"], a["length"], a["cores"]) for a in entry["grid"]["axes"]] == [
        ("parallel", 2, 2)
    ]
    schedule = entry["schedule"]
    assert [a["step"] for a in schedule["prologue"] if a["buffer"] == "x"] == [0, 1]
    assert [a["step"] for a in schedule["steady_state"] if a["action"] == "start_fetch"] == [2]
    units = {op["op"]: op["unit"] for op in entry["body"]["operations"]}
    assert [units[op] for op in ("dot", "exp", "sum", "add", "for")] == [
        "matrix",
        "transcendental",
        "cross-lane",
        "vector",
        "scalar",
    ]


def test_a_long_chain_of_branches_reads_back(case_of):
    chain = " else ".join(f"if which[0] == {n} {{ y = {n}; }}" for n in range(700))
    header = "in which: i32[1] @smem; out y: i32[8, 128];"
    case = case_of(f"kernel k {{ {header} {chain} else {{ y = -1; }} }}", "tpu-v5e")
    run_description(case, case.build("k.json").read_text(), {"which": np.int32([654])})
    assert (np.load(case.tmp / "y.npy") == 654).all()


def test_names_the_place_of_a_moved_buffer(case_of):
    case = case_of(SOURCE, "tpu-v5e")
    description = describe(case, "pick")
    description["entries"][0]["buffers"][1]["offset"] += 512
    said = run_description(case, description, RUNS["pick"][1], status=1).stderr
    assert "error[input]" in said and "buffers[1].offset" in said


@pytest.mark.parametrize("text", ["", "[]", '{"format": 2}', '{"format": 1, "target": {'])
def test_refuses_what_is_no_description(case_of, text):
    assert "error[input]" in run_description(case_of(SOURCE), text, {}, status=1).stderr


@pytest.mark.parametrize("entry", RUNS)
def test_damage_anywhere_is_an_error_or_another_sound_kernel(case_of, entry):
    case, chance = case_of(SOURCE, "tpu-v5e"), random.Random(entry)
    sound = describe(case, entry)
    refused = 0
    for _ in range(40):
        damaged = copy.deepcopy(sound)
        spots = list(places(damaged["entries"]))
        (node, key), (other, other_key) = chance.choice(spots), chance.choice(spots)
        stray = [None, -1, 9, "%0", "%999", [], {}, copy.deepcopy(other[other_key])]
        node[key] = chance.choice(stray)
        done = run_description(case, damaged, RUNS[entry][1], status=None)
        assert done.returncode == 0 or "error" in done.stderr
        refused += "error[input]" in done.stderr
    assert refused >= 30

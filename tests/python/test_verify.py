"""Holds `pkc verify` against the interpreter on random exchanges between devices.

A run is one interleaving, so a fault that it meets must be found. PEAK_VERIFY_KERNELS sets how many
kernels are tried.
"""

import os
import random
import re

KERNELS = int(os.environ.get("PEAK_VERIFY_KERNELS", "4"))

# A sound exchange on a ring. Each kernel swaps or drops a few of its lines.
EXCHANGE = [
    "slots = 0;",
    "signal(room, to = left);",
    "wait(room);",
    "start(pass(0));",
    "wait_send(pass(0));",
    "wait_recv(pass(0));",
    "y = slots[1];",
    "signal(room, to = left);",
    "wait(room);",
    "start(pass(1));",
    "wait_recv(pass(1));",
    "y += slots[0];",
    "wait_send(pass(1));",
    "slots[1] = y;",
]


def kernel(rng):
    lines = list(EXCHANGE)
    for _ in range(rng.randint(1, 3)):
        place = rng.randrange(len(lines))
        line = lines.pop(place)
        if rng.random() < 0.9:
            lines.insert(max(place + rng.randint(-3, 3), 0), line)
    devices, body = rng.randint(2, 3), "\n  ".join(lines)
    sent, received = rng.choice("n0"), rng.choice("nnn0")
    return f"""kernel exchange {{
  mesh d < {devices};
  out y: f32[8];
  scratch slots: f32[2, 8];
  scratch sent: dma_sem[2];
  scratch received: dma_sem[2];
  scratch room: sem;
  let left = device(d = (d - 1) % {devices});
  let right = device(d = (d + 1) % {devices});
  fn pass(n) {{
    return remote_copy(slots[n], slots[1 - n], sent[{sent}], received[{received}], to = right);
  }}
  y = 0;
  {body}
}}"""


def codes(done):
    found = set(re.findall(r"error\[([a-z-]+)\]", done.stderr))
    return found - {"uninitialized"}  # the model has no data


def test_a_fault_of_one_run_is_found(pkc, tmp_path):
    faulty = 0
    for seed in range(KERNELS):
        text = kernel(random.Random(seed))
        (tmp_path / "k.pk").write_text(text)
        met = codes(pkc("run", "k.pk", "--target=interp", status=None))
        found = codes(pkc("verify", "k.pk", "--target=interp", status=None))
        assert found <= {"race", "deadlock", "semaphore"}, f"seed {seed}: {found}\n{text}"
        assert found or not met, f"seed {seed}: a run meets {met}\n{text}"
        faulty += bool(met)
    assert faulty, "some of the kernels should be at fault"

"""Host code for each kind of CPU, costs, pruning and the simulator agree with the interpreter."""

import pytest
from random_kernels.checks import CHECKS, MACHINES, Checker
from random_kernels.kernels import random_kernel

MORE_KERNELS = {"cost": 9, "simulator": 12, "native": 12}  # each other check has 3


@pytest.mark.parametrize("check", CHECKS)
def test_agrees_with_the_interpreter(check, pkc_path, tmp_path):
    if check in MACHINES and not MACHINES[check].is_usable():
        pytest.skip(f"code for {check} cannot run here")
    checker = Checker(pkc_path, tmp_path)
    first = 1000 * CHECKS.index(check)
    for seed in range(first, first + MORE_KERNELS.get(check, 3)):
        print(f"seed {seed}")
        checker.check(random_kernel(seed), [check])

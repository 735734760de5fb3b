import os
import subprocess
import sys

import pytest

MODULE = """
from graftwise._kernels import kernel

@kernel
def half(x):
    return x / 2

@kernel(inline="always")
def over(x):
    return half(1.0) / x

print(over(2.0), over(0.0))
"""


@pytest.mark.parametrize("has_home", [True, False])
def test_kernels_run_from_a_read_only_install(tmp_path, has_home):
    # A file where a folder should be stops root too, as permissions would not.
    for name in ("__pycache__", *["home"] * (not has_home)):
        (tmp_path / name).touch()
    (tmp_path / "module.py").write_text(MODULE)
    env = {k: v for k, v in os.environ.items() if k not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
    env["HOME"] = str(tmp_path / "home")
    command = [sys.executable, tmp_path / "module.py"]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    assert done.stdout == "0.25 inf\n"
    assert any(tmp_path.rglob("*.nbc")) == has_home
    assert done.stderr.count("NUMBA_CACHE_DIR") == (not has_home)


INTERRUPTED = """
import signal
from llvmlite.binding import ExecutionEngine
from graftwise._kernels import kernel

find = ExecutionEngine._find_module_ptr

def pressed(*arguments):
    ExecutionEngine._find_module_ptr = find
    signal.raise_signal(signal.SIGINT)
    return find(*arguments)

@kernel
def half(x):
    return x / 2

signal.signal(signal.SIGINT, signal.default_int_handler)
ExecutionEngine._find_module_ptr = pressed
try:
    half(1.0)
except KeyboardInterrupt:
    print("stopped")
print(half(3.0), signal.getsignal(signal.SIGINT) is signal.default_int_handler)
"""


def test_an_interrupt_inside_llvm_is_neither_lost_nor_fatal(tmp_path):
    (tmp_path / "module.py").write_text(INTERRUPTED)
    for _ in ("compiling", "loading"):
        command = [sys.executable, tmp_path / "module.py"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert (done.stdout, done.stderr) == ("stopped\n1.5 True\n", "")

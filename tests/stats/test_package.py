import doctest
import pkgutil
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from graftwise import stats


def test_docstring_examples():
    modules = [f"graftwise.stats.{m.name}" for m in pkgutil.iter_modules(stats.__path__)]
    results = [doctest.testmod(import_module(name)) for name in ["graftwise.stats", *modules]]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


@pytest.mark.parametrize("name", ["statistics", "survival", "inference"])
def test_manual_examples_run(name):
    page = (Path(__file__).parents[2] / f"docs/{name}.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert blocks
    for block in blocks:
        exec(block, {})


def test_importing_loads_no_heavy_library():
    code = "import sys, graftwise.stats; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy.stats", "pandas", "sklearn", "statsmodels", "numba"} & set(loaded)

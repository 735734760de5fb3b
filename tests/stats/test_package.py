import subprocess
import sys


def test_importing_loads_no_heavy_library():
    code = "import sys, graftwise.stats; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy.stats", "pandas", "sklearn", "statsmodels", "numba"} & set(loaded)

"""Install as a user would, outside the checkout, and run the demo.

    python benchmarks/install.py wheel:python3.11 git:python3.13 floors:python3.11

`wheel` installs a wheel built here, `git` the last commit by a local git URL, and `floors` the
oldest libraries that pyproject.toml allows. No package may need a compiler. Each environment's
model is then loaded in this one, and must give the same risks.
"""

import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd

from graftwise import load_model

ROOT = Path(__file__).resolve().parents[1]


def run(*command: object, folder: Path) -> str:
    done = subprocess.run([*map(str, command)], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))}\n{done.stdout[-2000:]}{done.stderr[-4000:]}")
    return done.stdout


def check(how: str, python: str, folder: Path) -> str:
    run(python, "-m", "venv", "env", folder=folder)
    pip = (folder / "env/bin/python", "-m", "pip")
    wanted: list[object] = [f"git+{ROOT.as_uri()}"]
    if how != "git":
        run(*pip, "wheel", "--no-deps", ROOT, folder=folder)
        wanted = [*folder.glob("graftwise-*.whl")]
    if how == "floors":
        project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
        wanted += [need.replace(">=", "==") for need in project["dependencies"]]
    run(*pip, "install", "--only-binary", ":all:", "--no-compile", *wanted, folder=folder)
    if "nvidia" in run(*pip, "list", folder=folder).lower():
        sys.exit("A GPU library was installed.")
    graftwise, started = folder / "env/bin/graftwise", time.perf_counter()
    run(graftwise, "demo", folder=folder)
    seconds, data = time.perf_counter() - started, folder / "demo-run/private/data.parquet"
    run(graftwise, "predict", "demo-run", data, "--out", "risks.csv", folder=folder)
    theirs = pd.read_csv(folder / "risks.csv")[["risk", "risk_low", "risk_high"]]
    ours = load_model(folder / "demo-run").predict(data)[theirs.columns]
    np.testing.assert_allclose(ours, theirs, rtol=1e-12)
    version = run(pip[0], "--version", folder=folder).strip()
    return f"{how}, {version}: first demo in {seconds:.0f} s; its model gives the same risks here."


if __name__ == "__main__":
    for asked in sys.argv[1:] or [f"wheel:{sys.executable}"]:
        with tempfile.TemporaryDirectory() as scratch:
            print(check(*asked.split(":", 1), Path(scratch)), flush=True)

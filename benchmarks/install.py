"""Install as a user would, outside the checkout, run the demo, and start the app.

    python benchmarks/install.py resolve wheel:python3.11 git:python3.13 floors:python3.11

`wheel` installs a wheel built here, `git` the last commit by a local git URL, and `floors` the
oldest libraries that pyproject.toml allows. No package may need a compiler. Each environment's
model is then loaded in this one, and must give the same risks. The app must show each screen of an
example, with every script and style sheet, and then quit.

`journeys` does what `wheel` does. It then adds the test tools to that environment, and runs
tests/app/test_journeys.py with its Python, outside the checkout. It needs Chromium and ../shared.

`resolve` installs nothing. It needs `uv` on the PATH, and checks that the versions chosen for
macOS, Windows and Linux, with constraints.txt and without it, all have wheels there.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from itertools import product
from pathlib import Path

import httpx
import numpy as np
import pandas as pd

from graftwise import load_model
from graftwise.app.pages import STEPS

ROOT = Path(__file__).resolve().parents[1]
PLATFORMS = (
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
)
PYTHONS = ("3.11", "3.12", "3.13")
TEST_TOOLS = ("axe-playwright-python", "httpx", "hypothesis", "playwright", "pytest")


def run(*command: object, folder: Path) -> str:
    done = subprocess.run([*map(str, command)], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))}\n{done.stdout[-2000:]}{done.stderr[-4000:]}")
    return done.stdout


def resolve(folder: Path) -> str:
    if not (uv := shutil.which("uv")):
        sys.exit("This check needs uv: pip install uv")
    pinned = ("--all-extras", "--constraint", ROOT / "constraints.txt")
    for platform, python, options in product(PLATFORMS, PYTHONS, (pinned, ())):
        solve = (uv, "pip", "compile", "--python-platform", platform, "--python-version", python)
        # pip takes the newest version even if it must compile it, so wheels are asked for after.
        (folder / "chosen.txt").write_text(
            run(*solve, ROOT / "pyproject.toml", *options, folder=folder)
        )
        run(*solve, "chosen.txt", "--only-binary", ":all:", folder=folder)
    return f"Wheels alone serve Python {', '.join(PYTHONS)} on {', '.join(PLATFORMS)}."


def try_app(graftwise: Path, folder: Path) -> int:
    """How many pages and files the installed app served."""
    command = [graftwise, "app", "studies", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            with httpx.Client(follow_redirects=True, trust_env=False, timeout=120) as client:
                home = client.get(address).raise_for_status()
                client.base_url = home.url
                secret = {"csrf": re.search(r'name="csrf" value="(.*?)"', home.text)[1]}
                table = client.post("/examples", data=secret | {"example": "first"})
                study = table.raise_for_status().url.path.removesuffix("/table")
                static = (ROOT / "src/graftwise/app/static").rglob("*.*")
                wanted = ["/models", *(f"{study}/{step}" for step in STEPS)]
                wanted += [f"/{own.relative_to(ROOT / 'src/graftwise/app')}" for own in static]
                for page in wanted:
                    client.get(page).raise_for_status()
                client.post("/quit", data=secret).raise_for_status()
            if server.wait(60):
                sys.exit("The app did not stop cleanly.")
        finally:
            server.terminate()
    return len(wanted)


def try_journeys(python: Path, folder: Path) -> str:
    """The tools come last, so that they hide no library that the wheel forgot to ask for."""
    pinned = ("--constraint", ROOT / "constraints.txt")
    run(python, "-m", "pip", "install", "--no-compile", *pinned, *TEST_TOOLS, folder=folder)
    source = run(python, "-c", "import graftwise; print(graftwise.__file__)", folder=folder)
    if not Path(source.strip()).resolve().is_relative_to(folder.resolve()):
        sys.exit(f"The journeys would test {source.strip()}, and not the wheel.")
    tests = (ROOT / "tests/app/test_journeys.py", "-q", "-p", "no:cacheprovider")
    summary = run(python, "-m", "pytest", *tests, folder=folder).splitlines()[-1]
    if "skipped" in summary:
        sys.exit(f"The journeys need Chromium and ../shared: {summary}")
    return f" Journeys: {summary}."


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
    return (
        f"{how}, {version}: first demo in {seconds:.0f} s; its model gives the same risks here; "
        f"the app served {try_app(graftwise, folder)} pages and files."
    ) + (try_journeys(pip[0], folder) if how == "journeys" else "")


if __name__ == "__main__":
    os.environ.pop("PYTHONPATH", None)  # it would put a checkout before the install
    for asked in sys.argv[1:] or [f"wheel:{sys.executable}"]:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            found = resolve(folder) if asked == "resolve" else check(*asked.split(":", 1), folder)
            print(found, flush=True)

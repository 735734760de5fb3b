"""How long a user waits, beside release 0.1.1, into the table of docs/evidence.md.

    python benchmarks/release.py [--only NAME,...] [--rounds 5]

That release's source is taken from git, and runs on the same libraries. Each side has its defaults,
and its compiled code in place. They take turns, and the round with the median ratio is kept. Times
are wall clock, so use a quiet machine. Needs Linux, Chromium and ../shared.
"""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import peers
import tomlkit
from playwright.sync_api import Page, sync_playwright
from published import arguments, publish
from scale import saved

from graftwise.app.workspace import key_of
from graftwise.study.simulated import simulator

RELEASE, OURS = "768b560", peers.ROOT / "src"
BACTEREMIA = peers.ROOT.parent / "shared/data/bacteremia/bacteremia.csv"
COHORT = [
    "cohort.csv",
    "--outcome",
    "bsi",
    "--id",
    "patient_id",
    "--drop",
    "days",
    "--drop",
    "organisms",
]
Timer = Callable[[], float]


@cache
def released() -> Path:
    if not (home := peers.FOLDER / RELEASE).is_dir():
        archive = subprocess.check_output(["git", "-C", peers.ROOT, "archive", RELEASE, "src"])
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(home, filter="data")
    return home / "src"


def command(source: Path, *words: object, status: int = 0) -> float:
    line = [sys.executable, "-m", "graftwise", *map(str, words)]
    env = os.environ | {"PYTHONPATH": str(source)}
    start = time.perf_counter()
    done = subprocess.run(line, env=env, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode != status:
        sys.exit(done.stderr)
    return seconds


def fit(source: Path, *words: object) -> float:
    shutil.rmtree("run", ignore_errors=True)
    return command(source, "fit", *words, "--out", "run")


def work_done() -> tuple[int, int, int, int]:
    """The last run's folds, repeats, models and refits."""
    found = json.loads(Path("run/results.json").read_text())
    asked = tomlkit.parse(Path("run/study.toml").read_text())["validation"]
    refits = found["analyses"].get("stability", {}).get("refits", 0)
    return asked["folds"], asked["repeats"], len(found["models"]), refits


@cache
def fits(*words: object) -> tuple[Timer, Timer]:
    """Both sides' timers, once each has compiled and has shown that ours does no less."""
    sides, done = (OURS, released()), []
    for source in sides:
        fit(source, *words)
        done.append(work_done())
    if any(ours < theirs for ours, theirs in zip(*done, strict=True)):
        sys.exit(f"Folds, repeats, models and refits: {done[0]}, against the release's {done[1]}.")
    return partial(fit, sides[0], *words), partial(fit, sides[1], *words)


def bad_input() -> tuple[Timer, Timer]:
    words = "fit", "cohort.csv", "--outcome", "no such column"
    sides = OURS, released()
    ours, theirs = (partial(command, source, *words, status=2) for source in sides)
    ours(), theirs()
    return ours, theirs


def predictions() -> tuple[Timer, Timer]:
    small, large = saved(Path("small.csv"), 2500, 12), saved(Path("large.csv"), 1_000_000, 12)

    def predict(source: Path, run: str) -> float:
        Path("risks.csv").unlink(missing_ok=True)
        return command(source, "predict", run, large, "--out", "risks.csv")

    sides = {"ours": OURS, "theirs": released()}
    for run, source in sides.items():
        command(source, "fit", small, "--outcome", "died", "--models", "score", "--out", run)
    return partial(predict, sides["ours"], "ours"), partial(predict, sides["theirs"], "theirs")


def until_quiet() -> None:
    """Until the app has got ready, or has finished its job, as while a user reads the screen."""

    def busy_ticks() -> int:
        return sum(map(int, Path("/proc/stat").read_text().split()[1:4]))

    for _ in range(120):
        before = busy_ticks()
        time.sleep(1)
        if busy_ticks() - before < 25:
            return


@contextmanager
def in_the_app() -> Iterator[tuple[Page, str]]:
    """A browser, and the address of a study of the cohort."""
    (study := Path(tempfile.mkdtemp(dir="."), "study").resolve()).mkdir()
    shutil.copy("cohort.csv", study)
    data = {"file": "cohort.csv", "patient": "patient_id", "drop": ["days", "organisms"]}
    (study / "study.toml").write_text(tomlkit.dumps({"data": data, "outcome": {"column": "bsi"}}))
    line = [sys.executable, "-m", "graftwise", "app", study.parent, "--no-browser", "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as app, sync_playwright() as own:
        try:
            page = own.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.set_default_timeout(300_000)
            page.goto(address := app.stdout.readline().strip())
            yield page, f"{address.partition('/?')[0]}/studies/{key_of(study)}"
        finally:
            app.terminate()


def clicked(page: Page, button: str, awaited: str) -> float:
    until_quiet()
    start = time.perf_counter()
    page.locator(button).first.click()
    page.wait_for_function("own => document.querySelector(own)", arg=awaited, polling=20)
    return time.perf_counter() - start


def to_verdict() -> float:
    """The first run after the app has started."""
    with in_the_app() as (page, study):
        page.goto(f"{study}/run")
        return clicked(page, "#start", "#early [role=status]")


def to_new_figures() -> float:
    """The first change to a finished run's card, from the button in its item's open form."""
    with in_the_app() as (page, study):
        page.goto(f"{study}/run")
        clicked(page, "#start", "a[href$='/card']")
        page.locator("a[href$='/card']").first.click()
        page.locator("#tools summary").first.click()
        return clicked(page, "button[value=drop]", "button[value=undo]")


def beside_the_fit(ours: Timer) -> tuple[Timer, Timer]:
    return ours, fits(*COHORT)[1]


ROWS: dict[str, tuple[str, float, Callable[[], tuple[Timer, Timer]]]] = {
    "fit": ("`fit` of the simulated cohort, 245 x 78", 2.5, partial(fits, *COHORT)),
    "app": ("The same in the app, to the verdict", 6, partial(beside_the_fit, to_verdict)),
    "edit": ("Dropping an item there, to its cost", 10, partial(beside_the_fit, to_new_figures)),
    "bacteremia": (
        "`fit` of the Vienna table, 14,691 x 51",
        2,
        partial(fits, BACTEREMIA, "--outcome", "BloodCulture", "--drop", "ID"),
    ),
    "error": ("`fit` with a wrong column's name", 3, bad_input),
    "predict": ("`predict`, 1,000,000 x 12", 3, predictions),
}


def main() -> None:
    parser = arguments(__doc__, list(ROWS))
    parser.add_argument("--rounds", type=int, default=5)
    asked = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        simulator(None)()[0].to_csv("cohort.csv", index=False)
        for name in asked.only:
            work, least, timers = ROWS[name]
            sides = timers()
            rounds = [[side() for side in sides] for _ in range(asked.rounds)]
            rounds.sort(key=lambda own: own[1] / own[0])
            print(name, [[round(seconds, 2) for seconds in own] for own in rounds], flush=True)
            ours, theirs = rounds[len(rounds) // 2]
            cells = [f"{ours:.2f}", f"{theirs:.1f}", f"**{theirs / ours:.2f}**", f"{least:g}"]
            publish("release", [work, *cells], 1, asked.dry)


if __name__ == "__main__":
    main()

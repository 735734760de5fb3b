"""How long the screens of a study take to answer, on simulated patients.

    python benchmarks/app.py [--only small,large] [--rounds 5]

It starts `graftwise app` and asks for pages as a browser would. Each time is the median of the
rounds, by the wall clock. It prints every screen's, and rewrites the row of the slowest in
docs/evidence.md. Needs Linux.
"""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from statistics import median

import httpx
import tomlkit
from published import arguments, publish
from scale import saved

from graftwise.app.keys import key_for
from graftwise.app.pages import STEPS
from graftwise.app.readings import PAUSE
from graftwise.app.workspace import key_of

SIZES = {"small": (1500, 200), "large": (150_000, 100)}
SCREENS = [*STEPS, f"columns/{key_for('x0')}"]


class Server:
    def __init__(self, client: httpx.Client, process: int, study: Path) -> None:
        self.client, self.process = client, Path(f"/proc/{process}")
        self.study, self.serial = f"/studies/{key_of(study)}", count()
        self.csrf = ""

    def gigabytes(self) -> float:
        return int((self.process / "status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e9

    def get(self, step: str) -> str:
        text = self.client.get(f"{self.study}/{step}").raise_for_status().text
        self.csrf = self.csrf or "".join(re.findall(r'name="csrf" value="([^"]+)"', text)[:1])
        return text

    def settle(self) -> None:
        while "data-load" in self.get("columns/checked"):
            pass

    def change(self, part: str, follow: bool = False) -> None:
        """Give a column a new label or unit, as the Columns screen does."""
        fields = {"csrf": self.csrf, f"{part}-{key_for('x0')}": f"new {next(self.serial)}"}
        answer = self.client.post(f"{self.study}/columns", data=fields, follow_redirects=follow)
        if answer.is_error:
            sys.exit(f"The {part} was not saved.")


@contextmanager
def serving(rows: int, columns: int) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        (study := Path(folder) / "study").mkdir()
        saved(study / "table.csv", rows, columns)
        content = {
            "data": {"file": "table.csv", "simulated": True},
            "outcome": {"column": "died"},
            # As after the Columns step, since a long study file takes longer to read and to change.
            "columns": {f"x{c}": {"label": f"Finding {c}"} for c in range(columns)},
        }
        (study / "study.toml").write_text(tomlkit.dumps(content))
        command = [sys.executable, "-m", "graftwise", "app", folder, "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                found = (re.search(r"(http://\S+?)/\?token=\S+", line) for line in process.stdout)
                address = next(filter(None, found))
                options = {"follow_redirects": True, "trust_env": False, "timeout": 600}
                with httpx.Client(base_url=address[1], **options) as client:
                    client.get(address[0])
                    yield Server(client, process.pid, study)
            finally:
                process.terminate()


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def screen(server: Server, step: str, rounds: int) -> tuple[float, float]:
    """At rest, and at its slower of straight after a change and during a check."""
    resting, changed, checking = [], [], []
    for _ in range(rounds):
        server.change("unit")  # which has the table typed again
        changed.append(timed(lambda: server.get(step)))
        server.settle()
        server.get(step)
        resting.append(timed(lambda: server.get(step)))
        server.change("label", follow=True)
        time.sleep(PAUSE + 0.05)  # the check has now begun
        checking.append(timed(lambda: server.get(step)))
        server.settle()
    found = median(resting), max(median(changed), median(checking))
    print(f"{step}: {found[0]:.3f} s at rest, {found[1]:.3f} s when busy", flush=True)
    return found


def measure(name: str, rounds: int, dry: bool) -> None:
    with serving(*SIZES[name]) as server:
        first, checks = timed(lambda: server.get("columns")), []
        server.settle()
        resting, busy = zip(*(screen(server, step, rounds) for step in SCREENS), strict=True)
        for _ in range(rounds):
            server.change("unit", follow=True)
            checks.append(timed(server.settle))
        times = [f"{own:.2f} s" for own in (max(resting), max(busy), first, median(checks))]
        size = "{:,} x {}".format(*SIZES[name])
        publish("app-pages", [size, *times, f"{server.gigabytes():.1f} GB"], 1, dry)


def main() -> None:
    parser = arguments(__doc__, list(SIZES))
    parser.add_argument("--rounds", type=int, default=5)
    asked = parser.parse_args()
    for name in asked.only:
        measure(name, asked.rounds, asked.dry)


if __name__ == "__main__":
    main()

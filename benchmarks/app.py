"""How long each screen of a study takes to answer, on simulated patients.

    python benchmarks/app.py [--only small,large] [--screens columns,check] [--rounds 5]

It starts `graftwise app` and asks for pages as a browser would. Each figure is the median of the
rounds, as wall clock and then as the server's CPU time. That includes any check under way, and
leaves out the process that fits. It rewrites its rows in docs/benchmarks.md. Needs Linux.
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
ONE_COLUMN = f"columns/{key_for('x0')}"
Cost = tuple[float, float]  # seconds of wall clock, and of the server's CPU


class Server:
    def __init__(self, client: httpx.Client, process: int, study: Path) -> None:
        self.client, self.process = client, Path(f"/proc/{process}")
        self.study, self.serial = f"/studies/{key_of(study)}", count()
        self.csrf = ""

    def cpu(self) -> float:
        user, system = (self.process / "stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / 100

    def gigabytes(self) -> float:
        return int((self.process / "status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e9

    def timed(self, work: Callable[[], object]) -> Cost:
        cpu, start = self.cpu(), time.perf_counter()
        work()
        return time.perf_counter() - start, self.cpu() - cpu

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


def shown(costs: list[Cost]) -> str:
    wall, cpu = (1000 * median(own) for own in zip(*costs, strict=True))
    return f"{wall:,.0f}; {cpu:,.0f}"


def screen(server: Server, step: str, rounds: int) -> list[str]:
    """At rest, straight after a change that has the table typed again, and during a check."""
    resting, changed, checking = [], [], []
    for _ in range(rounds):
        server.change("unit")
        changed.append(server.timed(lambda: server.get(step)))
        server.settle()
        server.get(step)
        resting.append(server.timed(lambda: server.get(step)))
        server.change("label", follow=True)
        time.sleep(PAUSE + 0.05)  # the check has now begun
        checking.append(server.timed(lambda: server.get(step)))
        server.settle()
    return list(map(shown, (resting, changed, checking)))


def measure(name: str, screens: list[str], rounds: int, dry: bool) -> None:
    size = "{:,} x {}".format(*SIZES[name])

    def wait(what: str, figure: str) -> None:
        publish("app-waits", [size, what, figure], 2, dry)

    with serving(*SIZES[name]) as server:
        wait(
            "The first page, which reads the file",
            shown([server.timed(lambda: server.get("columns"))]),
        )
        server.settle()
        for key in screens:
            label, step = (STEPS[key], key) if key in STEPS else ("One column", ONE_COLUMN)
            publish("app-pages", [size, label, *screen(server, step, rounds)], 2, dry)
        for part in ("label", "unit"):
            saves, checks = [], []
            for _ in range(rounds):
                saves.append(server.timed(lambda part=part: server.change(part, follow=True)))
                checks.append(server.timed(server.settle))
            wait(f"Saving a {part}, with the page that follows", shown(saves))
        wait("The check after a change", shown(checks))
        wait("The server's peak memory", f"{server.gigabytes():.2f} GB")


def main() -> None:
    parser = arguments(__doc__, list(SIZES))
    parser.add_argument("--screens", default=",".join([*STEPS, "column"]))
    parser.add_argument("--rounds", type=int, default=5)
    asked = parser.parse_args()
    for name in asked.only:
        measure(name, asked.screens.split(","), asked.rounds, asked.dry)


if __name__ == "__main__":
    main()

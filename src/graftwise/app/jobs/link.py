"""The server's end of the job process: start it, talk to it, and end it with its workers."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

PATIENCE = 5.0  # seconds that a process may take to end


def python(module: str, *arguments: str) -> list[str]:
    """With -P, so that no file in the working folder is taken for a module."""
    return [sys.executable, "-P", "-m", module, *arguments]


def end_group(leader: int) -> None:
    """End a job process and its workers.

    Not by SIGKILL: loky's tracker outlives SIGTERM, to free the locks that workers shared.
    """
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(leader)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGTERM)


class Link:
    """Lines of JSON pass each way. What the process prints is dropped, as it may quote cells."""

    def __init__(self, root: Path, jobs: int | None, warm: bool, has_job: bool) -> None:
        """`has_job` says that one will be given at once, so that warming must wait for it."""
        arguments = str(root), *(str(int(own or 0)) for own in (jobs, warm, has_job))
        self._process = subprocess.Popen(
            python("graftwise.app.jobs.process", *arguments),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=root,  # the app may have been started in a folder that is later deleted
            start_new_session=True,
        )
        self.pid = self._process.pid

    def give(self, file: Path) -> None:
        assert self._process.stdin
        with suppress(OSError):  # it has ended, which `events` will show
            self._process.stdin.write(json.dumps(str(file)).encode() + b"\n")
            self._process.stdin.flush()

    def events(self) -> Iterator[tuple[str, Any]]:
        """What it reports, until it ends."""
        assert self._process.stdout
        for line in self._process.stdout:
            if line.endswith(b"\n"):
                kind, content = json.loads(line)
                yield kind, content

    def end(self) -> None:
        """End it, or the workers that it left when it crashed, and wait until it has gone."""
        end_group(self.pid)
        try:
            self._process.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            self._process.kill()

    def close(self) -> None:
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()

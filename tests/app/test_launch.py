"""`graftwise app`, as its own process."""

import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import pytest

from graftwise.app import launch, launcher
from graftwise.errors import InputError

COMMAND = [sys.executable, "-m", "graftwise", "app"]
AWKWARD = "Dr O'Neil's \"100%\" $HOME `id` a\\b; é"


@contextmanager
def started(folder, *options, **environment):
    """The process, and the address that it printed."""
    process = subprocess.Popen(
        [*COMMAND, folder, "--port", "0", *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        yield process, process.stdout.readline().strip()
    finally:
        process.terminate()
        process.communicate()


def recorder(folder):
    """A program that writes down its arguments, and a function that waits for them."""
    program, record = folder / "recorder", folder / "arguments"
    place = shlex.quote(str(record))
    program.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" > {place}~ && mv {place}~ {place}\n')
    program.chmod(0o700)

    def arguments():
        for _ in range(600):
            if record.exists():
                return record.read_text().splitlines()
            time.sleep(0.05)
        raise AssertionError("The program was never started.")

    return str(program), arguments


def test_from_start_to_quit(tmp_path, browser):
    folder, (program, opened) = tmp_path / "My studies", recorder(tmp_path)
    # Left in place, the second of these would stop FastAPI from loading.
    telemetry = {"FASTAPI_OTEL_AUTO_CONFIGURE": "true", "OTEL_PROPAGATORS": "absent"}
    with started(folder, BROWSER=program, **telemetry) as (process, address):
        origin, token = re.fullmatch(r"(http://127\.0\.0\.1:\d+)/\?token=(.{43})", address).groups()
        (given,) = opened()
        assert token not in given
        again = subprocess.run([*COMMAND, folder, "--no-browser"], capture_output=True, text=True)
        assert (again.returncode, again.stdout.strip()) == (0, address)
        assert "already running" in again.stderr
        assert not [path for path in (folder, *folder.rglob("*")) if path.stat().st_mode & 0o077]

        tab = browser.new_page()
        tab.goto(given, wait_until="commit")
        tab.get_by_role("link", name="Quit").click()
        assert tab.url == f"{origin}/quit"
        tab.get_by_role("button", name="Quit").click()
        tab.get_by_text("Graftwise has stopped").wait_for()
        tab.close()
        assert process.wait(60) == 0
        assert process.stdout.read() == ""
        assert len(process.stderr.read().splitlines()) == 2  # the greeting, and no log
    assert not [p for p in folder.rglob("*") if p.is_file() and token in p.read_text()]


def test_a_killed_server_starts_again_and_ctrl_c_stops_it(tmp_path):
    with started(tmp_path, "--no-browser") as (process, first):
        process.kill()
    with started(tmp_path, "--no-browser") as (process, second):
        assert first.partition("=")[2] != second.partition("=")[2]
        assert httpx.get(second, trust_env=False, timeout=60).status_code == 303
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert "Traceback" not in process.stderr.read()


def test_a_busy_port(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match=f"port {port}: another program is using it"):
            launch._listen(port)
        monkeypatch.setattr(launch, "PORTS", [port])
        with launch._listen(None) as listener:
            host, other = listener.getsockname()
        assert host == "127.0.0.1" and other != port


def test_no_library_prints_a_value():
    code = """
import logging, threading, warnings
from graftwise.app.logs import keep_quiet
keep_quiet()
warnings.warn("Jane")
logging.getLogger("asyncio").error("Jane", exc_info=KeyError("Jane"))
threading.Thread(target=int, args=["Jane"]).start()
"""
    log = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "KeyError" in log and "ValueError" in log
    assert "Jane" not in log


@pytest.mark.parametrize("system", ["linux", "darwin"])
def test_a_launcher_passes_an_awkward_folder_whole(tmp_path, monkeypatch, system):
    if system == "linux" and not shutil.which("gio"):
        pytest.skip("needs gio, with which GNOME starts a launcher")
    program, arguments = recorder(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(sys, "executable", program)
    (tmp_path / "Desktop").mkdir()
    file = launcher.write_launcher(tmp_path / AWKWARD, 9000, system)
    assert file.parent == tmp_path / "Desktop"
    file.write_text(file.read_text().replace("Terminal=true", "Terminal=false"))
    subprocess.run(["gio", "launch", file] if system == "linux" else [file], check=True)
    assert arguments()[2:] == ["graftwise", "app", str(tmp_path / AWKWARD), "--port", "9000"]


def test_a_batch_file_quotes_its_paths():
    text = launcher.batch_file([r"C:\R&D\python.exe", r"C:\100%PATH%!", "D:\\"], "Graftwise")
    assert '\r\n"C:\\R&D\\python.exe" "C:\\100%%PATH%%!" "D:\\\\"\r\n' in text
    assert "Untested on Windows" in text


def test_a_launcher_replaces_only_a_launcher(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    file = launcher.write_launcher(tmp_path / "Graftwise", None, "linux")
    assert launcher.write_launcher(tmp_path / "Graftwise", None, "linux") == file
    file.write_text("mine")
    with pytest.raises(InputError, match="not a launcher of ours"):
        launcher.write_launcher(tmp_path / "Graftwise", None, "linux")
    with pytest.raises(InputError, match="line break"):
        launcher.write_launcher(tmp_path / "a\nb", None, "linux")
    assert file.read_text() == "mine"

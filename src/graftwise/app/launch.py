"""Start the app for a folder, or find the one that is already running there.

A lock in the folder's `.app` says that a server is running, and ends with its process. Beside it,
and for the owner alone, are the address and a page that leads to it. The browser is given that
page, since any user of the machine can read a command line.
"""

import errno
import os
import signal
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from html import escape
from pathlib import Path

from filelock import FileLock, Timeout

from graftwise._paths import user_path
from graftwise.app.logs import keep_quiet
from graftwise.errors import InputError, Message, Setting
from graftwise.saving import staged

HOST = "127.0.0.1"
PORTS = range(8642, 8692)
PORT = Setting(("port",))
_PATIENCE = 60  # seconds for another start, which has the lock, to write its address


def launch(
    folder: Path, port: int | None, browser: bool, announce: Callable[[str, bool], None]
) -> None:
    """Serve until stopped. `announce` hears the address, and whether it was already running."""
    os.umask(0o077)  # for all that the app and its fits write
    folder = user_path(folder).resolve()
    own = _own_folder(folder)
    lock, kept, page = FileLock(own / "lock"), own / "address", own / "open.html"
    try:
        lock.acquire(blocking=False)
    except Timeout:
        announce(_running_at(kept), True)
        if browser:
            webbrowser.open(page.as_uri())
        return

    def started(address: str) -> None:
        _write(page, _leading_to(address))
        _write(kept, address)
        announce(address, False)
        if browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()

    try:
        kept.unlink(missing_ok=True)  # a killed server's
        with _listen(port) as listener:
            _serve(folder, listener, started)
    finally:
        kept.unlink(missing_ok=True)
        page.unlink(missing_ok=True)
        lock.release()


def _serve(folder: Path, listener: socket.socket, started: Callable[[str], None]) -> None:
    # FastAPI loads OpenTelemetry, which would load whatever plug-ins these variables name.
    for name in [name for name in os.environ if name.startswith(("OTEL_", "FASTAPI_OTEL_"))]:
        del os.environ[name]
    keep_quiet()
    sys.setswitchinterval(0.001)  # a page waits this long for its turn, while a table is checked
    import uvicorn

    from graftwise.app.guards import Guard
    from graftwise.app.server import create_app
    from graftwise.app.workspace import Workspace

    guard = Guard(listener.getsockname()[1])
    app = create_app(Workspace(folder), guard)
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        workers=1,
        timeout_graceful_shutdown=3,
    )
    server = uvicorn.Server(config)

    def stop(*_: object) -> None:
        server.should_exit = True

    # The page that says so must still fetch its style sheet.
    app.state.stop_soon = lambda: threading.Timer(1, stop).start()
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):  # the last is a terminal's closing
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    started(guard.address)  # a request now waits at the socket until the server takes it
    server.run([listener])


def _own_folder(folder: Path) -> Path:
    own = folder / ".app"
    try:
        if own.is_symlink():
            own.unlink()
        own.mkdir(parents=True, exist_ok=True)
        own.chmod(0o700)
    except OSError as error:
        cause = f"Cannot keep studies in {folder}: {error.strerror or error}."
        raise InputError(cause, "Give a folder of your own that you may write in.") from error
    return own


def _listen(port: int | None) -> socket.socket:
    """On the port that was asked for, or else on the first of ours that is free, or on any."""
    for number in (*PORTS, 0) if port is None else (port,):
        try:
            listener = socket.create_server((HOST, number))
            # Or each page's body waits 40 ms for the browser to acknowledge its headers.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
        except OSError as error:
            busy = error.errno == errno.EADDRINUSE
            why = "another program is using it" if busy else error.strerror
    mend = Message("Choose another, or leave out ", PORT, " to take one that is free.")
    raise InputError(f"Cannot listen on port {number}: {why}.", mend)


def _running_at(kept: Path) -> str:
    for _ in range(_PATIENCE * 10):
        with suppress(FileNotFoundError):
            return kept.read_text("utf-8")
        time.sleep(0.1)
    raise InputError(
        f"Graftwise is already running for {kept.parents[1]}, but its address cannot be found.",
        "Stop it with Ctrl-C in its window, and start it again.",
    )


def _write(file: Path, text: str) -> None:
    with staged(file) as draft:
        draft.write_text(text, encoding="utf-8")


def _leading_to(address: str) -> str:
    link = escape(address)
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Graftwise</title>'
        f'<meta http-equiv="refresh" content="0;url={link}">'
        f'<p>Graftwise is starting. If it does not appear, <a href="{link}">open it</a>.</p></html>'
    )

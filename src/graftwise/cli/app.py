"""The command that starts the app."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from graftwise.cli import output
from graftwise.cli.flags import flag

_FIRST_USE = {
    "linux": 'If your desktop asks, choose "Allow launching".',
    "darwin": "This launcher is untested on macOS.",
    "win32": "This launcher is untested on Windows.",
}


def start_app(
    folder: Annotated[Path, typer.Argument(help="Where your studies are kept.")] = Path(
        "~/Graftwise"
    ),
    port: int | None = flag(
        "N", "The port to listen on. By default it is the first that is free.", min=0, max=65535
    ),
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Print the address without opening it.")
    ] = False,
    launcher: Annotated[
        bool, typer.Option("--launcher", help="Put a file on the desktop that starts the app.")
    ] = False,
) -> None:
    """Open Graftwise in your browser. Everything stays on this computer."""
    if launcher:
        from graftwise.app.launcher import write_launcher

        file = write_launcher(folder, port)
        print(f"Double-click {file} to start Graftwise.", _FIRST_USE.get(sys.platform, ""))
        return
    from graftwise.app.launch import launch

    def announce(address: str, was_running: bool) -> None:
        state = "was already running" if was_running else "is running"
        output.tell(f"Graftwise {state} for the studies in {folder}. Its private address is:")
        print(address, flush=True)
        if not was_running:
            output.tell("Leave this window open. To stop, choose Quit in the app, or press Ctrl-C.")

    launch(folder, port, not no_browser, announce)

"""A file that starts the app when it is double-clicked."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from graftwise._paths import user_path
from graftwise.errors import InputError
from graftwise.saving import staged

MARK = "Written by graftwise app --launcher."


def write_launcher(folder: Path, port: int | None, system: str = sys.platform) -> Path:
    """On the desktop, or in the home folder if there is none. `system` is as in `sys.platform`."""
    folder = user_path(folder).resolve()
    # -P, so that no file beside the launcher is taken for one of Python's modules.
    command = [sys.executable, "-P", "-m", "graftwise", "app", str(folder)]
    command += [] if port is None else ["--port", str(port)]
    if any(re.search(r"[\x00-\x1f]", part) for part in command):
        cause = "A launcher cannot hold a path that has a line break or a tab in it."
        raise InputError(cause, "Rename the folder.")
    suffix, script = _KINDS.get(system, _KINDS["linux"])
    home = Path.home()
    desktops = (home / "OneDrive" / "Desktop", home / "Desktop")
    place = next((own for own in desktops if own.is_dir()), home)
    name = "Graftwise" if folder.name == "Graftwise" else f"Graftwise ({folder.name})"
    file = place / f"{name}{suffix}"
    if file.exists() and not (file.is_file() and MARK.encode() in file.read_bytes()):
        raise InputError(f"{file} is there already, and is not a launcher of ours.", "Move it.")
    with staged(file) as draft:
        draft.write_bytes(script(command, name).encode())
        draft.chmod(0o700)
    return file


def desktop_entry(command: Sequence[str], name: str) -> str:
    """The Desktop Entry Specification escapes twice: as an argument, and then as a string."""
    quoted = ('"' + re.sub(r'(["`$\\])', r"\\\1", part) + '"' for part in command)
    line = " ".join(quoted).replace("\\", "\\\\").replace("%", "%%")
    name = name.replace("\\", "\\\\")
    return (
        f"[Desktop Entry]\n# {MARK}\nType=Application\nName={name}\n"
        f"Comment=From a patient table to a validated bedside score\nExec={line}\n"
        "Icon=applications-science\nTerminal=true\nCategories=Science;\n"
    )


def shell_script(command: Sequence[str], name: str) -> str:
    return f"#!/bin/sh\n# {MARK} Untested on macOS.\nexec {shlex.join(command)}\n"


def batch_file(command: Sequence[str], name: str) -> str:
    """In quotes only % is special. A last backslash, as a drive has, would escape the quote."""
    doubled = (re.sub(r"(\\+)$", r"\1\1", part).replace("%", "%%") for part in command)
    lines = (
        "@echo off",
        f"rem {MARK} Untested on Windows.",
        "setlocal DisableDelayedExpansion",
        "chcp 65001 >nul",
        " ".join(f'"{part}"' for part in doubled),
        "if errorlevel 1 pause",
    )
    return "".join(f"{line}\r\n" for line in lines)


_KINDS = {
    "linux": (".desktop", desktop_entry),
    "darwin": (".command", shell_script),
    "win32": (".cmd", batch_file),
}

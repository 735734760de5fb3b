"""Build the manual's site in build/manual/site. A broken link or anchor fails the build.

    python -m docs.tools.site

Pages link to files outside docs/, such as the changelog and the examples, as they lie in the
repository. A site can hold only one folder, so the pages are copied to one, those files are put in
its `project/`, and the links are changed to match.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
_LINK = re.compile(r"^ *```.*?^ *```|`[^`\n]*`|(?<=\]\()(?!\w+:)([^)#\s]+)", re.M | re.S)


def gather(root: Path, into: Path) -> None:
    """Copy each page, and every file that a page links to."""
    docs = root / "docs"
    waiting = sorted(docs.rglob("*.md"))

    def place(file: Path) -> Path:
        is_inside = file.is_relative_to(docs)
        return into / (file.relative_to(docs) if is_inside else "project" / file.relative_to(root))

    def moved(link: re.Match[str]) -> str:
        if not link[1]:  # code
            return link[0]
        target = (file.parent / link[1]).resolve()
        if not (target.is_file() and target.is_relative_to(root)):
            broken.append(f"{file.relative_to(root)}: {link[1]} is not a file of the project.")
            return link[0]
        if target not in waiting:
            waiting.append(target)
        return Path(os.path.relpath(place(target), place(file).parent)).as_posix()

    broken: list[str] = []
    for file in waiting:
        place(file).parent.mkdir(parents=True, exist_ok=True)
        if file.suffix == ".md":
            place(file).write_text(_LINK.sub(moved, file.read_text("utf-8")), "utf-8")
        else:
            shutil.copyfile(file, place(file))
    if broken:
        sys.exit("\n".join(broken))


def build(root: Path = ROOT) -> int:
    folder = root / "build" / "manual"
    shutil.rmtree(folder, ignore_errors=True)
    gather(root, folder / "pages")
    command = [sys.executable, "-m", "zensical", "build", "--clean", "--strict"]
    return subprocess.run(command, cwd=root, check=False).returncode


if __name__ == "__main__":
    sys.exit(build())

"""Try what the manual of release 0.1.1 showed, on today's code.

    python benchmarks/old_manual.py [pages] [fragments] [commands] [names] [examples]

The release is taken from git. Each thing must still work, or have an upgrade step in the changelog.

pages      Runs each page's Python, commands and named files, in order, as that release's tests did.
fragments  Checks each part of a settings file as today's code would check a file that held it.
commands   Runs the commands in the prose. One that names a reader's own table is only parsed.
names      Looks for each name, parameter, key and flag that stands as code in the manual.
examples   Runs the commands in the comments of examples/, in full. This needs ../shared.
"""

import io
import json
import os
import re
import shlex
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name

from typer.main import get_command

from graftwise.analyses.catalogue import check_options
from graftwise.cli import app
from graftwise.clinical.organisms import Organisms
from graftwise.cohort import CohortFile
from graftwise.matching.settings import MatchSettings
from graftwise.modelfile.mapping import Mapping
from graftwise.models.catalogue import make_model
from graftwise.settings.study import Settings

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "768b560"
DATA = ROOT.parent / "shared" / "data"
WORKS, UPGRADE, BROKEN = "works", "has an upgrade step", "BROKEN"
# What no longer works as it did, with some words of its upgrade step.
STEPS = {
    r"\.card_?\.(intercept|scale)$": "`card.intercept`",
    r"^reading-tables\.md, block 1$": "give a bound as a number just inside it",
}
# Inner names that are gone. The manual has the same word, but for something else.
NEVER_SHOWN = (
    r"\.(files\.patient|are_paired.*|items\.of|read\.values)$|(File|settings)(\.unit|\(data)$"
)
Tried = Iterator[tuple[str, str]]


def manual(release: Path) -> dict[str, str]:
    """The map of the code is left out, since it promised nothing."""
    files = [release / "README.md", *sorted(release.glob("docs/*.md"))]
    return {file.name: file.read_text("utf-8") for file in files if file.name != "code-map.md"}


def blocks(text: str) -> list[tuple[str, str, bool]]:
    """Each block's language and text, and whether that release's tests ran it."""
    found = re.findall(r"^```(\w+)\n(.*?)^```", text, re.S | re.M)
    return [(k, t, k != "toml" or bool(re.match(r"# [\w-]+\.toml\n", t))) for k, t in found]


def verdict(what: str, fault: object = None) -> tuple[str, str]:
    if not fault:
        return what, WORKS
    changelog = " ".join((ROOT / "CHANGELOG.md").read_text("utf-8").split())
    has_step = any(re.search(own, what) and words in changelog for own, words in STEPS.items())
    return f"{what}: {fault}", UPGRADE if has_step else BROKEN


def run(line: str) -> str:
    """Run a command of Graftwise's, and give its error, if any."""
    command = [sys.executable, "-m", *shlex.split(line, comments=True)]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    return done.stderr[-1500:] or f"status {done.returncode}" if done.returncode else ""


def pages(release: Path) -> Tried:
    for page, text in manual(release).items():
        os.chdir(tempfile.mkdtemp(dir=release))
        names: dict[str, object] = {"print": lambda *_, **__: None}
        for number, (kind, code, is_run) in enumerate(blocks(text), 1):
            fault = ""
            if kind == "python":
                try:
                    exec(compile(code, page, "exec"), names)
                except Exception as error:
                    fault = repr(error)
            elif kind == "sh":
                fault = "".join(map(run, code.splitlines()))
            elif is_run:
                Path(code.split()[1]).write_text(code, "utf-8")
            if is_run:
                yield verdict(f"{page}, block {number}", fault)


def check_fragment(page: str, content: dict) -> None:
    if page == "episodes.md":
        Organisms(content)
    elif page == "cohort.md":
        CohortFile.load(content)
    elif page == "external-validation.md":
        Mapping.checked(content, page)
    elif "roles" in content:
        MatchSettings.checked(content, page)
    else:
        settings = Settings.checked({"outcome": {"column": "died"}} | content, page)
        check_options(settings, page)
        for key in settings.models.model_extra:
            make_model(key, {}, settings.models.options(key))._check_options()


def fragments(release: Path) -> Tried:
    for page, text in manual(release).items():
        for number, (_, code, is_run) in enumerate(blocks(text), 1):
            try:
                if not is_run:
                    check_fragment(page, tomllib.loads(code))
                    yield verdict(f"{page}, block {number}")
            except ValueError as error:
                yield verdict(f"{page}, block {number}", error)


def commands(release: Path) -> Tried:
    for page, text in manual(release).items():
        os.chdir(tempfile.mkdtemp(dir=release))
        for line in re.findall(r"^    (?:.* && )?(graftwise .*)", text, re.M):
            _, name, *arguments = shlex.split(line, comments=True)
            files = [own for own in arguments if re.search(r"\.(csv|xlsx|json|toml)$", own)]
            if all(Path(own).exists() for own in files):
                yield verdict(f"{page}: {line}", run(line))
                continue
            try:
                get_command(app).commands[name].make_context(name, arguments)
                yield f"{page}: {line}", "is parsed"
            except Exception as error:
                yield verdict(f"{page}: {line}", repr(error))


def names(release: Path) -> Tried:
    def reachable(root: Path) -> set[str]:
        command = [sys.executable, Path(__file__).with_name("old_names.py")]
        path = os.environ | {"PYTHONPATH": str(root / "src")}
        return set(json.loads(subprocess.check_output(command, env=path)))

    def words(root: Path) -> set[str]:
        files = (own for own in root.glob("src/**/*") if own.suffix in (".py", ".toml"))
        return {word for own in files for word in re.findall(r"\w+", own.read_text("utf-8"))}

    text = "\n".join(manual(release).values())
    code = " ".join(re.findall(r"^```.*?^```|`[^`\n]+`", text, re.S | re.M))
    shown = set(re.findall(r"--[\w-]+|\w+", re.sub(r"benchmarks/[^`\n]+", "", code)))
    then, now = reachable(release), reachable(ROOT)
    gone, seen = then - now, set()
    for name in sorted(then, key=len):
        parent, last = re.fullmatch(r"(?:(.*)[.( ])?(.+)", name).groups()
        if last in shown and parent not in gone and not re.search(NEVER_SHOWN, name):
            ending = (tuple(re.split(r"[.( ]", name)[-2:]), name in gone)
            if ending not in seen:  # many paths lead to one name
                seen.add(ending)
                yield verdict(name, name in gone and "it is gone")
    for name in sorted(set(re.findall(r"graftwise(?:\.\w+)+", text))):
        try:
            resolve_name(name)
            yield verdict(name)
        except (ImportError, AttributeError) as error:
            yield verdict(name, error)
    # Fitted attributes, and the names of files and columns, can be found only as words.
    today = words(ROOT)
    for word in sorted(shown & words(release)):
        yield verdict(word, word not in today and "it is nowhere in the source")


def examples(release: Path) -> Tried:
    os.chdir(release)
    (release.parent / "shared").symlink_to(DATA.parent)
    for table in ("pbc/pbc.csv", "breast_pair/gbsg.csv"):
        Path(Path(table).name).symlink_to(DATA / table)
    for file in sorted(release.glob("examples/*.toml")):
        for line in re.findall(r"^#.*?(graftwise .*)", file.read_text("utf-8"), re.M):
            yield verdict(line, run(line))


def main() -> None:
    parts = {own.__name__: own for own in (pages, fragments, commands, names, examples)}
    chosen, is_broken = [parts[name] for name in sys.argv[1:] or parts], False
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(release := Path(folder, "release"), filter="data")
        for part in chosen:
            counts: Counter[str] = Counter()
            for what, result in part(release):
                counts[result] += 1
                if result in (UPGRADE, BROKEN):
                    print(f"  {result}: {what}", flush=True)
            print(f"{part.__name__}: {dict(counts)}", flush=True)
            is_broken |= BROKEN in counts
        os.chdir(ROOT)
    sys.exit(is_broken)


if __name__ == "__main__":
    main()

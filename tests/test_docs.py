"""Every example in the manual and in a docstring runs, and its links and labels are real."""

import doctest
import importlib
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
WRITTEN = [page for page in PAGES if page.parent.name != "reference"]
WRITTEN.append(ROOT / "docs/reference/python-estimators.md")  # its example is written by hand
SOURCES = sorted(p for p in (ROOT / "src").rglob("*.py") if ">>>" in p.read_text("utf-8"))


def named(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


def blocks(page):
    """Python, `sh` commands, and files whose first line is a comment with their name."""
    pattern = r"^```(python|sh|toml(?=\n# [\w-]+\.toml\n))\n(.*?)^```"
    return re.findall(pattern, page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [*filter(blocks, WRITTEN)], ids=named)
def test_examples_run(page, cli, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    names = {}
    for kind, text in blocks(page):
        if kind == "python":
            exec(compile(text, str(page), "exec"), names)
        elif kind == "toml":
            Path(text.split()[1]).write_text(text, "utf-8")
        else:
            for program, *arguments in map(shlex.split, text.splitlines()):
                status, _, errors = cli(*arguments)
                assert (program, status) == ("graftwise", 0), errors


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", ["tutorial/app.md", "how-to/use-the-app.md"])
def test_labels_in_bold_are_the_apps(name):
    """Each is the whole of a text in the app's source. A bold sentence is no label."""
    files = (ROOT / "src" / "graftwise").rglob("*")
    worded = (own for own in files if own.suffix in (".html", ".py", ".toml"))
    ours = (own for own in worded if "app" in own.relative_to(ROOT).parts or "example" in own.name)
    source = "\n".join(own.read_text("utf-8") for own in ours)
    page = " ".join((ROOT / "docs" / name).read_text("utf-8").split())
    labels = [own for own in re.findall(r"\*\*(.+?)\*\*", page) if not own.endswith(".")]
    assert labels
    assert [own for own in labels if not re.search(rf'[">]{re.escape(own)} ?["<]', source)] == []


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_docstring_examples(source):
    parts = source.relative_to(ROOT / "src").with_suffix("").parts
    outcome = doctest.testmod(importlib.import_module(".".join(parts).removesuffix(".__init__")))
    assert outcome.attempted and not outcome.failed

"""The site's build, under the project's own settings, on a manual of two pages."""

import re
import tomllib

import pytest
import tomlkit

from docs.tools import site

SETTINGS = tomllib.loads((site.ROOT / "zensical.toml").read_text("utf-8"))["project"]


@pytest.fixture
def build(tmp_path):
    def build_(link):
        kept = {key: own for key, own in SETTINGS.items() if key not in ("nav", "plugins")}
        (tmp_path / "zensical.toml").write_text(tomlkit.dumps({"project": kept}), "utf-8")
        (tmp_path / "docs").mkdir()
        (tmp_path / "docs" / "index.md").write_text(f"# Home\n\n[See this]({link})\n")
        (tmp_path / "NEWS.md").write_text("# News\n\n## Upgrading\n\n[Back](docs/index.md)\n")
        return site.build(tmp_path)

    return build_


def test_a_file_outside_docs_is_linked_both_ways_and_nothing_is_fetched(build, tmp_path):
    assert build("../NEWS.md#upgrading") == 0
    built = tmp_path / "build" / "manual" / "site"
    home = (built / "index.html").read_text("utf-8")
    assert 'href="project/NEWS.html#upgrading">See this' in home
    assert 'href="../index.html">Back' in (built / "project" / "NEWS.html").read_text("utf-8")
    assert re.findall(r"<(?:script|link|img)[^>]*//[^>]*>", home) == []


def test_a_broken_link_fails(build):
    with pytest.raises(SystemExit, match=r"absent\.md is not a file"):
        build("absent.md")


@pytest.mark.parametrize("link", ["../NEWS.md#absent", "#absent"])
def test_a_broken_anchor_fails(build, link, capfd):
    assert build(link) != 0
    assert "anchor does not exist" in "".join(capfd.readouterr())


def test_the_navigation_lists_every_page_once():
    listed = re.findall(r"'([^']+\.md)'", str(SETTINGS["nav"]))
    docs = site.ROOT / "docs"
    pages = [page.relative_to(docs).as_posix() for page in docs.rglob("*.md")]
    pages += [f"project/{page.name}" for page in site.ROOT.glob("*.md")]
    assert sorted(listed) == sorted(pages)

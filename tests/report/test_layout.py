"""The report and the card as they are seen: on a phone, at a desk and on paper."""

import io
import json
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from matplotlib import font_manager
from PIL import Image, ImageOps

from graftwise import load_model
from graftwise.report import fonts, pages, plotting
from graftwise.report.document import Figure
from graftwise.report.report import Report
from graftwise.study.results import load_results

EVERY = Path(__file__).parents[1] / "fixtures/format-1/every-analysis"
LONGER = {
    "Ridge logistic regression": "Ridge logistic regression on its twelve strongest variables",
    "cold_ischaemia_h": "cold_ischaemia_from_cross_clamp_to_reperfusion_h",
    "HCV": "Hepatitis C with decompensated cirrhosis",
    "< 3%": "< 3%, the lowest third of predicted risk",
}
# For each figure that shows: its smallest text, and the texts that are cut off or that touch.
MEASURE = """() => [...document.querySelectorAll("figure svg")].flatMap((svg) => {
  const frame = svg.getBoundingClientRect();
  if (!frame.width) return [];
  const texts = [...svg.querySelectorAll("text")].map((text) => {
    const box = text.getBoundingClientRect(), { a, b } = text.getScreenCTM();
    const size = parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b), gap = size / 6;
    return { says: text.textContent, size, left: box.left + gap, right: box.right - gap,
             top: box.top + gap, bottom: box.bottom - gap };
  });
  const outside = (t) => t.left < frame.left || t.right > frame.right || t.top < frame.top
    || t.bottom > frame.bottom;
  const touch = (s, t) => s !== t && s.left < t.right && t.left < s.right && s.top < t.bottom
    && t.top < s.bottom;
  return [{
    title: svg.closest("figure").querySelector("h3").textContent,
    smallest: Math.min(...texts.map((t) => t.size)),
    spoilt: texts.filter((t) => outside(t) || texts.some((s) => touch(s, t))).map((t) => t.says),
    says: texts.map((t) => t.says).join(""),
  }];
})"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Every kind of figure, with labels as long as a hospital's."""
    text, folder = (EVERY / "results.json").read_text("utf-8"), tmp_path_factory.mktemp("long")
    for short, long in LONGER.items():
        assert short in text
        text = text.replace(short, long)
    stored = json.loads(text)
    rows, why = stored["rows"], "Retransplanted, or given another organ at the same operation"
    stored["flow"] = [
        {"label": "In the table", "rows": rows + 40, "removed": 0},
        {"label": why, "rows": rows, "removed": 40},
    ]
    (folder / "results.json").write_text(json.dumps(stored), "utf-8")
    return Report(load_results(folder), load_model(EVERY))


def printed(page, file):
    page.pdf(path=file, prefer_css_page_size=True)
    done = subprocess.run(["pdftotext", file, "-"], capture_output=True, check=True)
    return done.stdout.decode().split("\f")[:-1]


def test_every_figure_can_be_read_at_any_width(report, open_page):
    page = open_page(report.page())
    page.evaluate("document.querySelectorAll('details').forEach((own) => { own.open = true; })")
    for width in (360, 390, 600, 830, 1024, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        figures = page.evaluate(MEASURE)
        assert [own["title"] for own in figures] == [own.title for own in report.figures]
        assert min(own["smallest"] for own in figures) >= 10
        assert not {own["title"]: own["spoilt"] for own in figures if own["spoilt"]}
        says = "".join(own["says"] for own in figures).replace(" ", "")
        assert "…" not in says and all(own.replace(" ", "") in says for own in LONGER.values())
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_every_printed_page_of_a_report_has_the_notice(report, open_page, tmp_path):
    sheets = printed(page := open_page(report.page(), 680), tmp_path / "report.pdf")
    page.emulate_media(media="print")  # 680 px is the width within A4's margins
    assert page.evaluate("document.documentElement.scrollWidth") == 680
    notice = re.compile(r"Research use only\. Not a medical device\.\s+Simulated data\.")
    assert len(sheets) > 10 and all(map(notice.search, sheets))


@pytest.mark.parametrize(("lines", "shrinks", "fits"), [(4, 0, 1), (24, 1, 1), (120, 0, 0)])
def test_a_card_prints_on_one_page_where_it_can(results, open_page, tmp_path, lines, shrinks, fits):
    page = open_page(pages.card_page(results.model))
    line = page.locator(".card tr", has_text="creatinine").evaluate("(own) => own.outerHTML")
    page.locator(".card tbody").evaluate("(body, html) => { body.innerHTML = html; }", line * lines)
    sheets = printed(page, tmp_path / "card.pdf")
    assert (len(sheets) == 1) == fits and "".join(sheets).count("creatinine") >= lines
    scale = page.evaluate("document.documentElement.style.getPropertyValue('--fit')")
    assert (float(scale) < 1) == shrinks
    assert all("Research use only" in own and "Simulated" not in own for own in sheets)


def test_a_saved_report_links_to_its_neighbours_and_a_notebooks_does_not(results, tmp_path):
    def links(html):
        return set(re.findall(r'<a href="([^#"]+)"', html))

    folder = results.save(tmp_path / "run")
    found = links((folder / "report.html").read_text("utf-8"))
    assert found == {"calculator.html", "card.html"} and all((folder / f).exists() for f in found)
    assert not links(results.to_html())


def labelled(text):
    return Figure("f", "", "", lambda axes: plotting.label_rows(axes, [text]), (2.0, 1.0))


@pytest.mark.parametrize("words", [("혈청", "나이"), ("ねつ", "かぜ"), ("血清", "年龄")])
def test_korean_japanese_and_chinese_are_drawn_as_letters(words, monkeypatch):
    """Boxes are the same for any two words of one script, and letters are not."""
    # As if the font had been installed after matplotlib made its list.
    manager = font_manager.fontManager
    monkeypatch.setattr(manager, "ttflist", [f for f in manager.ttflist if "DejaVu" in f.name])
    fonts._installed.cache_clear()
    drawn = [plotting.render(labelled(word), False, png=True) for word in words]
    assert all("png" in own for own in drawn), "needs a font such as fonts-wqy-microhei"
    first, second = (Image.open(io.BytesIO(own["png"])).tobytes() for own in drawn)
    assert first != second


@pytest.mark.parametrize(
    "label", ["血清クレアチニン" * 3, "Bilirubin still rising in the first week " * 2]
)
def test_a_long_label_stays_inside_its_png(label):
    figure = replace(labelled(label), size=(7.0, 1.6))
    image = Image.open(io.BytesIO(plotting.render(figure, False, png=True)["png"])).convert("L")
    left, top, right, bottom = ImageOps.invert(image).getbbox()
    assert min(left, top, image.width - right, image.height - bottom) > 5


def test_without_a_font_there_is_a_note_and_no_png_of_boxes(results, tmp_path, monkeypatch):
    monkeypatch.setattr(fonts, "_installed", lambda: [fonts.OWN])
    fonts._covering.cache_clear()
    report = Report(results.findings, results.model)
    report.figures = [labelled("빌리루빈"), report.figures[0]]
    report._draw(png=True)
    with pytest.warns(UserWarning, match="no font on this computer"):
        report._write_figures(tmp_path)
    assert {f.name for f in tmp_path.iterdir()} == {
        "f.svg",
        "roc.svg",
        "roc.png",
        "missing-png.txt",
    }
    assert "빌리루빈" in (tmp_path / "f.svg").read_text("utf-8")

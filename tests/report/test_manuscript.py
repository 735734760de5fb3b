import hashlib
import re

import docx
import pytest
from matplotlib.image import imread
from python_calamine import CalamineWorkbook

from graftwise.report import phrases

HOSTILE = '=HYPERLINK("x")\x07 <b>&'


@pytest.fixture(scope="module")
def run(tmp_path_factory, patients, quick):
    folder = tmp_path_factory.mktemp("manuscript")
    patients().to_csv(folder / "t.csv", index=False)
    settings = {
        "seed": 7,
        "columns": {"age": {"label": HOSTILE, "required": True}},
        "analyses": {"sample_size": True, "table_one": True},
    }
    results = quick(folder / "t.csv", settings=settings)
    return results, results.save(folder / "run")


def test_the_methods_say_what_ran(run):
    _, folder = run
    text = "\n".join(p.text for p in docx.Document(folder / "manuscript.docx").paragraphs)
    digest = hashlib.sha256((folder.parent / "t.csv").read_bytes()).hexdigest()
    for fact in (digest, "the seed 7", "3-fold", "300 patients", "scikit-learn 1."):
        assert fact in text
    assert "repeated" not in text.split("validation was by")[1][:70] and "censor" not in text


def test_word_and_excel_hold_every_table_with_text_as_text(run):
    results, folder = run
    book = CalamineWorkbook.from_path(folder / "tables/tables.xlsx")
    names = {file.stem[:31] for file in (folder / "tables").glob("*.csv")}
    word = docx.Document(folder / "manuscript.docx").tables
    rest = docx.Document(folder / "supplement.docx").tables
    assert set(book.sheet_names) == names
    assert len(word) + len(rest) == len(names) + 1  # and the manuscript's own of performance
    shown = HOSTILE.replace("\x07", " ")
    assert shown in [
        row[0] for row in book.get_sheet_by_name("card", load_merged_cells=False).to_python()
    ]
    assert shown in [row.cells[0].text for row in word[1].rows]
    assert book.get_sheet_by_name("flow", load_merged_cells=False).to_python()[4][2] == results.rows


def test_every_figure_is_an_svg_and_a_300_dpi_png(run):
    figures = run[1] / "figures"
    assert {f.stem for f in figures.glob("*.svg")} == {f.stem for f in figures.glob("*.png")}
    assert imread(figures / "roc.png").shape[:2] == (1170, 1380)


def test_the_card_prints_on_one_page(run, open_page):
    page = open_page((run[1] / "card.html").read_text("utf-8"))
    assert "Research use only" in page.inner_text("body") and page.locator(".totals li").count() > 3
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(prefer_css_page_size=True))) == 1


def test_the_tripod_list_points_into_the_report_and_leaves_the_rest_open(run, open_page):
    results, _ = run
    page = open_page(results.to_html())
    states = page.locator("#tripod tbody td:nth-child(2)").all_text_contents()
    by_state = {s: [n for n, state in enumerate(states, 1) if state == s] for s in set(states)}
    assert by_state["In this report"] == [7, 10, 11, 12, 13, 15, 20, 21, 22, 23, 24]
    assert by_state["In part"] == [5, 6, 8, 9, 16, 18]  # 14 needs the subgroups, which are off
    for link in page.locator("a[href^='#']").all():
        assert page.locator(link.get_attribute("href")).count() == 1
    needed = phrases.number(results.findings.analyses["sample_size"].needed, 0)
    assert needed in page.inner_text("#verdict")


def test_the_methods_and_the_list_claim_only_what_ran(patients, quick):
    models = {"run": ["top-forest"], "deliver": "logistic"}
    page = quick(
        patients(100), settings={"models": models, "prepare": {"max_missing": 0.1}}
    ).to_html()
    assert "did not apply to the random forest of the most important variables" in page
    assert "Missing values were imputed" in page and "the other models, missing" not in page
    assert "Table 1 did not run" in page

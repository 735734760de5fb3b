"""The Word manuscript, read back as an editor or a reader would read it."""

import re
from pathlib import Path

import docx
import numpy as np
import pytest
from docx.oxml.ns import qn
from docx.table import Table

from graftwise import Edit, Validation, load_model, load_results
from graftwise._words import time_words
from graftwise.report import pages, prose, verdict
from graftwise.report.manuscript import contents
from graftwise.report.report import Report
from graftwise.settings.catalogue import MODELS

FORMAT_1 = Path(__file__).parents[1] / "fixtures/format-1"
LABELS = {"Age": "age", "Creatinine": "creatinine", "CRP": "crp", "Ward": "ward"}


class Word:
    """A Word file's paragraphs, and its tables by the start of their titles."""

    def __init__(self, path):
        self.document = docx.Document(path)
        self.paragraphs = [(p.style.name, p.text) for p in self.document.paragraphs]
        self.text = "\n".join(text for _, text in self.paragraphs)
        self.prose = "\n".join(text for style, text in self.paragraphs if style == "Normal")
        self.tables, caption = {}, ""
        for block in self.document.iter_inner_content():
            if isinstance(block, Table):
                self.tables[caption] = [[cell.text for cell in row.cells] for row in block.rows]
            else:
                caption = block.text.partition(". ")[2]

    def styled(self, *names):
        return [text for style, text in self.paragraphs if style.lower() in names]

    def table(self, start):
        (found,) = (rows for title, rows in self.tables.items() if title.startswith(start))
        return found


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Both files for some results, without drawing their figures."""

    def write(findings, model):
        folder = tmp_path_factory.mktemp("paper")
        contents.write_paper(folder, findings, model, Report(findings, model).sections, {})
        return Word(folder / "manuscript.docx"), Word(folder / "supplement.docx")

    return write


def followed(frame, hospital):
    days = np.where(frame.died == "yes", 100 + 4 * frame.index, 900 + 8 * frame.index)
    return frame.assign(mrn=[f"{hospital}{n:05d}" for n in frame.index], days=days)


@pytest.fixture(scope="module")
def table(patients):
    return followed(patients(400), "ZQ").assign(spare=lambda own: own.noise**2)


@pytest.fixture(scope="module")
def card(table, quick, tmp_path_factory):
    columns = {name: {"label": label, "required": True} for label, name in LABELS.items()}
    columns["age"] |= {"cut_points": [45, 70], "direction": "up", "unit": "years"}
    columns["crp"] |= {"blank": "scored"}
    columns["noise"] = {"direction": "down"}
    settings = {
        "data": {"patient": "mrn", "drop": ["spare"], "simulated": True},
        "outcome": {"time": "days", "event": 'died == "yes"', "horizon": 1826, "label": "death"},
        "filters": {"Consented": 'mrn != "ZQ00007"', "Adults": "age >= 25"},
        "beat": {"Age alone": "age"},
        "models": {"score": {"max_variables": 5, "max_points": 7}},
        "threshold": {"policy": "sensitivity", "at": 0.9},
        "analyses": {"table_one": True, "subgroups": True, "sample_size": True}
        | {"risk_groups": True, "survival": True},
        "columns": columns,
    }
    return quick(table, None, settings=settings)


@pytest.fixture(scope="module")
def folder(card, tmp_path_factory):
    return card.save(tmp_path_factory.mktemp("card") / "run")


@pytest.fixture(scope="module")
def paper(folder):
    return Word(folder / "manuscript.docx"), Word(folder / "supplement.docx")


def number(text):
    return float(text.replace("−", "-").replace(",", ""))


def in_band(value, band):
    if value != value or band == "Missing":
        return value != value and band == "Missing"
    if isinstance(value, str):
        return value in band.split(", ")
    low = re.match(r"(?:≥ )?([\d.]+)", band)
    high = re.search(r"< ([\d.]+)", band)
    return (not low or value >= float(low[1])) and (not high or value < float(high[1]))


def totals_from_the_card(paper, frame):
    total, name = np.zeros(len(frame)), None
    for label, band, points in paper.table("Points of the")[1:]:
        name = label.split(" (")[0].lower() or name
        total += number(points) * frame[name].map(lambda value, b=band: in_band(value, b))
    return total


def risks_from_the_card(paper, frame):
    total = totals_from_the_card(paper, frame)
    (equation,) = paper.styled("equation")
    parts = re.fullmatch(r"Risk = 1 / \(1 \+ exp\(−\((\S+) \+ (\S+) × total\)\)\)", equation)
    return total, 1 / (1 + np.exp(-(number(parts[1]) + number(parts[2]) * total)))


def test_a_reader_gets_a_cards_risks_from_the_paper_alone(paper, card, table):
    total, risk = risks_from_the_card(paper[0], table)
    np.testing.assert_allclose(risk, card.model.predict(table).risk, atol=1e-4)
    cells = [cell for row in paper[0].table("Predicted risk of")[1:] for cell in row]
    listed = dict(zip(cells[::2], cells[1::2], strict=True))
    for own, exact in zip(total, risk, strict=True):
        assert number(listed[f"{own:.0f}"].strip("<> %")) == pytest.approx(100 * exact, abs=1)


@pytest.mark.parametrize("study", ["over_time", "by_grade"])
def test_a_reader_gets_the_risk_of_every_target_from_the_paper_alone(
    request, study, fading_table, written
):
    found, frame = request.getfixturevalue(study), fading_table(200, 5)
    paper, supplement = written(found.findings, found.model)
    check_numbering(paper, supplement)
    assert paper.styled("equation") == ["Risk = 1 / (1 + exp(−(intercept + scale × total)))"]
    header, *rows = paper.table("Predicted risk of")
    assert [name.lower() for name in header[1:]] == [t.label for t in found.model.targets.names]
    listed = {name: [number(cell.strip("<> %")) for cell in cells] for name, *cells in rows}
    total, risks = totals_from_the_card(paper, frame), found.model.predict_risk(frame)
    log_odds = np.outer(total, listed["Scale"]) + listed["Intercept"]
    np.testing.assert_allclose(1 / (1 + np.exp(-log_odds)), risks, atol=1e-4)
    np.testing.assert_allclose([listed[f"{own:.0f}"] for own in total], 100 * risks, atol=1)


def test_a_paper_speaks_of_every_horizon_and_names_the_main_one(over_time, written):
    paper, supplement = written(over_time.findings, over_time.model)
    abstract = paper.text.partition("Introduction")[0]
    for own in over_time.findings.targets:
        auc = own.models["score"].auc
        assert f"{auc.low:.2f} to {auc.high:.2f}) at {own.name.label}" in abstract
    assert "Harrell's C was" in abstract and len(abstract.split()) < 350
    for fact in (
        "death within 1, 3 and 5 years (365, 1096 and 1826 days)",
        "The main horizon was 3 years",
        "One score was learned from the whole follow-up",
        "as positive for the event within 3 years",
        "effect weakened with time",
    ):
        assert fact in paper.prose
    assert "Characteristics of the patients, by outcome (3 years)." in paper.tables
    assert "Classification at the chosen threshold (3 years)." in supplement.tables
    groups = {row[0]: row[1:] for row in paper.table("Observed and predicted risk")}
    last = over_time.model.groups.by_target[-1].figures
    assert [cell.split("%")[0] for cell in groups["5 years, observed"]] == [
        f"{100 * own.observed.estimate:.0f}" for own in last
    ]


def test_a_reader_gets_an_equations_risks_from_the_paper_alone(quick, patients, written):
    frame = patients()
    settings = {"derived": {"index": "age * creatinine"}, "models": {"run": ["logistic"]}}
    found = quick(frame, deliver="logistic", settings=settings)
    paper, _ = written(found.findings, found.model)
    formula = re.search(r"Index is calculated as ([a-z *]+)", paper.text)[1]
    complete = frame.dropna().assign(index=lambda own: own.eval(formula))
    (_, intercept, *_), *terms = paper.table("Coefficients of the")[1:]
    total = number(intercept)
    for term, coefficient, limits, _ in terms:
        name, *levels = re.findall(r"[A-Za-z]{3,}", term.replace("years", ""))
        if " is " in term:
            value = complete[name] == levels[0]
        elif " = " in term:
            value = complete[name].map(levels.index)
        else:
            value = complete[name].clip(*map(number, limits.split(" to ")))
        total += number(coefficient) * value
    assert paper.styled("equation") == ["Risk = 1 / (1 + exp(−LP))"]
    expected = found.model.predict(complete.drop(columns="index")).risk
    np.testing.assert_allclose(1 / (1 + np.exp(-total)), expected, atol=1e-4)


def test_a_reader_gets_a_typed_equations_risks_too(table, written, tmp_path):
    (typed := tmp_path / "typed.toml").write_text(
        'title = "Typed"\nsource = "A paper"\nintercept = -3.25\n[outcome]\ncolumn = "died"\n'
        '[terms]\nage = 0.04125\n"log(creatinine)" = 1.5\n"age > 70" = -0.25\n'
    )
    found = Validation(typed, table).run()
    paper, supplement = written(found.findings, found.model)
    check_numbering(paper, supplement)
    (_, intercept), *terms = paper.table("Coefficients of the")[1:]
    total = number(intercept) + sum(number(weight) * table.eval(term) for term, weight in terms)
    np.testing.assert_allclose(1 / (1 + np.exp(-total)), found.model.predict(table).risk, atol=1e-4)
    assert "external" not in paper.styled("title")[0]  # nothing shows that these patients are new


def test_every_constraint_is_stated_but_no_patient_is_named(paper, card):
    for fact in (
        "“Adults” (defined as age >= 25)",
        "“Consented” (applied to identifiers)",
        "excluded the variable spare",
        "to include age, creatinine, CRP and ward",
        "not to fall with increasing age, and not to rise with increasing noise",
        "age (45, 70 years)",
        "predictors was limited to 5",
        "rule were limited to 7",
        "as a predictor only for CRP",
        "a sensitivity of at least 90%",
        "Age alone (recorded as age)",
        "death within 5 years (1826 days)",
    ):
        assert fact in paper[0].prose and fact.replace(">", "&gt;") in card.to_html()
    assert "ZQ0" not in paper[0].text + paper[1].text + card.findings.model_dump_json()
    assert paper[0].text.count("1826") == 1


def check_numbering(paper, supplement):
    for kind in ("Table", "Figure"):
        for own, mark in ((paper, ""), (supplement, "S")):
            captions = [c.split(".")[0] for c in own.styled("caption") if c.startswith(kind)]
            assert captions == [f"{kind} {mark}{n + 1}" for n in range(len(captions))]
            cited = list(dict.fromkeys(re.findall(rf"{kind} {mark}\d+", paper.prose)))
            assert set(cited) <= set(captions) if mark else cited == captions
    for own in (paper, supplement):
        text = "\n".join(text for style, text in own.paragraphs if style != "Bibliography")
        years = re.findall(r"(?<=[a-z.]), ((?:19|20)\d\d)\)|et al\. \((\d{4})\)", text)
        works = own.styled("bibliography")
        assert {a or b for a, b in years} == {re.search(r" (\d{4})[;:.]", w)[1] for w in works}
    headings, top = {"Title", "Not applicable", ""}, ""
    for style, text in paper.paragraphs:
        top = text if style.lower() == "heading 1" else top
        headings |= {top, f"{top}: {text}"} if style.lower().startswith("heading") else set()
    assert {row[1] for row in supplement.table("TRIPOD")[1:]} <= headings


def test_tables_figures_and_works_are_numbered_cited_and_listed(paper):
    check_numbering(*paper)


@pytest.mark.parametrize("run", ["", "every-analysis", "validation"])
def test_runs_of_the_first_release_make_a_paper(written, run):
    paper, supplement = written(load_results(FORMAT_1 / run), load_model(FORMAT_1 / run))
    check_numbering(paper, supplement)
    assert "To overrule" not in supplement.text and "min_weight under" not in supplement.text
    assert "None" not in paper.prose and "Not stated" not in paper.prose
    assert "insert figures/roc.svg here" in paper.text  # as for a figure that has no PNG


def test_it_looks_like_a_paper(paper, folder):
    main, supplement = paper
    parts = ["Abstract", "Introduction", "Methods", "Results", "Discussion", "Declarations"]
    assert main.styled("heading 1") == [*parts, "References"]
    assert all(text.count("[Authors: ") == 1 for text in main.styled("author prompt"))
    pictures = {file.read_bytes() for file in (folder / "figures").glob("*.png")}
    for own in paper:
        page = own.document.sections[0]
        room = page.page_width - page.left_margin - page.right_margin
        assert page.page_height > page.page_width and "PAGE" in page.footer._element.xml
        assert page.header.paragraphs[0].text.startswith("Simulated data.")
        assert all(room / 2 < shape.width <= room for shape in own.document.inline_shapes)
        for grid in own.document.tables:
            assert sum(column.width for column in grid.columns) <= room
            assert grid.rows[0]._tr.trPr.find(qn("w:tblHeader")) is not None
        pictures -= {part.blob for part in own.document.part.package.image_parts}
    assert not pictures and len(main.document.inline_shapes) <= 6
    assert "(simulated data)" in main.styled("title")[0] and len(supplement.tables) > 3


def test_the_figures_are_those_of_the_run(paper, card):
    abstract, auc = paper[0].text.partition("Introduction")[0], card.findings.performance.auc
    assert f"{auc.estimate:.2f} (95% CI {auc.low:.2f} to {auc.high:.2f})" in abstract
    assert f"{card.rows} simulated patients" in abstract and len(abstract.split()) < 350
    grade = verdict.judge(card.findings).headline.partition("lower risk")[2][:12]
    assert f"discriminated{grade}".rstrip(",. ") in abstract


def test_the_risk_groups_and_their_curves_are_in_the_main_text(paper, card):
    groups, rows = card.model.groups, paper[0].table("Observed and predicted risk")[1:]
    assert [row[0].lower() for row in rows] == list(groups.names)
    assert f"high (≥ {groups.limits[-1]:.0f})" in paper[0].prose
    assert any("by risk group" in caption for caption in paper[0].styled("caption"))
    assert card.findings.analyses["survival"].outcome.ticks[:3] == [0, 730, 1461]
    assert "5 years" in paper[1].table("Freedom from death")[0]


def test_no_signal_is_not_praised_and_a_diagnosis_has_no_horizon(quick, patients, written):
    frame = patients(200)
    frame["died"] = np.random.default_rng(3).permutation(frame.died)
    settings = {"models": {"run": ["forest"]}, "outcome": {"label": "candidaemia"}}
    found = quick(frame, deliver="forest", settings=settings)
    paper, supplement = written(found.findings, found.model)
    assert not found.signal and "not shown to predict candidaemia, and should not be" in paper.prose
    assert not re.search("discriminated|sensitivity was|benefit and its", paper.prose)
    assert "a random forest (Breiman, 2001). It was tuned over 3 settings by out" in paper.prose
    assert "model.json" in paper.prose and not paper.styled("equation")
    assert found.model.use.horizon is None
    for text in (paper.text, supplement.text, pages.calculator_page(found.model), found.to_html()):
        shown = re.sub(r"(?s)<script>.*?</script>", "", text)  # every calculator has the same code
        assert not re.search(r"\bhorizon\b|Within\b|was followed", shown)


@pytest.fixture(scope="module")
def edited(folder):
    return Edit(folder).drop("ward").run(jobs=1)


def test_an_edited_card_says_what_was_edited_and_at_what_cost(edited, table, written):
    paper, supplement = written(edited.findings, edited.model)
    check_numbering(paper, supplement)
    abstract, _, rest = paper.text.partition("Introduction")
    cost = edited.findings.editing.against_original.auc.estimate
    assert "edited after the data were seen" in abstract and "Ward was removed" in rest
    assert all(f"changed the AUC by −{-cost:.3f}" in text for text in (abstract, rest))
    _, risk = risks_from_the_card(paper, table)
    np.testing.assert_allclose(risk, edited.model.predict(table).risk, atol=1e-4)


def test_a_card_that_starts_from_a_score_is_given_in_full_with_its_gain(quick, patients, written):
    frame = patients(500).assign(meld=lambda own: own.age // 3).drop(columns=["age", "crp"])
    found = quick(frame, settings={"models": {"score": {"start_from": "meld"}}})
    paper, supplement = written(found.findings, found.model)
    check_numbering(paper, supplement)
    gap = found.findings.models[found.findings.gain.label].difference.auc
    assert "which entered as a single linear term" in paper.prose and "beam" not in paper.prose
    assert paper.text.count(f"paired difference +{gap.estimate:.3f}") == 2 and gap.low > 0
    assert paper.table("Points of the")[1][1] == found.model.card.start.rule


def test_a_validation_stands_as_a_paper_and_recalls_the_development(
    card, edited, patients, written, tmp_path
):
    (tmp_path / "model.json").write_text(edited.model.to_json(), "utf-8")
    elsewhere = followed(patients(300, seed=1), "YY")
    found = Validation(tmp_path, elsewhere, mapping={"new_patients": True}, update="slope").run()
    paper, supplement = written(found.findings, found.model)
    check_numbering(paper, supplement)
    assert "external validation and updating of a points score" in paper.styled("title")[0]
    assert f"It was developed in {card.rows} patients" in paper.prose
    assert f"its AUC was {prose.estimate(edited.findings.performance.auc)}" in paper.prose
    assert "development data were seen. The item for Ward was removed" in paper.prose
    assert "Development cohort" in paper.table("Characteristics")[0][1]
    _, risk = risks_from_the_card(paper, elsewhere)
    np.testing.assert_allclose(risk, found.model.predict(elsewhere).risk, atol=1e-4)


def test_every_model_has_a_name_for_a_sentence():
    assert prose.WORDS["models"].keys() == {*MODELS, "fine-gray"}


@pytest.mark.parametrize(
    ("length", "unit", "words"),
    [
        *[(days, "days", "5 years") for days in (1825, 1826, 1826.25, 1827)],
        *[(days, "days", f"{days} days") for days in (28, 30, 90, 180, 360, 1800, 1830)],
        (365, "days", "1 year"),
        (182, "days", "6 months"),
        (36, "months", "3 years"),
        (18, "months", "18 months"),
        (1, "years", "1 year"),
        (72, "hours", "72 hours"),
    ],
)
def test_times_are_in_years_or_months_only_where_that_is_exact(length, unit, words):
    assert time_words(length, unit) == words

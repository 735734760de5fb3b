"""A model's own patients are never called held out, new or external. All data are simulated."""

import html
import pickle
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import tomlkit

from graftwise import InputError, load_model
from graftwise.api.validate import Validation
from graftwise.modelfile.development import Fingerprint
from graftwise.modelfile.own_rows import FILE, CohortRows, StoredRows
from graftwise.report.pages import calculator_page, card_page
from graftwise.study.external.linkage import link

CLAIMS = re.compile(r"(?i)held.out|external(ly)? valid|in new patients")
DENIALS = re.compile(r"(?i)not an external validation|needs external validation")


@pytest.fixture(scope="module")
def run(results, tmp_path_factory):
    """A run folder, with only the files that a validation reads."""
    folder = tmp_path_factory.mktemp("origin") / "run"
    (folder / "private").mkdir(parents=True)
    (folder / "model.json").write_text(results.model.to_json(), "utf-8")
    (folder / FILE).write_text(StoredRows(cohorts=results.model.own_rows.read()).model_dump_json())
    return folder


@pytest.fixture(scope="module")
def alone(run):
    return shutil.copy(run / "model.json", run.parent / "sent.json")


@pytest.fixture(scope="module")
def own(patients):
    return patients(600)


@pytest.fixture(scope="module")
def others(patients):
    return patients(200, 7)


def typed_copy(model, file, **more):
    card, columns = model.card, {}
    for item in card.items:
        points = dict(zip(item.variable.levels, item.points, strict=False)) or list(item.points)
        columns[item.variable.name] = {"points": points, "cut_points": list(item.cuts)}
    content = {"title": "Typed", **card.risk_map._asdict(), **more}
    outcome = {"label": "death", "column": "died"}
    file.write_text(tomlkit.dumps(content | {"outcome": outcome, "columns": columns}), "utf-8")
    return file


def claimed(*pages):
    text = html.unescape(re.sub(r"(?s)<(script|style).*?</\1>|<[^>]+>", " ", " ".join(pages)))
    return [text[max(m.start() - 60, 0) : m.end()] for m in CLAIMS.finditer(DENIALS.sub("", text))]


def overlap(found):
    return found.findings.external.overlap


def test_new_patients_are_external_once_they_have_been_compared(validate, run, others):
    found = validate(run, others)
    assert overlap(found) == "none" and found.model.performance.external
    assert "In external validation" in card_page(found.model)


def test_a_part_of_the_cohort_is_recognised_under_other_names_and_units(validate, run, own):
    part = own.sample(150, random_state=1).drop(columns=["noise"])
    part = part.rename(columns={"age": "Alter", "creatinine": "Kreatinin"})
    part["Kreatinin"] = (part.Kreatinin * 88.4).round()
    columns = {"age": {"from": "Alter"}, "creatinine": {"from": "Kreatinin", "unit": "µmol/L"}}
    found = validate(run, part, mapping={"columns": columns}, new_patients=True)
    assert overlap(found) == "some"  # whatever was said
    assert found.model == load_model(run) and found.summary()[0].startswith("This is no validation")


def test_a_few_own_patients_among_others_are_listed_privately(validate, results, own, others):
    found = validate(results.model, pd.concat([others, own.head(12)], ignore_index=True))
    assert "at least 12 of these patients" in found.findings.warnings[0]
    listed = found._run.private["own-patients"].row
    assert listed.tolist() == found.held_out.row.tail(12).tolist()


def test_the_file_alone_finds_its_whole_cohort_in_a_larger_table(validate, alone, own, others):
    pooled = pd.concat([own.assign(site="A"), others.assign(site="B")]).sample(
        frac=1, random_state=0
    )
    pooled = pooled.astype({"noise": "float32", "crp": "float32"})
    assert "at least 600 of" in validate(alone, pooled).findings.warnings[0]
    assert overlap(validate(alone, pooled, mapping={"filters": {"B": 'site == "B"'}})) == "none"


def test_the_file_alone_leaves_a_part_open_until_the_user_says(validate, alone, own, others):
    found = validate(alone, own.head(200))
    assert overlap(found) == "unknown" and not found.model.performance.external
    assert not claimed(repr(found), card_page(found.model), calculator_page(found.model))
    said = validate(alone, others, new_patients=True)
    assert said.model.performance.external and "stated" in said.findings.external.grounds


def test_filters_that_part_one_file_must_share_no_patient(validate, quick, patients):
    frame = patients(500, 3).assign(mrn=[f"P{n:03d}" for n in range(500)])
    model = quick(frame, settings={"filters": {"Low": "noise < 0.3 and age > 25"}}).model
    sent = pickle.loads(pickle.dumps(model))
    assert sent == model and model.own_rows.read() and not sent.own_rows.read()

    def tried(model, text, table=frame):
        return overlap(validate(model, table, mapping={"filters": {"Rest": text}}, id="mrn"))

    assert tried(model, "noise >= 0.3") == "none" and tried(model, "noise >= 0.1") == "some"
    assert tried(sent, "noise >= 0.1") == "unknown"
    # The same people at a later visit, with other values.
    later = patients(500, 4).assign(mrn=frame.mrn, visit=2)
    both = pd.concat([frame.assign(visit=1), later], ignore_index=True)
    assert tried(model, "visit == 2", both) == "some"


def test_a_typed_copy_of_unknown_origin_claims_nothing(validate, results, own, others, tmp_path):
    file = typed_copy(results.model, tmp_path / "typed.toml")
    found = validate(file, own, update="slope")
    folder = found.save(tmp_path / "out")
    assert overlap(found) == "unknown" and "derived_from" in found.findings.warnings[0]
    pages = [page.read_text("utf-8") for page in folder.glob("*.html")]
    assert len(pages) == 3 and not claimed(repr(found), found.model.performance.method, *pages)
    # The update's own patients are known, but not those behind the card.
    assert overlap(validate(folder, own.head(200))) == "some"
    assert overlap(validate(folder, others)) == "unknown"
    again = typed_copy(results.model, tmp_path / "again.toml", derived_from="out")
    with pytest.raises(InputError, match="holds the model that this one came from"):
        Validation(again, own).check_destination(folder)


def test_a_typed_copy_inherits_the_figures_and_the_patients(validate, run, results, own, others):
    file = typed_copy(results.model, run.parent / "typed.toml", derived_from="run")
    assert load_model(file).performance == results.model.performance
    assert overlap(validate(file, others)) == "none"
    found = validate(file, own, update="slope")
    assert found.model.performance.overlap == overlap(found) == "some"
    honest = f"{results.model.performance.auc.estimate:.2f}"
    assert honest in repr(found) and honest in card_page(found.model)
    assert "Updated, on held-out" not in card_page(found.model)


def test_a_changed_copy_shows_its_parents_figures_only_as_such(run, results):
    file = typed_copy(results.model, run.parent / "changed.toml", derived_from="run/model.json")
    file.write_text(re.sub(r"points = \[\d+", "points = [9", file.read_text("utf-8"), count=1))
    model = load_model(file)
    assert model.performance is None and model.earlier == (results.model.performance,)
    assert "The model that it came from had an AUC of" in calculator_page(model)


@pytest.mark.parametrize("where, expected", [("other patients", "none"), ("our patients", "some")])
def test_a_typed_model_can_say_whom_it_was_built_on(
    validate, results, others, tmp_path, where, expected
):
    found = validate(typed_copy(results.model, tmp_path / "t.toml", developed_on=where), others)
    assert overlap(found) == expected and found.model.performance.external == (expected == "none")


@pytest.mark.parametrize(
    "more, message",
    [
        ({"derived_from": "nowhere"}, "derived_from"),
        ({"derived_from": "t.toml"}, "model.json"),
        ({"derived_from": "x", "developed_on": "other patients"}, "not both"),
    ],
)
def test_a_bad_origin_is_refused(results, tmp_path, more, message):
    with pytest.raises(InputError, match=message):
        load_model(typed_copy(results.model, tmp_path / "t.toml", **more))


def test_noise_gains_no_signal_from_its_own_patients(validate, results, own):
    doubted = results.model.performance.model_copy(update={"signal": False})
    found = validate(results.model.model_copy(update={"performance": doubted}), own, update="slope")
    assert found.signal and not found.model.performance.signal
    assert "no signal" in repr(found)


def test_no_hash_in_the_file_survives_the_change_of_one_patient(quick, patients):
    """So a hash can be tried only by someone who has everybody."""
    frame = patients(150, 5)
    changed = frame.copy()
    changed.loc[0, ["age", "creatinine", "crp", "noise"]] = [55.5, 1.234, 12.34, 0.1234]
    first, second = (quick(own).model.origin.tables[0] for own in (frame, changed))
    assert len(first.columns) == 4 and not {*first.columns} & {*second.columns}


def test_coarse_columns_never_clear_anybody():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 3, (400, 4)).astype(float), columns=list("abcd"))
    cohort = CohortRows(
        fingerprint=Fingerprint(), patients=list(range(200)), columns=frame[:200].to_dict("list")
    )
    for rows in (frame[:100], frame[200:]):
        assert not (linked := link(cohort, rows)).conclusive and not linked.own.any()

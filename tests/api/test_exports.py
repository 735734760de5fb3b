"""A model takes another hospital's raw exports. Both hospitals are simulated."""

import json
import shutil
import tomllib

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError, Study, Validation, load_model, predict_exports
from graftwise.analyses.catalogue import ANALYSES
from graftwise.api.cohort import run_cohort

HOUR = pd.Timedelta(hours=1)
MICROMOLES = 88.4  # in a mg/dL of creatinine
COLUMNS = ["creatinine_max", "urea_early_first", "diabetes", "age", "route"]
QUICK = {"validation": {"repeats": 1, "folds": 3}, "analyses": dict.fromkeys(ANALYSES, False)}
HOME = """
folder = "exports"
simulated = true
[index]
file = "stays-of-ward-9.csv"
patient = "mrn"
time = "admitted"
label = "admission"
left = "discharged"
death = "died"
age = "years"
keep = ["route", "bed"]
moment = "24 hours"
exclude = { mrn = ["H100003"] }
[index.filters]
Unplanned = "kind != 'planned'"
Consented = "visit != 7700005"
[labs]
file = "lab/results.csv"
patient = "mrn"
test = "test"
time = "drawn"
reported = "verified"
value = "value"
unit = "unit"
exclude = { state = ["void"] }
[tests]
creatinine = ["CREA"]
urea = ["UREA"]
sodium = ["NA+"]
[features]
since = "index"
take = ["max", "min"]
[windows.early]
around = "index"
days = 0
days_after = 0.5
take = ["first"]
[events.diagnoses]
file = "diagnoses.csv"
patient = "mrn"
start = "recorded"
code = "icd"
[codes]
diabetes = { in = "diagnoses", codes = ["E11*"], days = 365 }
asthma = { in = "diagnoses", codes = ["J45*"] }
[outcome]
label = "Death in hospital"
events = [{ death = true }]
"""
AWAY = """
[index]
file = "Aufenthalte.csv"
patient = "Nr"
time = "Aufnahme"
left = "Entlassung"
death = "Tod"
age = "Alter"
[index.filters]
Unplanned = "Art != 'planned'"
[columns.route]
from = "Weg"
[measurements.sheet]
file = "Labor.csv"
patient = "Nr"
time = "Abnahme"
reported = "Freigabe"
columns = ["Krea", "Harnstoff"]
[tests]
creatinine = { names = ["Krea"], unit = "µmol/L" }
urea = { names = ["Harnstoff"], unit = "mmol/L" }
[events.diagnoses]
file = "Diagnosen.csv"
patient = "Nr"
start = "Datum"
code = "ICD9"
[codes]
diabetes = ["250*"]
"""
MIMIC = """
mapping = "mimic-iv"
cultures = false
[index]
file = "admissions"
patient = "subject_id"
time = "admittime"
left = "dischtime"
death = "deathtime"
moment = "24 hours"
[features]
since = "index"
[outcome]
column = "hospital_expire_flag"
"""


def simulate(seed, n=260):
    """Stays, blood samples and diagnoses, in mg/dL of creatinine."""
    rng = np.random.default_rng(seed)
    ill, diabetic = rng.normal(size=n), rng.random(n) < 0.35
    minutes = pd.to_timedelta(rng.integers(0, 500_000, n), "min")
    stays = pd.DataFrame({"mrn": [f"H{seed * 100_000 + i}" for i in range(n)]})
    stays["visit"], stays["bed"] = 7_700_000 + np.arange(n), rng.choice(["a", "b"], n)
    stays["admitted"] = pd.Timestamp("2023-01-01") + minutes
    stays["discharged"] = stays.admitted + rng.integers(5, 200, n) * HOUR
    dies = rng.random(n) < 1 / (1 + np.exp(1.2 - 1.5 * ill - diabetic))
    stays["died"] = stays.discharged.where(dies)
    stays["years"], stays["route"] = rng.integers(20, 90, n), rng.choice(["clinic", "street"], n)
    stays["kind"] = rng.choice(["planned", "urgent"], n, p=[0.1, 0.9])
    samples = stays.loc[np.repeat(stays.index, 5), ["mrn", "admitted"]]
    samples["drawn"] = samples.pop("admitted") + (np.tile([-9, 1, 9, 20, 30], n) * HOUR)
    samples["verified"] = samples.drawn + rng.integers(0, 7, 5 * n) * HOUR
    level = np.repeat(ill, 5)
    samples["creatinine"] = np.exp(0.2 + 0.3 * level + rng.normal(0, 0.15, 5 * n)).round(2)
    samples["urea"] = np.exp(2 + 0.2 * level + rng.normal(0, 0.3, 5 * n)).round(1)
    recorded = stays.admitted + rng.integers(-500, 20, n) * 24 * HOUR + HOUR
    diagnoses = pd.DataFrame({"mrn": stays.mrn, "recorded": recorded, "diabetic": diabetic})
    return stays, samples.reset_index(drop=True), diagnoses


def by_pandas(stays, samples, diagnoses):
    """The table, with none of the product's code."""
    rows = stays[(stays.kind != "planned") & ~(stays.discharged <= stays.admitted + 24 * HOUR)]
    rows = rows.assign(moment=rows.admitted + 24 * HOUR).set_index("mrn")
    known = samples.join(rows[["admitted", "moment"]], on="mrn").sort_values("drawn")
    known = known[(known.drawn >= known.admitted) & (known.verified <= known.moment)]
    early = known[known.drawn <= known.admitted + 12 * HOUR]
    coded = diagnoses.join(rows.moment, on="mrn")
    coded = coded[coded.diabetic & (coded.moment - coded.recorded).between(0 * HOUR, 8760 * HOUR)]
    return pd.DataFrame(
        {
            "moment_at": rows.moment,
            "creatinine_max": known.groupby("mrn").creatinine.max(),
            "urea_early_first": early.groupby("mrn").urea.first(),
            "diabetes": pd.Series(np.where(rows.index.isin(coded.mrn), "yes", "no"), rows.index),
            "age": rows.years,
            "route": rows.route,
            "outcome": rows.died.notna().map({True: "yes", False: "no"}),
        }
    )


def write_long(folder, stays, samples, diagnoses):
    (folder / "lab").mkdir(parents=True)
    stays.to_csv(folder / "stays-of-ward-9.csv", index=False)
    long = samples.assign(sodium=140 + samples.index % 7).melt(["mrn", "drawn", "verified"])
    names = {"creatinine": "CREA", "urea": "UREA", "sodium": "NA+"}
    long["unit"] = np.where(long.variable == "creatinine", "mg/dL", "mmol/L")
    long = long.assign(test=long.pop("variable").map(names), state="final")
    void = long[long.test == "CREA"][::3].assign(value=9.0, state="void")
    pd.concat([long, void]).to_csv(folder / "lab/results.csv", index=False)
    icd = np.where(diagnoses.diabetic, "E11.9", "J45.0")
    diagnoses[["mrn", "recorded"]].assign(icd=icd).to_csv(folder / "diagnoses.csv", index=False)
    return folder


def write_wide(folder, stays, samples, diagnoses):
    folder.mkdir()
    names = {"mrn": "Nr", "admitted": "Aufnahme", "discharged": "Entlassung", "died": "Tod"}
    names |= {"years": "Alter", "route": "Weg", "kind": "Art", "recorded": "Datum"}
    names |= {"drawn": "Abnahme", "verified": "Freigabe", "creatinine": "Krea", "urea": "Harnstoff"}
    coded = diagnoses.assign(ICD9=np.where(diagnoses.diabetic, "250.00", "493.90"))
    for name, table in {
        "Aufenthalte": stays,
        "Labor": samples.assign(creatinine=samples.creatinine * MICROMOLES),
        "Diagnosen": coded.drop(columns="diabetic"),
    }.items():
        table.rename(columns=names).to_csv(folder / f"{name}.csv", sep=";", index=False)
    return folder


def fit(study, **settings):
    models = {"run": ["logistic"], "deliver": "logistic"}
    return Study(study, predictors=COLUMNS, settings=QUICK | {"models": models} | settings)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    write_long(folder / "exports", *simulate(1))
    (folder / "cohort.toml").write_text(HOME)
    run_cohort(folder / "cohort.toml", folder / "cohort.csv")
    return folder


@pytest.fixture(scope="module")
def fitted(home):
    return fit(home / "study.toml").run(1)


@pytest.fixture(scope="module")
def model(fitted):
    return fitted.model


@pytest.fixture(scope="module")
def other():
    return simulate(2)


@pytest.fixture(scope="module")
def wide(tmp_path_factory, other):
    return write_wide(tmp_path_factory.mktemp("away") / "exports", *other)


def away(**changes):
    content = tomllib.loads(AWAY)
    return content | {key: content.get(key, {}) | own for key, own in changes.items()}


def assert_same_risks(found, model, raw):
    table = by_pandas(*raw)
    found = found.set_index("patient")
    assert sorted(found.index) == list(table.index) and len(table) > 0
    assert (found.moment_at[table.index] == table.moment_at).all()
    expected = model.predict(table[COLUMNS]).risk
    assert expected.notna().all()
    np.testing.assert_allclose(found.risk[table.index], expected, atol=1e-6)


def test_exports_laid_out_as_at_home_need_no_mapping(model, other, tmp_path):
    assert_same_risks(predict_exports(model, write_long(tmp_path / "x", *other)), model, other)


def test_other_names_units_and_shape_give_the_same_risks(model, other, wide):
    assert_same_risks(predict_exports(model, wide, mapping=away()), model, other)


def test_validation_equals_that_of_a_table_built_by_pandas(model, other, wide, tmp_path):
    raw = Validation(model, wide, mapping=away(), update="intercept").run()
    table = by_pandas(*other)
    built = Validation(model, table.drop(columns="moment_at")).run()
    assert (raw.rows, raw.events) == (len(table), (table.outcome == "yes").sum())
    ours, theirs = raw.models["logistic"], built.models["logistic"]
    assert ours.auc.estimate == pytest.approx(theirs.auc.estimate, abs=1e-3)
    flow = raw.findings.flow
    assert (flow[0].rows, flow[-1].rows) == (260, len(table))
    assert (flow[1].label, flow[1].removed) == (
        'Not "Unplanned"',
        (other[0].kind == "planned").sum(),
    )
    assert any('"Consented"' in note for note in raw.findings.notes)
    assert raw.model.origin.definition == model.origin.definition


def test_the_model_holds_only_what_it_needs_and_names_nobody(model, home):
    text, content = model.to_json(), model.origin.definition.cohort
    for private in ("H100003", "7700005", "ward-9", "results.csv", "exports", str(home)):
        assert private not in text
    assert list(content["tests"]) == ["creatinine", "urea"] and list(content["codes"]) == [
        "diabetes"
    ]
    assert content["tests"]["creatinine"]["unit"] == "mg/dL"
    assert content["features"]["take"] == ["max"] and content["index"]["keep"] == ["route"]
    assert list(content["index"]["filters"]) == ["Unplanned"]


def test_the_pages_say_when_and_which_result(fitted, model):
    from graftwise.report.pages import calculator_page
    from graftwise.report.sections.method.data import predictors

    words = "the highest result in the 24 hours after admission"
    assert model.use.moment == "24 hours after admission"
    assert words in calculator_page(model) and words in " ".join(predictors(fitted.findings))
    flow = fitted.findings.flow
    assert flow[0].rows == 259 and flow[-1].rows == fitted.rows
    hidden = [step for step in flow if step.removed is None]
    assert 'Not "Consented"' in [step.label for step in hidden] and len(hidden) > 1


def test_a_hospitals_own_windows_and_moment_are_not_used(model, other, wide):
    said = []
    own = away(index={"moment": "6 hours"}, features={"days": 9, "take": "min"})
    own["codes"] = {"diabetes": {"in": "diagnoses", "codes": ["250*"], "days": 10}}
    assert_same_risks(predict_exports(model, wide, mapping=own, say=said.append), model, other)
    (line,) = (line for line in said if "Not used" in line)
    assert "moment under [index]" in line and "[features]" in line and "diabetes" in line


def test_all_that_is_missing_is_asked_at_once_with_a_draft(model, wide):
    with pytest.raises(InputError) as raised:
        Validation(model, wide).run()
    drafted = tomllib.loads(raised.value.mend.split("\n\n", 1)[1])
    assert drafted.keys() == {"index", "labs", "events", "tests", "codes", "columns"}
    assert drafted["index"].keys() >= {"file", "time", "left", "death", "filters"}
    assert not drafted.keys() & {"features", "windows"} and "moment" not in drafted["index"]


def test_codes_of_another_system_and_unknown_names_are_not_taken_for_absence(model, wide):
    own = away()
    del own["codes"], own["tests"]["urea"], own["index"]["left"]
    with pytest.raises(InputError) as raised:
        predict_exports(model, wide, mapping=own)
    for fault in ('is "E11*", for diabetes', 'named "UREA"', 'no column "discharged"'):
        assert fault in raised.value.cause


def test_results_without_a_unit_are_asked_about(model, wide):
    with pytest.raises(InputError, match="creatinine have no unit"):
        predict_exports(model, wide, mapping=away(tests={"creatinine": ["Krea"]}))


def test_a_test_that_is_not_measured_gives_a_range(model, wide):
    found = predict_exports(model, wide, mapping=away(tests={"urea": False}))
    assert found.risk.isna().all() and (found.risk_low < found.risk_high).all()


def test_inpatients_are_scored_but_not_before_their_moment(model, other, tmp_path):
    stays, samples, diagnoses = other
    urgent = stays[(stays.kind == "urgent") & (stays.discharged - stays.admitted > 90 * HOUR)]
    stays = urgent[:3].assign(discharged=pd.NaT, died=pd.NaT)
    now = pd.Timestamp("2024-06-01 12:00")
    shift = (now - np.array([60, 30, 10]) * HOUR - stays.admitted).set_axis(stays.mrn)

    def moved(table, *times):
        table = table[table.mrn.isin(stays.mrn)].copy()
        for name in times:
            table[name] += table.mrn.map(shift)
        return table[table[times[-1]] <= now]

    raw = (
        moved(stays, "admitted"),
        moved(samples, "drawn", "verified"),
        moved(diagnoses, "recorded"),
    )
    raw[1].loc[-1] = [stays.mrn.iloc[0], now, now, 1.0, 5.0]
    raw[1].loc[-2] = [stays.mrn.iloc[0], *[pd.Timestamp("2094-01-01")] * 2, 1.0, 5.0]  # a slip
    folder, said = write_long(tmp_path / "x", *raw), []
    found = predict_exports(model, folder, say=said.append)
    assert_same_risks(found, model, (raw[0][:2], *raw[1:]))
    assert any("1. Their moment is after 2024-06-01 12:00" in line for line in said)
    assert len(predict_exports(model, folder, now="2024-06-02 03:00")) == 3
    with pytest.raises(InputError, match="can be given a risk yet"):
        predict_exports(model, folder, now="2024-05-01")


def test_a_mapping_that_is_unfinished_or_misshapen_is_refused(model, wide):
    with pytest.raises(InputError, match="must be a table"):
        predict_exports(model, wide, mapping=away(index={"filters": 3}))
    with pytest.raises(InputError, match="lists no codes"):
        predict_exports(model, wide, mapping=away(codes={"diabetes": []}))


def test_a_landmark_model_with_an_outcome_of_codes_and_a_limit(home, wide, other):
    events = '[{ death = true }, { test = "creatinine", above = 2.5 }, '
    events += '{ in = "diagnoses", codes = "J45*" }]'
    text = HOME.replace('"24 hours"', '["24 hours", "48 hours"]')
    (home / "days.toml").write_text(text.replace("[{ death = true }]", f"{events}\nhorizon = 3"))
    model = fit(run_cohort(home / "days.toml", home / "days/t.csv").files["study"]).run(1).model
    with pytest.raises(InputError) as raised:
        Validation(model, wide, mapping=away()).run()
    outcome = tomllib.loads(raised.value.mend.split("\n\n", 1)[1])["outcome"]
    outcome["events"][1]["codes"] = ["493*"]
    mapping = away(outcome=outcome)
    found = predict_exports(model, wide, mapping=mapping)
    assert set(found.moment) == {1, 2} and found.creatinine_max.astype(float).max() <= 2.5
    assert set(found.patient) < set(by_pandas(*other).index)
    assert 0.9 * len(found) < Validation(model, wide, mapping=mapping).run().rows <= len(found)


def test_the_commands_take_a_cohort_file_and_a_folder(cli, home, wide, model, other, tmp_path):
    (tmp_path / "model.json").write_text(model.to_json())
    (tmp_path / "ours.toml").write_text(AWAY, "utf-8")
    assert cli("predict", "model.json", wide, "--map", "ours.toml", "--out", "risks.csv")[0] == 0
    assert_same_risks(pd.read_csv("risks.csv", parse_dates=["moment_at"]), model, other)
    status, _, errors = cli("fit", home / "cohort.toml", "--predictor", "absent", "--jobs", 1)
    assert status == 2 and '"absent"' in errors
    assert (tmp_path / "cohort.csv").read_bytes() == (home / "cohort.csv").read_bytes()


def test_a_model_file_cannot_name_a_file(model, home, tmp_path):
    content = json.loads(model.to_json())
    definition = content["origin"]["definition"]["cohort"]
    definition["folder"] = str(home / "exports")
    definition["index"]["file"] = str(home / "exports/stays-of-ward-9.csv")
    (tmp_path / "model.json").write_text(json.dumps(content))
    folder = shutil.copytree(home / "exports", tmp_path / "x")
    (folder / "stays-of-ward-9.csv").unlink()
    with pytest.raises(InputError, match=r"\[index\]: no file"):
        predict_exports(load_model(tmp_path), folder)
    definition["events"] = 3
    (tmp_path / "model.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match="damaged"):
        predict_exports(load_model(tmp_path), folder)


def test_a_changed_table_or_cohort_file_never_gives_a_stale_definition(home, model, tmp_path):
    folder, said = shutil.copytree(home, tmp_path / "copy"), []
    (folder / "cohort.toml").write_text(HOME.replace("24 hours", "48 hours"))
    again = fit(folder / "study.toml").run(1, say=said.append).model
    assert again.origin.definition == model.origin.definition
    assert any("cohort file has been changed" in line for line in said)
    table = pd.read_csv(folder / "cohort.csv")
    table.assign(creatinine_max=table.creatinine_min).to_csv(folder / "cohort.csv", index=False)
    again = fit(folder / "study.toml").run(1, say=said.append).model
    assert any("table has been changed" in line for line in said) and not again.origin.meanings
    with pytest.raises(InputError, match="does not say how to build"):
        predict_exports(again, folder / "exports")


def test_from_mimic_iv_to_mimic_iii(shared, tmp_path):
    (tmp_path / "c.toml").write_text(
        f'folder = "{(shared / "data/mimic4_demo").as_posix()}"{MIMIC}'
    )
    study = run_cohort(tmp_path / "c.toml", tmp_path / "cohort.csv").files["study"]
    models = {"run": ["logistic"], "deliver": "logistic"}
    columns = ["creatinine", "bun", "age"]
    model = Study(study, predictors=columns, settings=QUICK | {"models": models}).run(1).model
    folder = shared / "data/mimic3_demo"
    with pytest.raises(InputError, match='mapping = "mimic-iii"'):
        predict_exports(model, folder)
    results = Validation(model, folder, mapping={"mapping": "mimic-iii"}).run()
    found = predict_exports(model, folder, mapping={"mapping": "mimic-iii"})

    def read(name, *times):
        table = pd.read_csv(folder / f"{name}.csv.gz", parse_dates=list(times))
        return table.rename(columns=str.lower)

    stays = read("ADMISSIONS", "ADMITTIME", "DISCHTIME", "DEATHTIME")
    stays["moment"] = stays.admittime + 24 * HOUR
    stays = stays[(stays.dischtime > stays.moment) & ~(stays.deathtime <= stays.moment)]
    labs = read("LABEVENTS", "CHARTTIME")
    labs = labs[labs.itemid == 50912].merge(stays, on="subject_id").sort_values("charttime")
    labs = labs[labs.charttime.between(labs.admittime, labs.moment)]
    latest = labs.groupby(["subject_id", "moment"]).valuenum.last()
    found = found.set_index([found.patient.astype(int), "moment_at"])
    assert len(found) == len(stays) == results.rows
    assert results.events == stays.hospital_expire_flag.sum()
    assert found.creatinine.dropna().astype(float).to_dict() == latest.to_dict()
    assert any("no times of report" in note for note in results.findings.notes)


def test_a_kept_column_may_be_mapped_to_its_own_name(model, other, tmp_path):
    folder = write_long(tmp_path / "x", *other)
    mapping = {"columns": {"route": {"from": "route"}, "mrn": {"from": "mrn"}}}
    assert Validation(model, folder, mapping=mapping).run().rows == len(by_pandas(*other))

import io
import json
import re
import threading
import zipfile

import numpy as np
import pandas as pd
import pytest
import tomlkit

from graftwise import Cancelled, InputError, Simulation, load_results, load_simulation
from graftwise.api.sendable import write_sendable
from graftwise.cli import simulate as command
from graftwise.study.simulated.registry import invented_registry

POLICIES = {"Now": "meld", "Again": "meld", "Fittest first": "-meld", "Benefit": "benefit"}


@pytest.fixture(scope="module")
def registry():
    return invented_registry(800, seed=2)


@pytest.fixture(scope="module")
def file(registry, tmp_path_factory):
    return registry.write(tmp_path_factory.mktemp("St Elsewhere"), policies=POLICIES, replays=12)


@pytest.fixture(scope="module")
def run(file, tmp_path_factory):
    return Simulation(file, seed=7).run(1).save(tmp_path_factory.mktemp("out") / "run")


def test_the_results_have_totals_a_verdict_and_benefit(run):
    policies = json.loads((run / "results.json").read_text("utf-8"))["policies"]
    for own in policies.values():
        for total in (own["life_years"], own["deaths_waiting"]):
            assert 0 < total["low"] < total["estimate"] < total["high"]
    assert policies["Now"]["life_years"] == policies["Again"]["life_years"]
    found = load_simulation(run)
    assert found.check.passed
    assert "Fittest first" in found.verdict.losses
    assert found.policies["Fittest first"].support.borrowed > found.policies["Now"].support.borrowed
    gained = [band.benefit[0].estimate for band in found.benefit.bands]
    assert gained[-1] > gained[0] + 0.5
    assert {own.model for own in found.benefit.checks} == {"waiting", "graft"}
    with pytest.raises(InputError, match="load_simulation"):
        load_results(run)


def test_what_is_sent_is_labelled_and_has_no_date_identifier_or_file_name(run, registry):
    content = io.BytesIO()
    sent = write_sendable(run, content)
    assert {"report.html", "results.json", "benefit.json", "tables/history.csv"} <= set(sent)
    tables = registry.tables
    ids = {*tables["listings"].listing_id, *tables["listings"].patient_id}
    ids |= set(tables["donors"].donor_id)
    for name in (own for own in sent if not own.endswith((".png", ".xlsx"))):
        text = zipfile.ZipFile(content).read(name).decode()
        assert "simulated" in text.lower(), name
        assert not re.search(r"\d{4}-\d\d-\d\d|Elsewhere|\w\.(csv|toml)\b", text), name
        assert not ids & set(re.findall(r"[\w-]+", text)), name


def test_its_settings_repeat_a_run_in_place_and_keep_the_users_files(run, cli):
    before = (run / "results.json").read_text("utf-8")
    (run / "minutes.txt").write_text("ours")
    status, out, _ = cli("simulate", run / "private/simulation.toml", "--out", run, "--jobs", 1)
    assert status == 0
    assert "Simulated data" in out
    assert (run / "results.json").read_text("utf-8") == before
    assert (run / "minutes.txt").read_text() == "ours"


def test_the_page_fits_a_phone(run, open_page):
    page = open_page((run / "report.html").read_text("utf-8"))
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator("main h2").first.inner_text() == "Does the replay reproduce history?"


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"policies": {"Now": "meld", "New": "benfit"}}, "benefit"),
        ({"replay": 3}, 'Did you mean "replays"'),
        ({"donors": "nowhere.csv"}, "nowhere.csv"),
    ],
)
def test_bad_input_stops_with_status_2_and_writes_nothing(registry, cli, tmp_path, change, said):
    file = registry.write(tmp_path / "in")
    file.write_text(tomlkit.dumps(registry.settings(**change)), "utf-8")
    status, _, error = cli("simulate", file, "--out", "run")
    assert (status, said in error) == (2, True)
    assert not (tmp_path / "run").exists()


def test_the_folder_of_the_inputs_is_not_replaced(file, cli):
    status, _, error = cli("simulate", file, "--out", file.parent)
    assert (status, "left as it is" in error) == (2, True)


def test_a_run_can_be_cancelled(file):
    cancel = threading.Event()
    with pytest.raises(Cancelled):
        Simulation(file).run(1, progress=lambda *_: cancel.set(), cancel=cancel)


def test_a_tiny_history_gives_a_report_and_no_verdict(tmp_path):
    tiny = invented_registry(50, seed=1, years=1)
    tiny.write(tmp_path)
    settings = tiny.settings(policies={"Now": "meld", "Wait": "waiting_time"}, replays=4)
    results = Simulation(settings, folder=tmp_path).run(1)
    assert "few_events" in results.findings.verdict.withheld
    out = results.save(tmp_path / "run")
    assert "No verdict" in (out / "report.html").read_text("utf-8")
    assert not (out / "benefit.json").exists()
    assert Simulation(out / "private/simulation.toml").check().patients == tiny.history().patients


def test_the_demo_ends_with_an_offer_and_leaves_its_files(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(command, "DEMO_CANDIDATES", 600)
    monkeypatch.setattr(command, "DEMO_REPLAYS", 4)
    status, out, _ = cli("demo", "waiting-list", "--jobs", 1)
    assert status == 0
    private = tmp_path / "demo-run/private"
    assert "--policy benefit" in out
    assert (pd.read_csv(private / "offer/offer.csv").decision == "chosen").sum() == 1
    example = Simulation(private / "simulation.toml")
    assert example.check().simulated
    assert list(example.settings.policies) == list(load_simulation(private.parent).policies)


def test_stanfords_list_is_replayed_with_no_sex_blood_group_or_meld(jasa, cli, tmp_path):
    for name, table in jasa.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    content = {name: f"{name}.csv" for name in jasa} | {"replays": 20, "acceptance": 1}
    policies = {"Wait": "waiting_time", "Lots": "lottery"}
    (tmp_path / "s.toml").write_text(tomlkit.dumps(content | {"policies": policies}))
    status, out, _ = cli("simulate", "s.toml", "--out", "run", "--jobs", 1)
    assert (status, "Simulated data" in out) == (0, False)
    found = load_simulation(tmp_path / "run")
    assert (found.check.transplants.real, found.check.passed) == (69, True)
    assert all(own.transplants.high <= 69 for own in found.policies.values())
    assert not found.verdict.gains
    (tmp_path / "s.toml").write_text(tomlkit.dumps(content | {"policies": {"MELD": "meld"}}))
    assert cli("simulate", "s.toml", "--out", "run")[0] == 2
    assert load_simulation(tmp_path / "run") == found


def test_a_fitted_models_place_stays_private_and_is_found_again(registry, quick, tmp_path):
    random = np.random.default_rng(0)
    age = random.uniform(18, 75, 400).round()
    table = pd.DataFrame({"age": age, "died": (random.random(400) < age / 120).astype(int)})
    quick(table).save(tmp_path / "Mrs Smith")
    policies = {"Now": "meld", "Ours": "lowest risk: Mrs Smith"}
    file = registry.write(tmp_path, policies=policies, replays=2)
    out = Simulation(file).run(1).save(tmp_path / "run")
    assert "Smith" not in "".join(own.read_text("utf-8") for own in out.glob("*.*"))
    again = Simulation(out / "private/simulation.toml")
    assert again.settings.policies["Ours"] == "lowest risk: ../../Mrs Smith"
    again.check()

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graftwise.api.match import match
from graftwise.cli.match import demo_offer
from graftwise.study.recipes import with_recipe
from graftwise.study.simulated.pairs import pairs_cohort


@pytest.fixture
def command(cli, network, donors, waiting):
    donors.to_csv("donors.csv", index=False)
    waiting.rename(columns={"blood_group": "Grupo"}).to_csv("list.csv", sep=";", index=False)
    Path("match.toml").write_text('shortlist = 2\n[roles]\nblood_group = "Grupo"\n')
    files = "--donor", "donors.csv", "--waitlist", "list.csv", "--settings", "match.toml"
    return lambda *more: cli("match", network[0], *files, *more)


def test_options_lie_over_the_settings_file(command):
    status, out, _ = command("--abo", "identical")
    assert status == 0 and "Donor old: c is chosen." in out
    table = pd.read_csv("offer/offer.csv")
    assert (len(table), table["rank"].max()) == (14, 2)
    status, _, error = command("--abo", "any")
    assert status == 2 and "'compatible' or 'identical'" in error


def test_the_terminal_names_flags_and_the_page_does_not(command):
    assert "name it with --role urgent=COL." in command()[1]
    page = Path("offer/offer.html").read_text("utf-8")
    assert "under [roles] in the settings file" in page and "--role" not in page


@pytest.mark.parametrize(
    ("settings", "mend"),
    [
        ('[donor_data]\nencoding = "ascii"', 'encoding = "..." under [donor_data]'),
        ('[data]\nencoding = "ascii"', "--encoding"),
    ],
)
def test_a_fault_in_reading_the_donors_names_the_settings_that_apply(
    command, donors, settings, mend
):
    donors.assign(centre="Córdoba").to_csv("donors.csv", index=False)
    Path("match.toml").write_text(settings)
    status, _, error = command()
    assert status == 2 and error.startswith("Error: In the donor file: ") and mend in error


def test_only_an_earlier_offer_is_replaced(command):
    assert command()[0] == 0
    Path("offer/notes.txt").write_text("mine")
    assert command("--shortlist", "3")[0] == 0
    assert pd.read_csv("offer/offer.csv")["rank"].max() == 3
    assert Path("offer/notes.txt").read_text() == "mine"
    Path("other").mkdir()
    Path("other/offer.csv").write_text("mine")
    Path("offer/list.csv").write_bytes(Path("list.csv").read_bytes())
    for more in (["--out", "other"], ["--out", "list.csv"], ["--waitlist", "offer/list.csv"]):
        assert command(*more)[0] == 2
    assert Path("other/offer.csv").read_text() == "mine"


def test_users_text_stays_text_on_the_page(network, donors, waiting, open_page, tmp_path):
    waiting.loc[[1, 2], "id"] = "<img src=x onerror=alert(1)>", "=1+1"
    waiting.loc[3, "blood_group"] = "<b>B</b>"
    out = match(network[0], donors, waiting).save(tmp_path / "offer")
    assert "'=1+1" in set(pd.read_csv(out / "offer.csv").candidate)
    page = open_page((out / "offer.html").read_text("utf-8"), width=390)
    assert "<img src=x onerror=alert(1)> is chosen" in page.inner_text("h2")
    text = page.inner_text("body")
    assert all(part in text for part in ("<b>B</b>", "patient data", "not a calibrated risk"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_simulated_pairs_follow_table_1():
    frame, risk, _ = pairs_cohort(20_000)
    means = {"age": 52.98, "bmi": 26.76, "meld": 17.35, "donor_age": 54.09, "waiting_days": 183}
    assert frame[list(means)].mean().to_dict() == pytest.approx(means, rel=0.03)
    assert (frame.centre.nunique(), frame.days.max()) == (11, 1826)
    early = (frame.graft_lost == "yes") & (frame.days <= 90)
    assert early.mean() == pytest.approx(risk.mean(), abs=0.005)
    assert 0.09 < risk.mean() < 0.11


def test_the_demos_offer(quick, cli):
    frame, _, settings = pairs_cohort(300)
    settings["models"] = {"run": [], "deliver": "logitboost"}
    settings["analyses"] = {"allocation": {"refits": 10}}
    results = quick(frame, None, settings=settings)
    assert all(results.models[score].rows == 300 for score in settings["beat"])
    run = results.save("run")
    assert "SIM-" not in (run / "allocation.json").read_text("utf-8")
    demo_offer(run)
    table = pd.read_csv("run/private/offer/offer.csv")
    chosen = table[table.decision == "chosen"]
    assert (
        chosen[["survival", "d_meld", "dri", "p_soft", "soft", "bar"]].count().tolist() == [3] * 6
    )
    files = [f"run/private/simulated-{name}.csv" for name in ("donors", "waiting-list")]
    status, _, error = cli(
        "match", run, "--donor", files[0], "--waitlist", files[1], "--out", "run/x"
    )
    assert status == 2 and "may be sent on" in error


def test_the_recipe_runs_on_a_table_that_binds_no_role(quick, patients):
    settings = with_recipe(
        {"models": {"pareto": {"population": 10, "generations": 8}}}, "graft-survival"
    )
    settings["validation"] = {"folds": 2}
    results = quick(patients(150), settings=settings)
    assert len(results.models) == 13 and results.model.kind == "network"
    assert set(results.findings.skipped) == {"end_points", "homogeneity", "allocation"}


def test_the_page_is_dated_cites_its_source_fits_and_prints_the_excluded(
    network, donors, waiting, open_page
):
    body = {"height_cm": 170, "weight_kg": 70}
    labs = {"bilirubin_mg_dl": 3, "inr": 2, "creatinine_mg_dl": 1, "sodium_mmol_l": 130}
    waiting = waiting.assign(**body, **labs, dialysis="no", status=["active"] * 6 + ["on hold"])
    waiting.loc[5, ["id", "age"]] = "an-identifier-" + "0123456789" * 5, None
    before = date.today()
    html = match(network[0], donors[:1].assign(**body, serology="HBc+"), waiting).to_html()
    page = open_page(html)
    text = page.inner_text("body")
    assert any(f"{day.day} {day:%B %Y}" in text for day in (before, date.today()))
    assert "Briceño et al. (2014)" in text and "paper" not in text.lower()
    details = page.inner_text(".donor-details").split()
    assert {"Age", "75", "serology", "HBc+"} <= set(details)
    assert "inactive on the list" not in text
    page.emulate_media(media="print")
    assert "inactive on the list" in page.inner_text("body")
    page.emulate_media(media="screen")
    for summary in page.locator("summary").all():
        summary.click()
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.locator("table:visible").count() == 2
        spare = "all => all.map(box => box.scrollWidth - box.clientWidth)"
        assert set(page.eval_on_selector_all("html, .scroll", spare)) == {0}


def test_a_struck_out_candidate_stops_the_offer_until_it_is_answered(cli, network, donors, waiting):
    donors[1:].to_csv("donors.csv", index=False)
    with pd.ExcelWriter("list.xlsx", engine="xlsxwriter") as file:
        waiting.to_excel(file, sheet_name="List", index=False)
        file.sheets["List"].write(1, 0, "a", file.book.add_format({"font_strikeout": True}))
    command = "match", network[0], "--donor", "donors.csv", "--waitlist", "list.xlsx"
    status, _, error = cli(*command)
    assert status == 2 and "--struck-rows skip" in error and not Path("offer").exists()
    assert "a is chosen" in cli(*command, "--struck-rows", "read", "--out", "all")[1]
    assert cli(*command, "--struck-rows", "skip")[0] == 0
    assert "a" not in pd.read_csv("offer/offer.csv").to_numpy()


def test_a_model_of_several_horizons_is_used_at_its_main_one(
    quick, pairs, donors, waiting, tmp_path
):
    frame, rng = pairs("straight", 300), np.random.default_rng(0)
    frame["days"] = rng.uniform(1, np.where(frame.lost == "yes", 1200, 3000)).round()
    outcome = {"time": "days", "event": 'lost == "yes"', "horizon": [365, 1096], "main": 365}
    settings = {"outcome": outcome, "analyses": {"allocation": {"refits": 10}}}
    model = quick(frame, None, settings=settings).model
    (tmp_path / "model.json").write_text(model.to_json())
    (tmp_path / "alone.json").write_text(model.at(365).to_json())
    found = match(tmp_path, donors, waiting)
    assert found.table.equals(match(tmp_path / "alone.json", donors, waiting).table)
    assert "<dd>1 year</dd>" in found.to_html()

import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

# Tests run side by side, so one thread each; so do the processes that they start.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
threadpool_limits(1)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


def unavailable(reason):
    """Skip on a developer's machine; fail in CI, where nothing may go untested."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def shared():
    """The folder of reference answers and public data that sits beside the checkout."""
    if not SHARED.is_dir():
        unavailable("needs the reference data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def browser():
    """The system's Chromium."""
    from playwright.sync_api import sync_playwright

    found = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not found:
        unavailable("needs Chromium on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=quiet)


@pytest.fixture
def open_page(browser, tmp_path):
    """Open some HTML as a file. The test fails if the page errs or asks for anything else."""
    context, faults = browser.new_context(offline=True), []

    def open_(html, width=1280):
        file = tmp_path / "page.html"
        file.write_text(html, encoding="utf-8")
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url == file.as_uri() or faults.append(r.url))
        page.goto(file.as_uri())
        return page

    yield open_
    context.close()
    assert not faults


def simulate(n=300, seed=0):
    """Simulated patients whose risk of `died` rises with age, creatinine, a blank CRP and ICU."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.integers(20, 90, n).astype(float),
            "creatinine": np.exp(rng.normal(0.1, 0.5, n)).round(2),
            "crp": np.where(rng.random(n) < 0.3, np.nan, np.exp(rng.normal(3, 1, n)).round(1)),
            "sex": rng.choice(["female", "male"], n),
            "ward": rng.choice(["ICU", "medical", "surgical"], n),
            "noise": rng.normal(size=n).round(3),
        }
    )
    log_odds = (
        -2.0
        + 0.05 * (frame.age - 55)
        + 1.6 * np.log(frame.creatinine)
        + 1.5 * frame.crp.isna()
        + 1.5 * (frame.ward == "ICU")
    )
    return frame.assign(died=np.where(rng.random(n) < 1 / (1 + np.exp(-log_odds)), "yes", "no"))


@pytest.fixture(scope="session")
def patients():
    return simulate


@pytest.fixture(scope="session")
def quick():
    """Run a study with the least validation, and no analysis but those in `settings`."""
    from graftwise import Study
    from graftwise.analyses.catalogue import ANALYSES
    from graftwise.settings.study import merged

    def run(data, outcome="died", *, settings=None, say=None, **options):
        least = {"validation": {"folds": 3, "repeats": 1}, "models": {"run": ["score"]}}
        least["analyses"] = dict.fromkeys(ANALYSES, False)
        study = Study(data, outcome, settings=merged(least, settings or {}), **options)
        return study.run(jobs=1, say=say)

    return run


@pytest.fixture(scope="session")
def results(quick):
    """One finished study, for tests that only read it."""
    required = {name: {"required": True} for name in ("age", "creatinine", "crp", "ward")}
    required["creatinine"]["unit"] = "mg/dL"
    return quick(simulate(600), models="score,logistic", settings={"columns": required})


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Run the command line in an empty folder: gives its status, stdout and stderr."""
    from graftwise.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["graftwise", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture
def jasa(shared):
    """Stanford's heart programme as a history's four tables, with a donor for each transplant."""
    real = pd.read_csv(shared / "data/waiting_list/jasa.csv")
    grafted, dead = real["tx.date"].notna(), real["fustat"] == 1
    listings = {
        "listing_id": real["id"],
        "patient_id": real["id"],
        "listed": real["accept.dt"],
        "age": real["age"],
        "exit_date": real["tx.date"].fillna(real["fu.date"]),
        "exit_reason": np.select([grafted, dead], ["transplanted", "died"], "still waiting"),
    }
    had, donor = real[grafted], [f"D{n:02d}" for n in range(grafted.sum())]
    transplants = {
        "listing_id": had["id"],
        "donor_id": donor,
        "last_seen": had["fu.date"],
        "death_date": had["fu.date"].where(dead),
        "graft_loss_date": None,
    }
    tables = {
        "listings": listings,
        "updates": {"listing_id": real["id"], "date": real["accept.dt"], "status": "active"},
        "donors": {"donor_id": donor, "date": had["tx.date"]},
        "transplants": transplants,
    }
    return {name: pd.DataFrame(table).reset_index(drop=True) for name, table in tables.items()}

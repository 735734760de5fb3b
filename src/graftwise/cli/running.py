"""Run a study in the terminal."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from graftwise.api.destinations import check_destination
from graftwise.api.study import Study
from graftwise.cli.match import demo_offer
from graftwise.cli.output import say
from graftwise.cli.progress import showing_progress
from graftwise.stats import auc
from graftwise.study.simulated import simulator

if TYPE_CHECKING:  # it brings in scikit-learn, which bad input should not wait for
    from graftwise.api.results import Results

NEW_PATIENTS = 10_000


def run_and_save(
    study: Study, out: Path, jobs: int | None, scheduler: str | None = None
) -> "Results":
    check_destination(out)
    run = partial(study.run, jobs, say=say, scheduler=scheduler, resume=out)
    return showing_progress(lambda progress: run(progress=progress), out)


def run_demo(recipe: str | None, out: Path, seed: int | None, jobs: int | None) -> None:
    draw = simulator(recipe)
    table, _, settings = draw()
    print(f"A simulated cohort of {len(table):,} rows. None is a real patient.")
    results = run_and_save(Study(table, recipe=recipe, seed=seed, settings=settings), out, jobs)
    fresh, truth, _ = draw(NEW_PATIENTS, seed=1)
    y = np.random.default_rng(1).random(len(truth)) < truth
    own, best = (
        auc(y, risk).estimate for risk in (results.model.predict_proba(fresh)[:, 1], truth)
    )
    print(
        f"\nOnly a simulation can check this: on {NEW_PATIENTS:,} new simulated patients the "
        f"delivered model's AUC is {own:.2f}, and that of their true risks is {best:.2f}."
    )
    if recipe == "graft-survival":
        demo_offer(out)

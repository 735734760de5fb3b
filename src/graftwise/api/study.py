"""A study: a table, and what to learn from it."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from graftwise._paths import CHECKPOINTS
from graftwise.api.built import with_build
from graftwise.api.destinations import check_destination
from graftwise.errors import InputError, Message, Setting
from graftwise.intake.check import Check, check_table
from graftwise.intake.cohort import assemble
from graftwise.intake.dictionary.applied import read_described
from graftwise.intake.reading import table_source
from graftwise.questions import Answer
from graftwise.settings.study import Settings, merged, section
from graftwise.settings.study_file import keep_answer, read_study
from graftwise.study.provenance import checksum
from graftwise.study.recipes import with_recipe
from graftwise.validation.checkpoints import Checkpoints
from graftwise.validation.cluster import Cluster
from graftwise.validation.workers import Progress, Signal, Workers, default_jobs

if TYPE_CHECKING:
    from graftwise.api.results import Results
    from graftwise.study.run import Early


class Study:
    """A table and an outcome, or a study file.

        results = Study("cohort.xlsx", outcome="bsi", id="patient").run()
        results = Study(frame, outcome="died", event="yes", drop=["date_of_death"]).run()
        results = Study(frame, outcome="died", predictors=["age", "albumin", "inr"]).run()
        results = Study(frame, outcome="aki_stage", grades=[0, 1, [2, 3]], main=1).run()
        results = Study("study.toml").run()

    The named keywords are the command line's options. `settings` takes anything that a study
    file can hold, as nested dictionaries. Both are laid over a study file if one is given.
    """

    def __init__(
        self,
        data: pd.DataFrame | str | os.PathLike[str],
        outcome: str | None = None,
        *,
        event: str | float | None = None,
        grades: str | Sequence[Any] | None = None,
        main: str | float | None = None,
        predictors: str | Sequence[str] = (),
        drop: str | Sequence[str] = (),
        keep: str | Sequence[str] = (),
        id: str | None = None,
        models: str | Sequence[str] | None = None,
        deliver: str | None = None,
        start_from: str | None = None,
        recipe: str | None = None,
        encoding: str | None = None,
        seed: int | None = None,
        settings: dict[str, Any] | None = None,
    ) -> None:
        base: dict[str, Any] = {}
        self.data = table_source(data)
        self.file: Path | None = None  # the study file, if one was given
        source = "The options"
        if isinstance(self.data, Path) and self.data.suffix.lower() == ".toml":
            source, (base, file) = self.data.name, read_study(self.data)
            if file is None:
                mend = Message("Add ", Setting(("data", "file")), ".")
                raise InputError(f"{source} names no table.", mend, file=self.data)
            self.file, self.data = self.data, file
        base = with_recipe(merged(base, settings or {}), recipe)
        if outcome is not None and section(base, "outcome").get("column") != outcome:
            base["outcome"] = {"column": outcome} | (settings or {}).get("outcome", {})
        if "outcome" not in base:
            column = Setting(("outcome", "column"))
            raise InputError("No outcome is named.", Message("Name its column with ", column, "."))
        kept, listed = _names(keep), _names(section(base, "data").get("drop", ()))
        dropped = [name for name in listed if name not in kept] + _names(drop)
        drops = dropped if dropped or listed else None  # an empty list overrules the file's
        chosen = _names(predictors) or _names(section(base, "data").get("predictors", ()))
        only = list(dict.fromkeys(chosen + kept)) if chosen else None
        keys = models.replace(",", " ").split() if isinstance(models, str) else models
        options = {
            "seed": seed,
            "data": {"patient": id, "encoding": encoding, "predictors": only, "drop": drops},
            "outcome": {"event": event, "grades": grades, "main": main},
            "models": {"run": keys, "deliver": deliver, "score": {"start_from": start_from}},
            "columns": {name: {"known_at_prediction": True} for name in kept},
        }
        self.settings = Settings.checked(merged(base, options), source)
        if self.settings.analyses:
            from graftwise.analyses.catalogue import check_options

            check_options(self.settings, source)

    def check(self) -> Check:
        """What the table means, with no fitting: its `decisions` and its `questions`."""
        return check_table(self.data, self.settings)

    def answer(self, answer: Answer, *, save: bool = False) -> None:
        """Take one of a question's `answers`. With `save`, write it to the study file too."""
        content = self.settings.model_dump(exclude_unset=True)
        answer.write_to(content)
        self.settings = Settings.checked(content, "The answer")
        if save and self.file:
            keep_answer(self.file, answer)

    def run(
        self,
        jobs: int | None = None,
        *,
        say: Callable[[str], None] | None = None,
        progress: Progress | None = None,
        scheduler: str | None = None,
        resume: str | os.PathLike[str] | None = None,
        cancel: Signal | None = None,
        early: "Early | None" = None,
    ) -> "Results":
        """Fit and validate. The results do not depend on `jobs`, which defaults to every core.

        If `check` has questions, this raises an `InputError` that holds them as `questions`.
        `say` hears how the table was read, before any fitting; it may quote cells. `progress` is
        called with the name of a step, its fits done and its fits in all. `scheduler` is the
        address of a Dask cluster to fit on. `resume` is the run folder that the results will be
        saved to: finished fits are kept in it until then, and reused after an interruption.
        Setting `cancel`, such as a `threading.Event`, makes the run raise `Cancelled`. `early` is
        called with the findings and the model as soon as the card and the verdict are final, before
        the analyses that cannot change them.
        """
        jobs = checked_jobs(jobs)
        cohort = with_build(assemble(*read_described(self.data, self.settings)), self.data)
        # Only now, so that bad input is reported without waiting for scikit-learn and numba.
        from graftwise.api.results import Results
        from graftwise.report.intake_summary import intake_summary
        from graftwise.study.editing.run import run_edited_study
        from graftwise.study.run import run_study

        if say:
            for line in intake_summary(cohort):
                say(line)
        kept = None if resume is None else Checkpoints(check_destination(resume) / CHECKPOINTS)
        with closing(Cluster(scheduler)) if scheduler else nullcontext() as cluster:
            workers = Workers(jobs, progress, kept, cluster, cancel)
            if not self.settings.edits:
                run = run_study(cohort, workers, checksum(self.data), early)
            else:  # the card that the search finds is not the one that is delivered
                run = run_edited_study(cohort, workers, checksum(self.data))
                if early:
                    early(run.findings, run.model)
        return Results(run, self.data, jobs)


def checked_jobs(jobs: int | None) -> int:
    if jobs is not None and jobs < 1 and jobs != -1:
        mend = "Give 1 or more, or leave it out to use every core."
        raise InputError(f"jobs is {jobs}.", mend, setting=Setting(("jobs",)))
    return jobs or default_jobs()


def _names(given: Any) -> list[str]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]

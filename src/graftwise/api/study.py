"""A study: a table, and what to learn from it."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from graftwise.api.built import with_build
from graftwise.api.running import checked_jobs, workers_for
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
from graftwise.validation.workers import Progress, Signal

if TYPE_CHECKING:
    from graftwise.api.results import Results
    from graftwise.study.run import Early


class Study:
    """A table and an outcome, from which a model is built and validated.

    The keywords are the options of `graftwise fit`. If `data` is a study file, they and `settings`
    take the place of what it says.

    Args:
        data: A pandas frame, the path of a table, or the path of a study file. A frame's index is
            read as a column if it has a name.
        outcome: The column to predict.
        event: The outcome's value that is the event, where that is not plain.
        grades: The outcome's grades, from the mildest. A list within the list merges grades.
        main: The grade or horizon that the threshold and the risk groups are for.
        predictors: The only columns to use. By default every suitable column is offered.
        drop: Columns to leave out.
        keep: Columns to use although they look like leaks or identifiers.
        id: The column that names the patient, whose rows are then held out together.
        models: The keys of the models to compare, such as `["score", "lasso"]`.
        deliver: The key of the model that goes into the model file. By default it is the score.
        start_from: An existing score to which the card adds rules, as a column or a formula.
        recipe: The name of a paper's study to follow.
        encoding: The text encoding of the table's file.
        seed: The seed, which fixes every result.
        settings: Anything that a study file can hold, as nested dictionaries.

    Examples:
        ```python
        results = Study("cohort.xlsx", outcome="bsi", id="patient").run()
        results = Study(frame, outcome="aki_stage", grades=[0, 1, [2, 3]], main=1).run()
        results = Study("study.toml").run()
        ```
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
        """Read the table and say what it means, without fitting anything.

        Returns:
            A record of the `decisions` that were made about the table, and of the `questions` that
            must be answered before a run.
        """
        return check_table(self.data, self.settings)

    def answer(self, answer: Answer, *, save: bool = False) -> None:
        """Settle one of the questions that `check` found.

        Args:
            answer: One of that question's `answers`.
            save: Whether to write it to the study file too, if the study has one.
        """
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
        """Fit the models and validate them. Nothing is saved until you call `Results.save`.

        Args:
            jobs: The number of workers. By default there is one for each core, up to eight. The
                results do not depend on it.
            say: A function that is given each line about how the table was read, before any
                fitting. The lines may quote cells.
            progress: A function that is given the name of a step, its fits done and its fits in
                all.
            scheduler: The address of a Dask cluster to fit on.
            resume: The run folder that the results will be saved to. Finished fits are kept in it
                until then, and are reused after an interruption.
            cancel: A `threading.Event` or `multiprocessing.Event` that stops the run when it is
                set.
            early: A function that is given the findings and the model as soon as the card and the
                verdict are final, before the analyses that cannot change them.

        Returns:
            The validated figures, the delivered model and the report.

        Raises:
            InputError: If the table or a setting needs mending. If `check` has questions, the error
                holds them as `questions`.
            Cancelled: Once `cancel` is set, as soon as any fit ends.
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
        with workers_for(jobs, progress, scheduler, resume, cancel) as workers:
            if not self.settings.edits:
                run = run_study(cohort, workers, checksum(self.data), early)
            else:  # the card that the search finds is not the one that is delivered
                run = run_edited_study(cohort, workers, checksum(self.data))
                if early:
                    early(run.findings, run.model)
        return Results(run, self.data, jobs)


def _names(given: Any) -> list[str]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]

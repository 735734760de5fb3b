"""The commands that plan, define and run a study."""

from pathlib import Path
from typing import Annotated

import typer

from graftwise.cli import options, output, simulate
from graftwise.cli.flags import flag, worded
from graftwise.errors import InputError, Message

STUDY_FILE_HINT = (
    "A setting that has no flag goes in a study file, which graftwise init starts. At a terminal, "
    "graftwise fit asks these questions itself."
)
TableOrStudy = Annotated[Path, typer.Argument(help="A table of patients, or a study.toml.")]
OUTCOME = flag("COL", "The column to predict.", "outcome.column")
GRADES = flag(
    "A,B,...",
    "The outcome's grades, mildest first. Write A+B to merge two grades.",
    "outcome.grades",
)
MAIN = flag("VALUE", "The grade or horizon that the threshold is for.", "outcome.main")
PREDICTOR = flag(
    "COL",
    "Use only the columns that are named with this option. Repeat it for each.",
    "data.predictors",
)
DICTIONARY = flag("FILE", "The table's data dictionary.", "data.dictionary")
DROP = flag("COL", "Leave a column out. Repeat for more.", "data.drop")
KEEP = flag(
    "COL",
    "Use a column although it looks like a leak or an identifier. Repeat for more.",
    "columns.*.known_at_prediction",
)


def demo(
    recipe: Annotated[
        str | None,
        typer.Argument(
            help="The study to show: transplant-infection, massive-bleeding, candidemia, "
            "graft-survival or waiting-list. By default it is a plain points score."
        ),
    ] = None,
    out: Path = options.run_folder("demo-run"),
    seed: int | None = options.SEED,
    jobs: int | None = options.JOBS,
) -> None:
    """Run a simulated cohort, start to finish."""
    if recipe == simulate.DEMO:
        simulate.demo(out, seed, jobs)
        return
    from graftwise.report import preload
    from graftwise.validation.warm_up import warming

    with warming(jobs, preload):
        from graftwise.cli.running import run_demo

        run_demo(recipe, out, seed, jobs)


@options.reads_a_table
def init(
    data: options.Patients,
    outcome: str = flag("COL", "The column to predict.", "outcome.column", default=...),
    event: str | None = options.EVENT,
    grades: str | None = GRADES,
    main: str | None = MAIN,
    dictionary: str | None = DICTIONARY,
    recipe: str | None = options.RECIPE,
    out: Path = flag("FILE", "The file to write.", default=Path("study.toml")),
    *,
    reading: options.Reading,
) -> None:
    """Write a commented study file, to edit and then give to fit."""
    from graftwise.api.study_draft import write_study_draft
    from graftwise.tables.load import unreadable_summary

    found = write_study_draft(
        data,
        outcome,
        out,
        event=event,
        grades=grades,
        main=main,
        recipe=recipe,
        settings={"data": reading | {"dictionary": dictionary}},
    )
    output.say(*found.table.notes, *found.table.console_notes)
    if any(record.unreadable for record in found.table.records.values()):
        print(unreadable_summary(found.table.records))
    task = "Answer its questions, and check the rest" if found.questions else "Check it"
    print(f"Wrote {out}. {task}. Then run: graftwise fit {out}")


@options.reads_a_table
def check(
    data: TableOrStudy,
    outcome: str | None = OUTCOME,
    event: str | None = options.EVENT,
    grades: str | None = GRADES,
    main: str | None = MAIN,
    predictor: list[str] | None = PREDICTOR,
    drop: list[str] | None = DROP,
    keep: list[str] | None = KEEP,
    id: str | None = options.ID,
    dictionary: str | None = DICTIONARY,
    recipe: str | None = options.RECIPE,
    *,
    reading: options.Reading,
) -> None:
    """Say what was decided about a table, and what must be asked. Fits nothing."""
    from graftwise.api.study import Study
    from graftwise.report.intake_summary import check_summary

    study = Study(
        data,
        outcome,
        event=event,
        grades=grades,
        main=main,
        predictors=predictor or (),
        drop=drop or (),
        keep=keep or (),
        id=id,
        recipe=recipe,
        settings={"data": reading | {"dictionary": dictionary}},
    )
    found = study.check()
    output.say(*check_summary(found))
    if found.questions:
        if not study.file and any(worded(own.message).settings for own in found.questions):
            print(f"\n{STUDY_FILE_HINT}")
        raise typer.Exit(2)


@options.reads_a_table
def fit(
    data: Annotated[Path, typer.Argument(help="A table, a study.toml or a cohort.toml.")],
    outcome: str | None = OUTCOME,
    event: str | None = options.EVENT,
    grades: str | None = GRADES,
    main: str | None = MAIN,
    predictor: list[str] | None = PREDICTOR,
    drop: list[str] | None = DROP,
    keep: list[str] | None = KEEP,
    id: str | None = options.ID,
    models: str | None = flag(
        "KEY,...", "The models to compare with the score, such as logistic,forest.", "models.run"
    ),
    deliver: str | None = flag(
        "KEY",
        "The model that goes into model.json and the calculator. By default it is the score.",
        "models.deliver",
    ),
    start_from: str | None = flag(
        "SCORE",
        "An existing score, as a column or a formula, to which the card adds its rules.",
        "models.score.start_from",
    ),
    dictionary: str | None = DICTIONARY,
    recipe: str | None = options.RECIPE,
    seed: int | None = options.SEED,
    jobs: int | None = options.JOBS,
    scheduler: str | None = flag("ADDRESS", "Fit on this Dask cluster."),
    out: Path = options.run_folder("run"),
    *,
    reading: options.Reading,
) -> None:
    """Build and validate a score, with its report and calculator."""
    from graftwise.report import preload
    from graftwise.validation.warm_up import warming

    with warming(jobs, preload):
        from graftwise.api.study import Study
        from graftwise.cli import asking
        from graftwise.cli.cohort import study_of
        from graftwise.cli.running import run_and_save

        study = Study(
            study_of(data),
            outcome,
            event=event,
            grades=grades,
            main=main,
            predictors=predictor or (),
            drop=drop or (),
            keep=keep or (),
            id=id,
            models=models,
            deliver=deliver,
            start_from=start_from,
            recipe=recipe,
            seed=seed,
            settings={"data": reading | {"dictionary": dictionary}},
        )
        try:
            if asking.is_attended():
                asking.settle(study)
            run_and_save(study, out, jobs, scheduler)
        except InputError as error:
            if data.suffix.lower() == ".toml" or not worded(error.mend).settings:
                raise
            hint = " That goes in a study file: graftwise init starts one."
            hint = f"\n\n{STUDY_FILE_HINT}" if error.questions else hint
            raise error.replace(mend=Message(error.mend, hint)) from None


def sample_size(
    parameters: int = flag(
        "N",
        "The number of candidate parameters, whether or not they end up in the model.",
        default=...,
    ),
    prevalence: float = flag(
        "SHARE", "The share of patients with the event, such as 0.2.", default=...
    ),
    auc: float | None = flag("AUC", "The AUC that you expect."),
    r2: float | None = flag("R2", "The Cox-Snell R² that you expect, in place of --auc."),
) -> None:
    """Say how many patients a study needs, by Riley's criteria."""
    from graftwise import stats
    from graftwise.stats.planning import NAGELKERKE

    assumed = NAGELKERKE if auc is None and r2 is None else None
    found = stats.sample_size(parameters, prevalence, auc=auc, r2=r2, nagelkerke=assumed)
    if assumed:
        print(f"Without --auc or --r2, this assumes a Nagelkerke's R² of {assumed}.")
    print(f"{found.n:,} patients, {found.events:,} of them with the event. The criteria ask for:")
    print(f"{found.for_shrinkage:>9,}  for shrinkage of under 10%")
    print(f"{found.for_optimism:>9,}  for optimism of under 0.05 in Nagelkerke's R²")
    print(f"{found.for_overall_risk:>9,}  for the overall risk to within 5 points")

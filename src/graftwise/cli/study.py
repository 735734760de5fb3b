"""The commands that plan, define and run a study."""

from pathlib import Path
from typing import Annotated

import typer

from graftwise.cli import options, output
from graftwise.cli.flags import Sets, worded
from graftwise.errors import InputError, Message


def demo(
    recipe: Annotated[
        str | None,
        typer.Argument(
            help="transplant-infection, massive-bleeding, candidemia or graft-survival."
        ),
    ] = None,
    out: options.RunFolder = Path("demo-run"),
    seed: options.Seed = None,
    jobs: options.Jobs = None,
) -> None:
    """Run a simulated cohort, start to finish."""
    from graftwise.validation.warm_up import warming

    with warming(jobs):
        from graftwise.cli.running import run_demo

        run_demo(recipe, out, seed, jobs)


@options.reads_a_table
def init(
    data: options.Patients,
    outcome: Annotated[
        str, typer.Option(help="The column to predict.", metavar="COL"), Sets("outcome.column")
    ],
    event: options.Event = None,
    recipe: options.Recipe = None,
    out: Annotated[Path, typer.Option(help="The file to write.", metavar="FILE")] = Path(
        "study.toml"
    ),
    *,
    reading: options.Reading,
) -> None:
    """Write a commented study file, to edit and then give to fit."""
    from graftwise.api.study_draft import write_study_draft
    from graftwise.tables.load import unreadable_summary

    table = write_study_draft(
        data, outcome, out, event=event, recipe=recipe, settings={"data": reading}
    )
    output.say(*table.notes, *table.console_notes)
    if any(record.unreadable for record in table.records.values()):
        print(unreadable_summary(table.records))
    print(f"Wrote {out}. Check its guesses, then run: graftwise fit {out}")


@options.reads_a_table
def fit(
    data: Annotated[Path, typer.Argument(help="A table of patients, or a study.toml.")],
    outcome: Annotated[
        str | None,
        typer.Option(help="The column to predict.", metavar="COL"),
        Sets("outcome.column"),
    ] = None,
    event: options.Event = None,
    drop: Annotated[
        list[str] | None,
        typer.Option(help="Leave a column out. Repeat for more.", metavar="COL"),
        Sets("data.drop"),
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(help="Use a column that looks like a leak or an identifier.", metavar="COL"),
        Sets("columns.*.known_at_prediction"),
    ] = None,
    id: options.Id = None,
    models: Annotated[
        str | None,
        typer.Option(help="The models to compare with the score.", metavar="KEY,..."),
        Sets("models.run"),
    ] = None,
    deliver: Annotated[
        str | None,
        typer.Option(help="The model that goes into model.json.", metavar="KEY"),
        Sets("models.deliver"),
    ] = None,
    recipe: options.Recipe = None,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    scheduler: Annotated[
        str | None, typer.Option(help="Fit on this Dask cluster.", metavar="ADDRESS")
    ] = None,
    out: options.RunFolder = Path("run"),
    *,
    reading: options.Reading,
) -> None:
    """Build and validate a score, with its report and calculator."""
    from graftwise.validation.warm_up import warming

    with warming(jobs):
        from graftwise.api import Study
        from graftwise.cli.running import run_and_save

        study = Study(
            data,
            outcome,
            event=event,
            drop=drop or (),
            keep=keep or (),
            id=id,
            models=models,
            deliver=deliver,
            recipe=recipe,
            seed=seed,
            settings={"data": reading},
        )
        try:
            run_and_save(study, out, jobs, scheduler)
        except InputError as error:
            if data.suffix.lower() == ".toml" or not worded(error.mend).settings:
                raise
            hint = " That goes in a study file: graftwise init starts one."
            raise error.replace(mend=Message(error.mend, hint)) from None


def sample_size(
    parameters: Annotated[
        int, typer.Option(help="Candidate parameters, chosen or not.", metavar="N")
    ],
    prevalence: Annotated[float, typer.Option(help="The share with the event, such as 0.2.")],
    auc: Annotated[float | None, typer.Option(help="The AUC that you expect.")] = None,
    r2: Annotated[float | None, typer.Option(help="Or the Cox-Snell R² that you expect.")] = None,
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

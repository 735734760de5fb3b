"""The commands. Each imports the library only when it runs, so that --help is instant."""

from pathlib import Path
from typing import Annotated

import typer

from graftwise._version import __version__
from graftwise.cli import cohort, match, options, output, validate

# Plain help: rich takes as long again to load.
app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 100},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


def _version(asked: bool) -> None:
    if asked:
        print(f"graftwise {__version__}")
        raise typer.Exit


@app.callback()
def graftwise(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """From a patient table to a validated bedside score, report and calculator.

    Research use only. Not a medical device.
    """


@app.command()
def demo(
    recipe: Annotated[
        str | None,
        typer.Argument(
            help="transplant-infection, massive-bleeding, candidemia or graft-survival."
        ),
    ] = None,
    out: Annotated[Path, typer.Option(help="The run folder.", metavar="DIR")] = Path("demo-run"),
    seed: options.Seed = None,
    jobs: options.Jobs = None,
) -> None:
    """Run a simulated cohort, start to finish."""
    from graftwise.validation.workers import default_jobs, warming

    with warming(jobs or default_jobs()):
        from graftwise.cli.running import run_demo

        run_demo(recipe, out, seed, jobs)


@app.command()
def fit(
    data: Annotated[Path, typer.Argument(help="A table of patients, or a study.toml.")],
    outcome: Annotated[
        str | None, typer.Option(help="The column to predict.", metavar="COL")
    ] = None,
    event: options.Event = None,
    drop: Annotated[
        list[str] | None, typer.Option(help="Leave a column out. Repeat for more.", metavar="COL")
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(help="Use a column that looks like a leak or an identifier.", metavar="COL"),
    ] = None,
    id: Annotated[
        str | None, typer.Option(help="The column that names the patient.", metavar="COL")
    ] = None,
    models: Annotated[
        str | None, typer.Option(help="The models to compare with the score.", metavar="KEY,...")
    ] = None,
    deliver: Annotated[
        str | None, typer.Option(help="The model that goes into model.json.", metavar="KEY")
    ] = None,
    recipe: options.Recipe = None,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    scheduler: Annotated[
        str | None, typer.Option(help="Fit on this Dask cluster.", metavar="ADDRESS")
    ] = None,
    out: Annotated[Path, typer.Option(help="The run folder.", metavar="DIR")] = Path("run"),
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    header_row: options.HeaderRow = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    date_order: options.DateOrder = None,
) -> None:
    """Build a points score, validate it, and write its report and calculator."""
    from graftwise.validation.workers import default_jobs, warming

    with warming(jobs or default_jobs()):
        from graftwise.api import Study
        from graftwise.cli.running import run_and_save

        reading = options.reading(encoding, sheet, header_row, separator, decimal, date_order)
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
        run_and_save(study, out, jobs, scheduler)


@app.command()
def init(
    data: Annotated[Path, typer.Argument(help="A table of patients.")],
    outcome: Annotated[str, typer.Option(help="The column to predict.", metavar="COL")],
    event: options.Event = None,
    recipe: options.Recipe = None,
    out: Annotated[Path, typer.Option(help="The file to write.", metavar="FILE")] = Path(
        "study.toml"
    ),
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    header_row: options.HeaderRow = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    date_order: options.DateOrder = None,
) -> None:
    """Write a commented study file, to edit and then give to fit."""
    from graftwise.api.starter import write_starter
    from graftwise.tables.load import unreadable_summary

    reading = options.reading(encoding, sheet, header_row, separator, decimal, date_order)
    table = write_starter(
        data, outcome, out, event=event, recipe=recipe, settings={"data": reading}
    )
    for line in (*table.notes, *table.console_notes):
        print(line)
    if any(record.unreadable for record in table.records.values()):
        print(unreadable_summary(table.records))
    print(f"Wrote {out}. Check its guesses, then run: graftwise fit {out}")


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(help="A model.json, or its run folder.")],
    data: Annotated[Path, typer.Argument(help="A table of new patients.")],
    out: options.OutFile = None,
    unit: options.Units = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    header_row: options.HeaderRow = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    date_order: options.DateOrder = None,
) -> None:
    """Give each row its risk, as CSV, in the same order."""
    from graftwise.api.predict import predict_file
    from graftwise.study.portable.model_file import load_model
    from graftwise.tables import ReadOptions

    loaded = load_model(model)
    output.protect(out, data, model / "model.json" if model.is_dir() else model)
    reading = options.reading(encoding, sheet, header_row, separator, decimal, date_order)
    units = options.pairs(unit, "--unit")
    output.tell(*loaded.cautions())
    output.tell(*predict_file(loaded, data, output.place(out), ReadOptions(**reading), units))


@app.command()
def sample_size(
    parameters: Annotated[
        int, typer.Option(help="Candidate parameters, chosen or not.", metavar="N")
    ],
    prevalence: Annotated[float, typer.Option(help="The share with the event, such as 0.2.")],
    auc: Annotated[float | None, typer.Option(help="The AUC that you expect.")] = None,
    r2: Annotated[float | None, typer.Option(help="Or the Cox-Snell R² that you expect.")] = None,
) -> None:
    """How many patients a study needs, by Riley's criteria, before any data is collected."""
    from graftwise import stats

    assumed = 0.15 if auc is None and r2 is None else None
    found = stats.sample_size(parameters, prevalence, auc=auc, r2=r2, nagelkerke=assumed)
    if assumed:
        print(f"Without --auc or --r2, this assumes a Nagelkerke's R² of {assumed}.")
    print(f"{found.n:,} patients, {found.events:,} of them with the event. The criteria ask for:")
    print(f"{found.for_shrinkage:>9,}  for shrinkage of under 10%")
    print(f"{found.for_optimism:>9,}  for optimism of under 0.05 in Nagelkerke's R²")
    print(f"{found.for_overall_risk:>9,}  for the overall risk to within 5 points")


@app.command()
def scores(
    data: Annotated[Path, typer.Argument(help="A table of patients.")],
    score: Annotated[
        list[str] | None, typer.Option(help="Only this score. Repeat for more.", metavar="KEY")
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(help="The column that holds an input.", metavar="INPUT=COL")
    ] = None,
    value: Annotated[
        list[str] | None, typer.Option(help="An input's value for everyone.", metavar="INPUT=VALUE")
    ] = None,
    out: options.OutFile = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    header_row: options.HeaderRow = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    date_order: options.DateOrder = None,
) -> None:
    """Add MELD, BAR, SOFT and every other published score that the columns allow, as CSV."""
    from graftwise.api.scores import score_file

    output.protect(out, data)
    reading = options.reading(encoding, sheet, header_row, separator, decimal, date_order)
    columns, values = options.pairs(column, "--column"), options.pairs(value, "--value")
    table, messages = score_file(data, reading, score, columns, values)
    output.tell(*messages)
    output.write(table, out)


app.command()(cohort.cohort)
app.command()(match.match)
app.add_typer(validate.commands)

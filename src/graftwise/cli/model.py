"""The commands that apply a model or a published score."""

from pathlib import Path
from typing import Annotated, Any

import typer

from graftwise.cli import options, output
from graftwise.cli.flags import flag
from graftwise.errors import InputError

NewPatients = Annotated[
    Path, typer.Argument(help="A table of new patients, or a folder of exports.")
]


@options.reads_a_table
def predict(
    model: options.ModelFile,
    data: NewPatients,
    out: Path | None = options.OUT_FILE,
    map: Path | None = options.MAP,
    unit: list[str] | None = options.UNIT,
    now: str | None = flag(
        "TIME", "When the exports were taken, if that was after their last entry."
    ),
    *,
    reading: options.Reading,
) -> None:
    """Give each row its risk, as CSV, in the same order."""
    from graftwise.api.predict import predict_file
    from graftwise.modelfile.loading import load_model, model_path
    from graftwise.tables import ReadOptions

    loaded = load_model(model)
    output.protect(out, data, model_path(model), *filter(None, [map]))
    if out and out.is_file() and data.is_dir() and out.resolve().is_relative_to(data.resolve()):
        cause = f"--out would overwrite {out}, which is among the exports."
        raise InputError(cause, "Give a name outside that folder.")
    units = options.pairs(unit, "--unit")
    output.tell(*loaded.cautions())
    how = ReadOptions.given(**reading)
    output.tell(*predict_file(loaded, data, output.place(out), how, units, map, now))


@options.reads_a_table
def validate(
    model: options.ModelFile,
    data: NewPatients,
    outcome: str | None = flag(
        "COL",
        "The outcome's column, if it has another name than in the model's study.",
        "outcome.column",
    ),
    event: str | None = options.EVENT,
    id: str | None = options.ID,
    map: Path | None = options.MAP,
    beat: list[str] | None = flag(
        "LABEL=FORMULA", "An existing score to compare it with. Repeat for more.", "beat.*"
    ),
    new_patients: bool = flag(
        None,
        "State that the model learned from none of these patients, where that cannot be checked.",
        default=False,
    ),
    update: str | None = flag(
        "HOW", "Also update the model for these patients: intercept, slope or refit."
    ),
    unit: list[str] | None = options.UNIT,
    seed: int | None = options.SEED,
    out: Path = options.run_folder("validation"),
    *,
    reading: options.Reading,
) -> None:
    """Judge a model on another hospital's patients."""
    from graftwise.api.validate import Validation

    how: Any = update
    validation = Validation(
        model,
        data,
        outcome,
        event=event,
        id=id,
        mapping=map,
        beat=options.pairs(beat, "--beat", formulas=True),
        new_patients=new_patients or None,
        update=how,
        units=options.pairs(unit, "--unit"),
        seed=seed,
        reading=reading,
    )
    validation.check_destination(out)
    results = validation.run(say=output.say)
    results.save(out)
    output.announce(results.summary(), out)


def calculator(
    model: options.ModelFile,
    out: Path = flag("FILE", "The page to write.", default=Path("calculator.html")),
) -> None:
    """Write the calculator of a saved or a published model."""
    from graftwise.api.destinations import write_new
    from graftwise.modelfile.loading import load_model
    from graftwise.report.pages import calculator_page

    loaded = load_model(model)
    write_new(out, calculator_page(loaded))
    output.tell(*loaded.cautions())
    print(f"Wrote {out}.")


@options.reads_a_table
def scores(
    data: options.Patients,
    score: list[str] | None = flag(
        "KEY", "Add only this score, such as meld. Repeat for more.", "keys"
    ),
    column: list[str] | None = flag(
        "INPUT=COL", "The column that holds an input, as in bilirubin_umol_l=bili.", "columns.*"
    ),
    value: list[str] | None = flag(
        "INPUT=VALUE", "An input's value for every patient, as in dialysis=no.", "constants.*"
    ),
    out: Path | None = options.OUT_FILE,
    *,
    reading: options.Reading,
) -> None:
    """Add MELD, BAR, SOFT and other published scores, as CSV."""
    from graftwise.api.scores import score_file
    from graftwise.tables import write_csv

    output.protect(out, data)
    columns, values = options.pairs(column, "--column"), options.pairs(value, "--value")
    table, messages = score_file(data, reading, score, columns, values)
    output.tell(*messages)
    write_csv(table, output.place(out))

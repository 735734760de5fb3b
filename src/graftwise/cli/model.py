"""The commands that take a model."""

from pathlib import Path
from typing import Annotated, Any

import typer

from graftwise.cli import options, output
from graftwise.cli.flags import Sets


@options.reads_a_table
def predict(
    model: options.ModelFile,
    data: Annotated[Path, typer.Argument(help="A table of new patients.")],
    out: options.OutFile = None,
    unit: options.Units = None,
    *,
    reading: options.Reading,
) -> None:
    """Give each row its risk, as CSV, in the same order."""
    from graftwise.api.predict import predict_file
    from graftwise.modelfile.model import load_model, model_path
    from graftwise.tables import ReadOptions

    loaded = load_model(model)
    output.protect(out, data, model_path(model))
    units = options.pairs(unit, "--unit")
    output.tell(*loaded.cautions())
    output.tell(*predict_file(loaded, data, output.place(out), ReadOptions.given(**reading), units))


@options.reads_a_table
def validate(
    model: options.ModelFile,
    data: Annotated[Path, typer.Argument(help="A table of patients that it has not seen.")],
    outcome: Annotated[
        str | None,
        typer.Option(help="The outcome's column, if not the model's.", metavar="COL"),
        Sets("outcome.column"),
    ] = None,
    event: options.Event = None,
    id: options.Id = None,
    map: Annotated[
        Path | None, typer.Option(help="Other names, levels, units and outcome.", metavar="FILE")
    ] = None,
    update: Annotated[
        str | None, typer.Option(help="Also update it: intercept, slope or refit.", metavar="HOW")
    ] = None,
    unit: options.Units = None,
    seed: options.Seed = None,
    out: options.RunFolder = Path("validation"),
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
        update=how,
        units=options.pairs(unit, "--unit"),
        seed=seed,
        reading=reading,
    )
    validation.check_destination(out)
    results = validation.run(say=output.say)
    results.save(out)
    output.announce(results, out)


def calculator(
    model: options.ModelFile,
    out: Annotated[Path, typer.Option(help="The page to write.", metavar="FILE")] = Path(
        "calculator.html"
    ),
) -> None:
    """Write the calculator of a saved or a published model."""
    from graftwise.api.new_file import write_new
    from graftwise.modelfile.model import load_model
    from graftwise.report.pages import calculator_page

    loaded = load_model(model)
    write_new(out, calculator_page(loaded))
    output.tell(*loaded.cautions())
    print(f"Wrote {out}.")

"""The commands that take a model from elsewhere. Each imports the library only when it runs."""

from pathlib import Path
from typing import Annotated, Any

import typer

from graftwise.cli import options, output
from graftwise.errors import InputError

commands = typer.Typer()
ModelFile = Annotated[
    Path, typer.Argument(help="A model.json, its run folder, or a published model's .toml.")
]


@commands.command()
def validate(
    model: ModelFile,
    data: Annotated[Path, typer.Argument(help="A table of patients that it has not seen.")],
    outcome: Annotated[
        str | None, typer.Option(help="The outcome's column, if not the model's.", metavar="COL")
    ] = None,
    event: options.Event = None,
    id: Annotated[
        str | None, typer.Option(help="The column that names the patient.", metavar="COL")
    ] = None,
    map: Annotated[
        Path | None, typer.Option(help="Other names, levels, units and outcome.", metavar="FILE")
    ] = None,
    update: Annotated[
        str | None, typer.Option(help="Also update it: intercept, slope or refit.", metavar="HOW")
    ] = None,
    unit: options.Units = None,
    seed: options.Seed = None,
    out: Annotated[Path, typer.Option(help="The run folder.", metavar="DIR")] = Path("validation"),
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    header_row: options.HeaderRow = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    date_order: options.DateOrder = None,
) -> None:
    """Judge a model on another hospital's patients, and write a report."""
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
        reading=options.reading(encoding, sheet, header_row, separator, decimal, date_order),
    )
    validation.check_destination(out)
    results = validation.run(say=print)
    results.save(out)
    print(f"\n{results}\n")
    print(f"Report:     {out / 'report.html'}\nCalculator: {out / 'calculator.html'}")
    print(f"The folder can be sent on once you remove {out / 'private'}.")


@commands.command()
def calculator(
    model: ModelFile,
    out: Annotated[Path, typer.Option(help="The page to write.", metavar="FILE")] = Path(
        "calculator.html"
    ),
) -> None:
    """Write a model's calculator, such as that of a published score."""
    from graftwise.api.validate import calculator as page
    from graftwise.study.portable.model_file import load_model

    loaded = load_model(model)
    if out.exists():
        raise InputError(f"{out} exists already. Remove it, or give --out another name.")
    try:
        out.write_text(page(loaded), encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Give --out another.") from None
    output.tell(*loaded.cautions())
    print(f"Wrote {out}.")

"""The `scores` command."""

from typing import Annotated

import typer

from graftwise.cli import options, output
from graftwise.cli.flags import Sets


@options.reads_a_table
def scores(
    data: options.Patients,
    score: Annotated[
        list[str] | None,
        typer.Option(help="Only this score. Repeat for more.", metavar="KEY"),
        Sets("keys"),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(help="The column that holds an input.", metavar="INPUT=COL"),
        Sets("columns.*"),
    ] = None,
    value: Annotated[
        list[str] | None,
        typer.Option(help="An input's value for everyone.", metavar="INPUT=VALUE"),
        Sets("constants.*"),
    ] = None,
    out: options.OutFile = None,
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

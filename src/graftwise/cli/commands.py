"""The list of commands. Each imports the library only when it runs, so --help is instant."""

from typing import Annotated, Any, cast

import typer

from graftwise._version import __version__
from graftwise.cli import cohort, match, model, scores, study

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


for command in (
    *(study.demo, study.fit, study.init, study.sample_size),
    *(model.predict, model.validate, model.calculator),
    *(cohort.cohort, scores.scores, match.match),
):
    app.command()(cast(Any, command))

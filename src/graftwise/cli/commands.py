"""The list of commands. Each imports the library only when it runs, so --help is instant."""

from collections.abc import Callable
from typing import Annotated

import typer

from graftwise._version import __version__
from graftwise.cli import cohort, edit, flags, match, model, simulate, study
from graftwise.cli.app import start_app

COMMANDS: dict[str, Callable[..., None]] = {
    "app": start_app,
    "demo": study.demo,
    "fit": study.fit,
    "edit": edit.edit,
    "check": study.check,
    "init": study.init,
    "sample-size": study.sample_size,
    "predict": model.predict,
    "validate": model.validate,
    "calculator": model.calculator,
    "cohort": cohort.cohort,
    "scores": model.scores,
    "match": match.match,
    "simulate": simulate.simulate,
}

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
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """From a patient table to a validated bedside score, report and calculator.

    Research use only. Not a medical device.
    """
    flags.running.set(COMMANDS[context.invoked_subcommand or ""])


for name, command in COMMANDS.items():
    app.command(name)(command)

"""The `match` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graftwise.cli import options, output
from graftwise.cli.flags import Sets

if TYPE_CHECKING:
    from graftwise.api.match import Match


@options.reads_a_table
def match(
    run: Annotated[Path, typer.Argument(help="A run folder.")],
    donor: Annotated[Path, typer.Option(help="One or more donors, a row each.", metavar="FILE")],
    waitlist: Annotated[Path, typer.Option(help="The candidates, a row each.", metavar="FILE")],
    out: Annotated[Path, typer.Option(help="The offer's folder.", metavar="DIR")] = Path("offer"),
    settings: Annotated[
        Path | None, typer.Option(help="A TOML file of settings.", metavar="FILE")
    ] = None,
    abo: Annotated[
        str | None, typer.Option(help="compatible (the default) or identical.", metavar="RULE")
    ] = None,
    shortlist: Annotated[
        int | None, typer.Option(help="How many to rank; by default, 5.", metavar="N")
    ] = None,
    survival_margin: Annotated[
        float | None, typer.Option(help="The least gap that counts: 3.", metavar="POINTS")
    ] = None,
    loss_margin: Annotated[
        float | None, typer.Option(help="The same for the loss index: 5.", metavar="POINTS")
    ] = None,
    interaction_margin: Annotated[
        float | None,
        typer.Option(help="How much better an organ must suit someone: 1.5.", metavar="ODDS_RATIO"),
    ] = None,
    role: Annotated[
        list[str] | None,
        typer.Option(
            help="The column for a role, such as id, blood_group, urgent, status, dead or score.",
            metavar="ROLE=COL",
        ),
        Sets("roles.*"),
    ] = None,
    unit: options.Units = None,
    *,
    reading: options.Reading,
) -> None:
    """Rank a waiting list for each donor, with reasons."""
    from graftwise.api.match import match as rank

    found = rank(
        run,
        donor,
        waitlist,
        settings,
        abo=abo,
        shortlist=shortlist,
        survival_margin=survival_margin,
        loss_margin=loss_margin,
        interaction_margin=interaction_margin,
        roles=options.pairs(role, "--role"),
        units=options.pairs(unit, "--unit"),
        data=reading,
    )
    output.tell(*found.notes)
    save_and_show(found, out)


def demo_offer(run: Path) -> None:
    """Rank simulated candidates, and leave their files for the user to change and rank again."""
    from graftwise.api.match import match as rank
    from graftwise.study.simulated.pairs import simulated_donors, simulated_waiting_list
    from graftwise.tables import write_csv

    donors, waiting = (run / "private" / f"simulated-{n}.csv" for n in ("donors", "waiting-list"))
    write_csv(simulated_donors(), donors)
    write_csv(simulated_waiting_list(), waiting)
    print(f"\nA simulated offer: graftwise match {run} --donor {donors} --waitlist {waiting}")
    save_and_show(rank(run, donors, waiting), run / "private" / "offer")


def save_and_show(found: "Match", out: Path) -> None:
    found.save(out)
    output.say(*found.summary())
    print(f"\nOffer: {out / 'offer.html'}\nTable: {out / 'offer.csv'}")
    print("Both hold patient data.")

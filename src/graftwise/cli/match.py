"""The `match` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graftwise.cli import options, output
from graftwise.cli.flags import flag

if TYPE_CHECKING:
    from graftwise.api.match import Match


@options.reads_a_table
def match(
    run: Annotated[Path, typer.Argument(help="A study's run folder, or a simulation's.")],
    donor: Path = flag("FILE", "A table with a row for each donor.", default=...),
    waitlist: Path = flag("FILE", "A table with a row for each candidate.", default=...),
    out: Path = flag("DIR", "The folder to write the offer in.", default=Path("offer")),
    settings: Path | None = flag("FILE", "A TOML file with the offer's settings."),
    policy: str | None = flag(
        "NAME",
        "The allocation policy: guarded (the default), unguarded, benefit, meld, meld-na, "
        "meld-3 or waiting-time.",
    ),
    abo: str | None = flag(
        "RULE", "Whether blood groups must be compatible (the default) or identical."
    ),
    shortlist: int | None = flag(
        "N", "How many candidates to rank. By default it is 5, or 50 when ranking by benefit."
    ),
    survival_margin: float | None = flag(
        "POINTS",
        "The least difference in predicted survival that counts, in percentage points. By "
        "default it is 3.",
    ),
    loss_margin: float | None = flag(
        "POINTS",
        "The least difference in the loss index that counts, in percentage points. By "
        "default it is 5.",
    ),
    interaction_margin: float | None = flag(
        "ODDS_RATIO",
        "How much better the organ must suit a candidate who goes ahead of a sicker one. By "
        "default it is 1.5.",
    ),
    role: list[str] | None = flag(
        "ROLE=COL",
        "The column for a role, such as id, blood_group, urgent, status, dead or score.",
        "roles.*",
    ),
    map: Path | None = options.MAP,
    unit: list[str] | None = options.UNIT,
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
        mapping=map,
        policy=policy,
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

"""Whether the replay reproduces history, and how much of it no real record bears out."""

from graftwise.report.document import Blocks, Text, TextTable, titled
from graftwise.report.phrases import or_dash, percent, series
from graftwise.report.simulation.words import whole
from graftwise.study.simulation.results import GroupCheck, HistoryCheck, SimulationFindings

INDENT = "\N{EM SPACE}"


@titled("history", "Does the replay reproduce history?")
def check(found: SimulationFindings) -> Blocks:
    own = found.check
    yield Text(
        f"The first policy, {found.baseline}, is taken to be the one that was in force, so its "
        f"replays should end as the list did. A count may miss by {percent(own.tolerance)} of "
        "the recorded one, plus its sampling error. If total deaths or transplants miss by more, "
        "no verdict is given. A subgroup that misses is flagged, and its results deserve less "
        "trust."
    )
    rows, by = [["Everyone", f"{found.candidates:,}", *_cells(own)]], ""
    for group in own.groups:
        if group.by != by:
            rows.append([by := group.by, *[""] * 6])
        rows.append([INDENT + group.group, f"{group.candidates:,}", *_cells(group)])
    header = ["Group", "Candidates", "Recorded deaths", "Replayed deaths"]
    header += ["Recorded transplants", "Replayed transplants", "Misses"]
    note = (
        "Deaths are those while waiting, with removal as too sick, and transplants include second "
        "grafts. Replayed counts are means, and ± is the miss that is allowed. For subgroups it "
        "allows for their number, so that chance alone seldom flags one. A group with fewer than "
        f"{found.suppress_below} patients of any outcome is joined to another, throughout this "
        "report."
    )
    if own.undivided:
        columns = series(by if by.startswith("MELD") else by.lower() for by in own.undivided)
        note += f" That leaves no groups by {columns}."
    yield TextTable("history", "The history and its replays", header, rows, note)


def _cells(own: HistoryCheck | GroupCheck) -> list[str]:
    counts = {"deaths": own.deaths_waiting, "transplants": own.transplants}
    cells = []
    for count in counts.values():
        cells += [f"{count.real:,}", f"{whole(count.replayed)} (±{whole(count.allowed)})"]
    missed = [name for name, count in counts.items() if count.missed]
    return [*cells, f"⚠ {'both' if missed[1:] else missed[0]}" if missed else "no"]


@titled("support", "How much rests on what was never seen")
def support(found: SimulationFindings) -> Blocks:
    yield Text(
        "A new policy makes pairs that surgeons never made, and leaves waiting some who were "
        "really transplanted. Nobody knows how those would have fared. The first are left to a "
        "model, and the second borrow the course of a similar candidate. The greater these shares, "
        "the more a result rests on assumptions, whose error the intervals do not hold."
    )
    shares = [own.support for own in found.policies.values()]
    columns = {
        "Transplants of pairs never seen": [own.unseen_pairs for own in shares],
        "Left waiting as few ever were": [own.unseen_waits for own in shares],
        "Candidates on a borrowed course": [own.borrowed for own in shares],
        "Deaths on a borrowed course": [own.borrowed_deaths for own in shares],
    }
    cells = {name: [or_dash(share, percent) for share in own] for name, own in columns.items()}
    yield TextTable.of(
        "support",
        "Shares that no real record bears out",
        {"Policy": list(found.policies)} | cells,
        "They are shares of the recipients, of those not transplanted, of all the candidates, and "
        "of the deaths while waiting. A dash is a share of too few.",
    )

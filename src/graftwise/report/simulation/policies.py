"""The policies against the baseline, and who gains and loses."""

from collections.abc import Callable, Mapping
from functools import partial

from graftwise.report import plotting
from graftwise.report.document import Blocks, Figure, Text, TextTable, titled
from graftwise.report.simulation import words
from graftwise.report.simulation.history import INDENT
from graftwise.stats.performance import StoredEstimate
from graftwise.study.simulation.results import GroupChange, SimulationFindings, Totals

_MARKS = {"gain": "▲\N{NO-BREAK SPACE}", "loss": "▼\N{NO-BREAK SPACE}"}
_OUTCOMES = (
    "Deaths include removal as too sick, and transplants include second grafts. A graft is lost if "
    "it fails or its bearer dies. The wait is the mean of those who were transplanted, so a policy "
    "can shorten it by passing over those who have waited longest."
)


@titled("policies", "The policies against the baseline")
def against_baseline(found: SimulationFindings) -> Blocks:
    contrasts, horizon = found.contrasts, words.years(found.horizons[0])
    yield Text(
        "Life-years count everyone listed, whether they were transplanted, died, were removed or "
        "are still waiting. They are the measure to decide by: with the same livers, a policy can "
        "postpone deaths beyond the replay, or improve graft survival by letting the sickest die. "
        f"Every difference is from {found.baseline}, for the whole of this history."
    )
    size = (4.6, plotting.rows_height(len(contrasts)))
    for name, title, measure in (
        ("life_years", f"Life-years within {horizon}", "Life-years gained"),
        ("deaths_waiting", "Deaths while waiting", "Further deaths"),
    ):
        rows = [(policy, getattr(own, name)) for policy, own in contrasts.items()]
        draw = partial(plotting.forest, rows=rows, reference=0.0, measure=measure)
        side = "Right" if name == "life_years" else "Left"
        caption = f"With 95% intervals. {side} of the dotted line is better than {found.baseline}."
        yield Figure(name.replace("_", "-"), title, caption, draw, size)

    first = {f"{found.baseline} (baseline)": found.policies[found.baseline]}
    columns = _by_horizon(found, first, words.total)
    more = _by_horizon(found, contrasts, words.change)
    note = "Each person's years are counted from listing, or from the start if already waiting."
    if len(contrasts) > 1:
        allowing = [words.change(own.allowing) for own in contrasts.values()]
        name = f"{horizon}, allowing for {len(contrasts)} policies"
        columns[name], more[name] = [""], allowing
        note += " The last column has the wider intervals that the verdict follows."
    yield TextTable.of("life-years", "Life-years at each horizon", _joined(columns, more), note)
    outcomes = _joined(_outcomes(first, words.total), _outcomes(contrasts, words.change))
    yield TextTable.of("outcomes", "Other outcomes", outcomes, _OUTCOMES)


@titled("totals", "Each policy's totals", folded=True)
def totals(found: SimulationFindings) -> Blocks:
    if found.verdict.given:
        yield Text(
            "These intervals overlap more than those of the differences would suggest, since the "
            "policies share most of their uncertainty. Compare policies by the differences."
        )
    elif len(found.policies) > 1:
        text = (
            "With no verdict, these figures cannot rank the policies. They are for finding faults."
        )
        yield Text(text, "warning")
    years = _by_horizon(found, found.policies, words.total)
    yield TextTable.of("total-life-years", "Life-years of everyone listed", years)
    outcomes = _outcomes(found.policies, words.total)
    yield TextTable.of("total-outcomes", "Other outcomes", outcomes, _OUTCOMES)


Show = Callable[[StoredEstimate | None], str]


def _by_horizon(
    found: SimulationFindings, policies: Mapping[str, Totals], show: Show
) -> dict[str, list[str]]:
    return {"Policy": list(policies)} | {
        words.years(horizon): [show(own.by_horizon[at]) for own in policies.values()]
        for at, horizon in words.rising(found.horizons)
    }


def _outcomes(policies: Mapping[str, Totals], show: Show) -> dict[str, list[str]]:
    names = {
        "deaths_waiting": "Deaths while waiting",
        "transplants": "Transplants",
        "graft_losses": "Grafts lost in a year",
        "discards": "Livers discarded",
        "wait_days": "Wait in days",
    }
    return {"Policy": list(policies)} | {
        label: [show(getattr(own, name)) for own in policies.values()]
        for name, label in names.items()
    }


def _joined(above: dict[str, list[str]], below: dict[str, list[str]]) -> dict[str, list[str]]:
    return {name: cells + below[name] for name, cells in above.items()}


@titled("groups", "Who gains and who loses")
def groups(found: SimulationFindings) -> Blocks:
    contrasts = found.contrasts
    lines = list(zip(*(own.groups for own in contrasts.values()), strict=True))
    if not lines:
        yield Text("The candidates cannot be divided into groups that are large enough to show.")
        return
    yield Text(
        "A liver that goes to one candidate is taken from another, so a policy that gains overall "
        "may still cost some groups. Whether that is fair is for the committee to judge."
    )
    missed = {(own.by, own.group) for own in found.check.groups if own.missed}
    rows, by = [], ""
    for line in lines:
        if (group := line[0]).by != by:
            rows.append([by := group.by, *[""] * len(line)])
        flag = " ⚠" if (by, group.group) in missed else ""
        rows.append([INDENT + group.group + flag, *map(_marked, line)])
    note = (
        f"▲ is a clear gain against {found.baseline} and ▼ a clear loss, allowing for the number "
        "of groups. An unmarked figure may be chance."
    )
    if any(row[0].endswith("⚠") for row in rows):
        note += " ⚠ marks a group whose history the replay misses."
    title = f"Life-years gained within {words.years(found.horizons[0])}, for each 100 candidates"
    yield TextTable("who-gains", title, ["Group", *contrasts], rows, note)


def _marked(own: GroupChange) -> str:
    return _MARKS.get(own.finding, "") + words.signed(own.life_years.estimate or 0.0, 1)


@titled("each-group", "Each group in full", folded=True)
def each_group(found: SimulationFindings) -> Blocks:
    for number, (name, own) in enumerate(found.contrasts.items(), 1):
        columns = {
            "Group": [f"{group.by}: {group.group}" for group in own.groups],
            "Candidates": [f"{group.candidates:,}" for group in own.groups],
            "Life-years": [words.change(group.life_years) for group in own.groups],
            "Deaths while waiting": [words.change(group.deaths_waiting) for group in own.groups],
            "Transplants": [words.change(group.transplants) for group in own.groups],
        }
        title = f"{name} against {found.baseline}, for each 100 candidates"
        if own.groups:
            yield TextTable.of(f"groups-{number}", title, columns, "With 95% intervals.")

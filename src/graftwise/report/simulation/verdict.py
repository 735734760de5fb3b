"""What the first screen and the terminal say. Without a verdict, no policy is compared."""

from dataclasses import dataclass

from graftwise.report.document import TextTable
from graftwise.report.phrases import capitalised, count, percent, series, some
from graftwise.report.simulation import words
from graftwise.study.simulation.results import (
    FEWEST_EVENTS,
    FEWEST_FAILURES,
    Reproduced,
    SimulationFindings,
)

SIMULATED = "None of these patients is real, and nothing here says anything about a real list."
MUCH_UNSEEN = 0.10  # of a policy's transplants
_WITHHELD = {
    "few_events": "No verdict: this history has too few events to compare policies.",
    "missed_history": "No verdict: the replay does not reproduce history.",
    "one_policy": "No verdict: only one policy was replayed.",
}


@dataclass(frozen=True)
class Said:
    history: str
    headline: str
    facts: list[tuple[str, str]]  # each a topic and its sentences
    warnings: list[str]
    table: TextTable | None


def judge(found: SimulationFindings) -> Said:
    if found.verdict.given:
        table = _table(found)
        return Said(_history(found), _headline(found), _facts(found), _warnings(found), table)
    headline = _WITHHELD[found.verdict.withheld[0]]
    return Said(_history(found), headline, _why_not(found), [], None)


def summary_lines(found: SimulationFindings) -> list[str]:
    said = judge(found)
    lines = [f"Simulated data. {SIMULATED}"] if found.simulated else []
    lines += [f"{words.size(found)}.", said.history, "", said.headline]
    if said.table:
        lines += ["", *said.table.as_text(), said.table.note, ""]
    lines += [f"{topic}: {text}" for topic, text in said.facts]
    return lines + [f"Caution: {text}" for text in said.warnings]


def _history(found: SimulationFindings) -> str:
    check = found.check
    if not check.passed:
        outcome = "does not reproduce history"
    elif "few_events" in found.verdict.withheld:
        outcome = "does not miss history, but so few events could hardly show it"
    else:
        outcome = "reproduces history within the tolerance"
    deaths, transplants = check.deaths_waiting, check.transplants
    text = (
        f"Replayed under {found.baseline}, the list {outcome}: "
        f"{count(round(deaths.replayed), 'death')} while waiting against {deaths.real:,} "
        f"recorded, and {count(round(transplants.replayed), 'transplant')} "
        f"against {transplants.real:,}."
    )
    if not (check.passed and check.groups):
        return text
    missed = [words.group_name(group) for group in check.groups if group.missed]
    return f"{text} It misses for {some(missed, 5)}." if missed else f"{text} No subgroup misses."


def _headline(found: SimulationFindings) -> str:
    verdict, baseline = found.verdict, found.baseline
    if not verdict.gains:
        return f"No policy was shown to give more life-years than {baseline}."
    if len(verdict.gains) > 1 and verdict.best:
        others = f"{series(verdict.gains)} give more life-years than {baseline}"
        return f"{others}, and {verdict.best} gives the most."
    verb = "give" if len(verdict.gains) > 1 else "gives"
    return f"{series(verdict.gains)} {verb} more life-years than {baseline}."


def _facts(found: SimulationFindings) -> list[tuple[str, str]]:
    verdict, contrasts, facts = found.verdict, found.contrasts, []
    if verdict.gains:
        top = contrasts[name := verdict.gains[0]]
        days = 365.25 * (top.life_years.estimate or 0) / found.candidates
        text = (
            f"{name} adds about {count(round(days), 'day')} of life for each person listed, in "
            f"their first {words.years(found.horizons[0])}."
        )
        if not verdict.best:
            text += " It was not shown to beat every other policy."
        facts.append(("How much", text))
    if verdict.losses:
        verb = "give" if len(verdict.losses) > 1 else "gives"
        facts.append(("Harm", f"{series(verdict.losses)} {verb} fewer life-years."))
    if verdict.gains:
        facts.append(("Who loses", _losers(found)))
    if any(own.finding == "unclear" for own in contrasts.values()):
        text = "Where the finding is unclear, this history cannot tell a gain from a loss."
        facts.append(("Unclear", text))
    if same := [name for name, own in contrasts.items() if own.finding == "same"]:
        text = f"{series(same)} gave exactly the life-years of {found.baseline}, in every replay."
        if any(found.policies[name].rule == "guarded" for name in same):
            text += " The guard found no cause to change the order."
        facts.append(("The same", text))
    return facts


def _losers(found: SimulationFindings) -> str:
    """Under the policies that gain."""
    gains, lines = found.verdict.gains, []
    if not found.contrasts[gains[0]].groups:
        return "The candidates are too few to be divided into groups."
    for name in gains:
        groups = found.contrasts[name].groups
        if losing := [words.group_name(own) for own in groups if own.finding == "loss"]:
            lines.append(f"Under {name}: {series(losing)}.")
        if dying := [
            words.group_name(own) for own in groups if own.more_deaths and own.finding != "loss"
        ]:
            lines.append(f"Under {name}, deaths while waiting rise for {series(dying)}.")
    return " ".join(lines) or f"No group was shown to lose under {' or '.join(gains)}."


def _warnings(found: SimulationFindings) -> list[str]:
    contrasts, lines = found.contrasts, []
    usual = found.policies[found.baseline].deaths_waiting.estimate or 1.0
    if large := [
        f"{name} averts {percent(-(own.deaths_waiting.estimate or 0) / usual)}"
        for name, own in contrasts.items()
        if own.implausible
    ]:
        lines.append(
            f"{series(large)} of deaths while waiting. Published simulations of revisions of MELD "
            f"found at most about 4%, so check the data, and that {found.baseline} is the policy "
            "that was in force, before relying on this."
        )
    for name, own in contrasts.items():
        if own.reversed_at:
            at = series(map(words.years, sorted(own.reversed_at)))
            opposite = "loses" if own.finding == "gain" else "gains"
            lines.append(f"The horizon matters: at {at}, {name} {opposite} life-years instead.")
    for name in found.verdict.gains:
        if ((deaths := contrasts[name].deaths_waiting).low or 0) > 0:
            more = words.whole(deaths.estimate or 0)
            lines.append(f"{name} gains life-years, but about {more} more people die waiting.")
        if (unseen := found.policies[name].support.unseen_pairs or 0) > MUCH_UNSEEN:
            lines.append(
                f"{percent(unseen)} of the transplants under {name} are of pairs unlike any real "
                "ones, so their outcomes are the model's guess."
            )
    return lines


def _table(found: SimulationFindings) -> TextTable:
    baseline = found.policies[found.baseline]
    first = [words.total(baseline.life_years), words.total(baseline.deaths_waiting)]
    rows = [[found.baseline, "Baseline", *first]]
    rows += [
        [
            name,
            words.FINDINGS[own.finding],
            *map(words.change, (own.life_years, own.deaths_waiting)),
        ]
        for name, own in found.contrasts.items()
    ]
    note = (
        "Life-years are those of everyone listed, in their first "
        f"{words.years(found.horizons[0])}. Deaths include removal as too sick. Below the baseline "
        "are differences from it, with 95% intervals."
    )
    if len(found.contrasts) > 1:
        note += f" The findings use wider ones, since {len(found.contrasts)} policies were tried."
    header = ["Policy", "Finding", "Life-years", "Deaths while waiting"]
    return TextTable("verdict", "The policies against the baseline", header, rows, note, words=2)


def _why_not(found: SimulationFindings) -> list[tuple[str, str]]:
    withheld, check = found.verdict.withheld, found.check
    if "few_events" in withheld:
        why = (
            f"A verdict needs {FEWEST_EVENTS} recorded deaths while waiting, {FEWEST_EVENTS} "
            f"transplants, and {FEWEST_FAILURES} deaths or graft losses after transplant."
        )
        return [("Why", why), ("What to do", "Add more years of the list, or more centres.")]
    if "missed_history" in withheld:
        counts = {"deaths while waiting": check.deaths_waiting, "transplants": check.transplants}
        why = " ".join(_miss(name, own) for name, own in counts.items() if own.missed)
        mend = (
            "Put first the policy that was really in force. Check that the files hold everyone who "
            "waited and every donor, with urgency, exceptions and inactive spells."
        )
        if not found.acceptance_learned:
            mend += " The chance of accepting an offer was fixed: let it be learned instead."
        return [("Why", why), ("What to do", mend)]
    return [("What to do", "Add the policies to compare with this one.")]


def _miss(name: str, own: Reproduced) -> str:
    gap = own.replayed - own.real
    return (
        f"{capitalised(name)} are {words.whole(abs(gap))} too {'many' if gap > 0 else 'few'}, "
        f"where the tolerance and sampling error together allow {words.whole(own.allowed)}."
    )

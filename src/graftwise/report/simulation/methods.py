"""How the simulation was done, and what it cannot tell."""

from graftwise.matching.policies.names import built_ins
from graftwise.matching.preparation.definitions import FITTED_MODEL
from graftwise.report.document import Blocks, Bullets, Text, TextTable, titled
from graftwise.report.phrases import percent, series
from graftwise.report.simulation import words
from graftwise.study.simulation.results import PolicyResult, SimulationFindings

_GROUPS = {
    "compatible": " and gives a liver only to a compatible blood group",
    "restricted": " and shares livers between blood groups only as far as the history did",
    "identical": " and keeps a liver within its blood group",
    None: ", and blood groups were not known",
}


@titled("methods", "Methods")
def methods(found: SimulationFindings) -> Blocks:
    rules = [_order(own) for own in found.policies.values()]
    note = f"Every policy puts the urgent first{_GROUPS[found.abo]}. Ties go to the longest wait."
    columns = {"Policy": list(found.policies), "Its order": rules}
    yield TextTable.of("policies", "The policies", columns, note, words=2)
    chance = percent(found.acceptance)
    acceptance = (
        f"The chance that an offer is accepted was learned from the history, and averages {chance}."
        if found.acceptance_learned
        else f"The chance that an offer is accepted was fixed at {chance}."
    )
    yield Text(
        "Candidates join the list, and livers arrive, as they really did. Each liver is offered to "
        "the active candidates in the policy's order, using only what was known on that day. "
        f"{acceptance} Someone who waits beyond their real record follows the course of a similar "
        "candidate, drawn afresh in each replay. A recipient may lose the graft and be listed "
        "again."
    )
    yield Text(
        "The patients were split in two. Each was ranked by models fitted to the other half, and "
        "judged by models of another form fitted to their own, so no policy is judged by the "
        "patients that it learned from. No liver is given after the replay ends, and the years "
        "that follow are the judge's expectation. Removal as too sick counts as death on that day."
    )
    yield Text(
        f"The {found.replays:,} replays were shared among {found.refits:,} refits, each of which "
        "reweighted the patients at random and fitted the models again. The intervals allow for "
        "that, for chance in the replays, and for the luck of these particular patients. The "
        "policies share their random numbers, and are compared within each replay. Findings allow "
        "for the number of policies, or of groups, by Bonferroni's method. The seed was "
        f"{found.seed}."
    )


def _order(policy: PolicyResult) -> str:
    if policy.rule in (*built_ins(), FITTED_MODEL):
        return policy.description
    return f"{policy.description} The formula is: {policy.rule}"


@titled("limits", "Limits")
def limits(found: SimulationFindings) -> Blocks:
    items = [
        "A replay is not a trial. It assumes that candidates who look alike in these files would "
        "have fared alike, though surgeons chose among them on things that the files do not hold.",
        "Nobody's behaviour changes. Under a new policy, centres would list other patients, seek "
        "other exceptions and accept other livers.",
        "The list is one pool. Distance, travel time and exchanges between regions play no part.",
        "Life-years are not adjusted for quality of life, and say nothing of what is fair.",
    ]
    followed = found.benefit.followed if found.benefit else found.years
    if beyond := [words.years(own) for own in sorted(found.horizons) if own > followed]:
        items.append(f"Life-years at {series(beyond)} reach beyond these patients' follow-up.")
    yield Bullets(items)

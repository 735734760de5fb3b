"""How an offer was decided, in a few paragraphs."""

from graftwise.matching.benefit.model import BenefitModel
from graftwise.matching.offer.ranking import GraftRun, Ranking
from graftwise.matching.settings import MatchSettings
from graftwise.report.offer import benefit as offer_benefit

AUTHORS = "Briceño et al. (2014)"
REFERENCE = "Journal of Hepatology, doi:10.1016/j.jhep.2014.05.039"


def method(ranking: Ranking) -> list[str]:
    settings, run = ranking.settings, ranking.run
    by = {
        "waiting_time": "",
        "meld_na": "the highest MELD-Na or exception score, ",
        "meld_3": "the highest MELD 3.0 or exception score, ",
    }.get(settings.policy, "the highest allocation score or MELD, ")
    lines = [
        f"Blood groups must be {settings.abo}. The usual order is the urgent first, then {by}the "
        f"longest wait, and the identifier. The first {settings.shortlist}, and all who are "
        "urgent, make the shortlist."
    ]
    if isinstance(run, BenefitModel):
        lines += offer_benefit.method(run, settings)
    else:
        lines += _graft_method(run, settings)
    if len(ranking.donors) > 1:
        lines.append(
            "Donors were taken in the file's order, and nobody is chosen twice. A reserve for one "
            "donor may be chosen for another: if an offer is declined, rank again."
        )
    return lines


def _graft_method(run: GraftRun, settings: MatchSettings) -> list[str]:
    use = run.model.use
    margins = f"predicted survival is at least {settings.survival_margin:g} points higher"
    if run.evidence.loss:
        margins += (
            f", or is within that margin while the loss index is {settings.loss_margin:g} points "
            "lower. The loss index, from 0 to 100, is the minimum-sensitivity network's output. "
            "It is not a calibrated risk"
        )
    lines = [
        f"The unguarded rank follows {AUTHORS}, {REFERENCE}. It prefers a candidate whose "
        f"{margins}. Since a sicker patient does worse with any organ, that rule can put the "
        "sickest last.",
        "The rank on this page also asks whether the organ suits that candidate better. Each "
        "candidate's odds of loss with this organ are divided by their odds with a usual organ, "
        f"and the sicker candidate's ratio must be at least {settings.interaction_margin:g} times "
        "the other's. Validation must have borne such interactions out, and "
        f"{settings.agreement:.0%} of the model's refits must agree.",
        f'Survival is the predicted chance of avoiding the outcome "{use.outcome}", within the '
        "time given below. A range means that a value was blank or doubtful; it is not a "
        "confidence interval. The model knows nothing of the risk of waiting.",
    ]
    if settings.policy not in ("guarded", "unguarded"):
        del lines[1]
    return lines

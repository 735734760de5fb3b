"""How a model does for patients who have all its values, and what it leaves open for the rest."""

from dataclasses import replace

from graftwise._types import Bools, Floats
from graftwise.stats.performance import NOTHING, Blanks, Complete
from graftwise.validation.at_threshold import at_threshold
from graftwise.validation.engine import Resampled
from graftwise.validation.subsets import TO_JUDGE
from graftwise.validation.summary import as_delivered, auc, held_out_risks, slope


def judge_blanks(
    resampled: Resampled,
    key: str,
    complete: Bools,
    limits: tuple[Floats, Floats],
    threshold: float | None,
) -> Blanks | None:
    """`limits` are the least and the greatest risk of each row that is not `complete`."""
    if complete.all():
        return None
    sample = resampled.sample
    straddling = None
    if threshold is not None:
        across = (limits[0] < threshold) & (threshold <= limits[1])
        straddling = sample.disclosure.count(across & ~complete)
    is_judged = min(sample.sides(complete)) >= TO_JUDGE and sample.disclosure.enough(~complete)
    return Blanks(
        rows=sample.disclosure.count(~complete),
        most=bool(complete.mean() < 0.5),
        straddling=straddling,
        complete=_complete(resampled, key, complete, threshold) if is_judged else None,
    )


def _complete(resampled: Resampled, key: str, rows: Bools, threshold: float | None) -> Complete:
    held, spread = (risks(resampled, key) for risks in (held_out_risks, as_delivered))
    held, spread = (replace(own, weight=own.weight * rows) for own in (held, spread))
    table = at_threshold(resampled, key, held)
    # Beside everyone's, they would tell the outcomes of the few who are not complete.
    is_shown = threshold is not None and resampled.sample.disclosure.events(rows) is not None
    return Complete(
        auc=auc(held),
        slope=slope(spread),
        sensitivity=table.sensitivity if is_shown else NOTHING,
        specificity=table.specificity if is_shown else NOTHING,
    )

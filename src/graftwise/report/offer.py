"""An offer as one offline page, and as a few lines for the terminal."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from graftwise.report import pages, phrases
from graftwise.report.document import Table
from graftwise.study.offers.published import SHOWN
from graftwise.study.offers.ranking import Ranking

PRIVATE = "It holds patient data: keep it, and offer.csv, as you would a medical record."
LISTED = 2000  # rows of each folded kind on the page, shared among the donors
NAMED = 8
_FOLDED = {"not shortlisted": "Eligible, but not shortlisted", "excluded": "Excluded"}


class Card(NamedTuple):
    """A shortlisted candidate."""

    row: Any
    figures: list[tuple[str, str]]


class Donor(NamedTuple):
    name: str
    group: str
    headline: str
    paper: str
    alarms: list[str]
    cards: list[Card]
    unresolved: Table | None
    folded: list[tuple[str, Table]]


def offer_page(ranking: Ranking) -> str:
    return pages.fill(
        "offer.html",
        (),
        ranking=ranking,
        model=ranking.model,
        private=PRIVATE,
        standing=standing(ranking),
        cautions=_cautions(ranking),
        donors=list(_donors(ranking)),
        method=_method(ranking),
    )


def offer_summary(ranking: Ranking) -> str:
    lines = [standing(ranking)]
    for name, rows in ranking.table.groupby("donor", sort=False):
        lines += ["", f"Donor {name}: {_headline(rows)} {_paper(rows)}".strip()]
        lines += [f"  {r.rank}. {r.candidate}. {r.reason}" for r in _shortlist(rows)[:NAMED]]
        lines += [f"  Check: {alarm}" for alarm in _alarms(rows)]
    return "\n".join([*lines, "", *_cautions(ranking), ranking.model.use.notice])


def standing(ranking: Ranking) -> str:
    """What the model is allowed to do, and why."""
    settings, evidence = ranking.settings, ranking.evidence
    if not settings.guard:
        return (
            f"The guard is off, so a patient may be passed over for being sick. {evidence.reason}"
        )
    if not any(evidence.trust):
        return f"The order stays MELD's, or the allocation score's. {evidence.reason}"
    return (
        f"The model may pass over a sicker patient where the gap holds in {settings.agreement:.0%} "
        f"of {len(evidence.refits)} refits. {evidence.reason}"
    )


def _cautions(ranking: Ranking) -> list[str]:
    model = ranking.model
    own = [line for line in model.cautions() if line != model.use.notice]
    return [*own, *ranking.warnings]


def _shortlist(rows: pd.DataFrame) -> list[Any]:
    return list(rows[rows["rank"].notna()].itertuples())


def _headline(rows: pd.DataFrame) -> str:
    first = rows.iloc[0]
    return f"{first.candidate} is chosen." if first.decision == "chosen" else "Nobody is eligible."


def _paper(rows: pd.DataFrame) -> str:
    theirs = rows[rows.paper_rank.eq(1).fillna(False)]
    if theirs.empty:
        return ""
    if theirs.decision.iloc[0] == "chosen":
        return "The paper's rule, unguarded, agrees."
    return f"The paper's rule, unguarded, would choose {theirs.candidate.iloc[0]}."


def _names(rows: pd.DataFrame) -> str:
    return phrases.some(rows.candidate.tolist(), NAMED)


def _alarms(rows: pd.DataFrame) -> list[str]:
    alarms, first = [], rows.iloc[0]
    if len(unresolved := rows[rows.decision == "unresolved"]):
        alarms.append(
            f"{_names(unresolved)} could not be ranked, and might come first. Mend the data, and "
            "rank again."
        )
    left = rows[(rows.urgent == "yes") & rows["rank"].isna()]
    if len(left := left[~left.reason.str.startswith("Excluded: already chosen")]):
        alarms.append(f"Urgent, but not eligible for this donor: {_names(left)}.")
    urgent = rows[(rows.urgent == "yes") & rows["rank"].notna()]
    if len(urgent) > 1 and len(unscored := urgent[urgent.allocation_score.isna()]):
        alarms.append(f"Urgent with no score, and so last among the urgent: {_names(unscored)}.")
    if first.decision == "chosen" and first.check:
        alarms.append(f"For {first.candidate}, {first.check}.")
    return alarms


def _donors(ranking: Ranking) -> Iterator[Donor]:
    most = max(LISTED // len(ranking.offers), 20)
    for name, rows in ranking.table.groupby("donor", sort=False):
        kinds = dict(list(rows.groupby("decision")))
        yield Donor(
            str(name),
            rows.donor_blood_group.iloc[0] or "unknown",
            _headline(rows),
            _paper(rows),
            _alarms(rows),
            [Card(row, _figures(row)) for row in _shortlist(rows)],
            _table("Not ranked", kinds["unresolved"], most) if "unresolved" in kinds else None,
            [
                (f"{title} ({len(kinds[kind]):,})", _table(title, kinds[kind], most))
                for kind, title in _FOLDED.items()
                if kind in kinds
            ],
        )


def _figures(row: Any) -> list[tuple[str, str]]:
    figures = [("Survival", _span(row.survival_low, row.survival_high, "%"))]
    if hasattr(row, "loss_index"):
        figures.append(("Loss index", _span(row.loss_index_low, row.loss_index_high, "")))
    figures.append(("Blood group", row.blood_group or "–"))
    for name, label in ({"meld": "MELD"} | SHOWN).items():
        if name != "size_match" and hasattr(row, name):
            value, digits = getattr(row, name), 2 * (name in ("dri", "et_dri", "bsa_ratio"))
            figures.append((label, "–" if pd.isna(value) else phrases.number(value, digits)))
    return figures


def _span(low: float, high: float, sign: str) -> str:
    ends = (f"{min(max(100 * end, 0.1), 99.9):.1f}{sign}" for end in (low, high))
    return next(ends) if low == high else " to ".join(ends)


def _table(title: str, rows: pd.DataFrame, most: int) -> Table:
    lines = []
    for row in rows[:most].itertuples():
        figures = dict(_figures(row))
        notes = "; ".join(n for n in (row.check, row.prediction_note) if n not in row.reason)
        lines.append(
            [row.candidate, row.reason + (f" Note: {notes}." if notes else ""), *figures.values()]
        )
    note = (
        f"The first {most:,} of {len(rows):,}; offer.csv has them all." if len(rows) > most else ""
    )
    return Table(title, title, ["Candidate", "Why", *figures], lines, note, words=2)


def _method(ranking: Ranking) -> list[str]:
    settings, use = ranking.settings, ranking.model.use
    margins = f"predicted survival is at least {settings.survival_margin:g} points higher"
    if ranking.evidence.loss:
        margins += (
            f", or is within that margin while the loss index is {settings.loss_margin:g} points "
            "lower. The loss index, from 0 to 100, is the minimum-sensitivity network's output. "
            "It is not a calibrated risk"
        )
    lines = [
        f"Blood groups must be {settings.abo}. The usual order is the urgent first, then the "
        "highest allocation score or MELD, the longest wait, and the identifier. The first "
        f"{settings.shortlist}, and all who are urgent, make the shortlist.",
        f"A gap counts where {margins}.",
        f"Survival is the predicted chance of no {use.outcome} (horizon: {use.horizon}). A range "
        "means that a value was blank or doubtful; it is not a confidence interval. The model "
        "knows nothing of the risk of waiting.",
    ]
    if len(ranking.offers) > 1:
        lines.append(
            "Donors were taken in the file's order, and nobody is chosen twice. A reserve for one "
            "donor may be chosen for another: if an offer is declined, rank again."
        )
    return lines

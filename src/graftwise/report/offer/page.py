"""An offer as one offline page, and as a few lines for the terminal."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from graftwise._words import plain
from graftwise.matching.benefit.model import BenefitModel
from graftwise.matching.offer.ranking import Donor, GraftRun, Ranking
from graftwise.matching.policies.names import built_ins
from graftwise.matching.reading.published_scores import SCORE_LABELS
from graftwise.modelfile.model import NOTICE
from graftwise.report import pages, phrases
from graftwise.report.document import TextTable
from graftwise.report.offer import benefit as offer_benefit
from graftwise.report.offer.methods import AUTHORS, method

PRIVATE = "It holds patient data: keep it, and offer.csv, as you would a medical record."
LISTED = 2000  # rows of each folded kind on the page, shared among the donors
NAMED = 8
CARDS = 5  # of a long shortlist by benefit; the rest of it is a table
DETAILS = 80  # of a donor's columns
_FOLDED = {
    "rest": "The rest of the shortlist",
    "excluded": "Excluded",
    "not shortlisted": "Eligible, but not shortlisted",
}


class DonorSection(NamedTuple):
    """One donor's part of the page."""

    name: str
    details: list[tuple[str, str]]
    headline: str
    remarks: list[str]
    alarms: list[str]
    shortlist: list[tuple[Any, list[tuple[str, str]]]]  # each row, and its labelled figures
    years: dict[str, offer_benefit.YearsTable]  # of each of them, from a model of benefit
    unresolved: TextTable | None
    folded: list[tuple[str, TextTable]]


def offer_page(ranking: Ranking) -> str:
    graft = ranking.run if isinstance(ranking.run, GraftRun) else None
    return pages.fill(
        "offer.html",
        (),
        ranking=ranking,
        graft=graft and graft.model,
        title=graft.model.title if graft else "Transplant benefit",
        simulated="model" in ranking.table,
        notice=_notice(ranking),
        private=PRIVATE,
        made=_made(ranking),
        standing=standing(ranking),
        cautions=_cautions(ranking),
        donors=list(_sections(ranking)),
        method=method(ranking),
    )


def offer_content(ranking: Ranking) -> dict[str, Any]:
    """What the page says, as plain data, for a front end that lays it out in its own way."""

    def candidate(row: Any, figures: list[tuple[str, str]]) -> dict[str, Any]:
        keys = "candidate", "decision", "reason", "urgent", "check", "prediction_note"
        places = {"rank": int(row.rank), "paper_rank": _paper_rank(row)}
        places["usual_place"] = int(row.usual_place)
        return {key: getattr(row, key) for key in keys} | places | {"figures": figures}

    def table(own: TextTable) -> dict[str, Any]:
        return {"header": own.header, "rows": own.rows, "note": own.note}

    donors = [
        section._asdict()
        | {
            "shortlist": [candidate(*pair) for pair in section.shortlist],
            "years": {name: own._asdict() for name, own in section.years.items()},
            "unresolved": section.unresolved and table(section.unresolved),
            "folded": [(title, table(own)) for title, own in section.folded],
        }
        for section in _sections(ranking)
    ]
    return {
        "made": _made(ranking),
        "standing": standing(ranking),
        "alarms": ranking.alarms,
        "cautions": _cautions(ranking),
        "donors": donors,
        "method": method(ranking),
        "notes": ranking.notes,
    }


def offer_summary(ranking: Ranking) -> list[str]:
    lines = [f"Ranked on {_made(ranking)}.", standing(ranking)]
    lines += [f"\nAlarm: {alarm}" for alarm in ranking.alarms]
    for donor, rows in _by_donor(ranking):
        lines += ["", f"Donor {donor.name}: {_headline(donor, rows)} {_unguarded(rows)}".strip()]
        for row in _leading(ranking, rows)[:NAMED]:
            lines.append(f"  {row.rank}. {row.candidate}. {row.reason}")
            if isinstance(ranking.run, BenefitModel):
                lines += [f"       {line}" for line in offer_benefit.lines(ranking.run, row)]
        lines += [f"  Check: {alarm}" for alarm in _alarms(ranking, donor, rows)]
        lines += [f"  {note}" for note in [_outsiders(rows)] if note]
    return [*lines, "", *_cautions(ranking), _notice(ranking)]


def standing(ranking: Ranking) -> str:
    """What the model is allowed to do, and why."""
    settings, run = ranking.settings, ranking.run
    if settings.policy == "benefit" and isinstance(run, BenefitModel):
        return offer_benefit.standing(run, settings)
    if settings.policy not in ("guarded", "unguarded") or not isinstance(run, GraftRun):
        order = built_ins()[settings.policy].description
        return f"{order} The urgent come before all others. The model's figures change nothing."
    why = run.evidence.reason
    if not settings.guard:
        return f"The guard is off, so a patient may be passed over just for being sick. {why}"
    if not run.evidence.may_reorder:
        return f"The order stays MELD's, or the allocation score's. {why}"
    return f"A candidate goes ahead of a sicker one only where this organ suits them better. {why}"


def _made(ranking: Ranking) -> str:
    return f"{ranking.made.day} {ranking.made:%B %Y at %H:%M %Z}".strip()


def _by_donor(ranking: Ranking) -> Iterator[tuple[Donor, pd.DataFrame]]:
    groups = (rows for _, rows in ranking.table.groupby("donor", sort=False))
    return zip(ranking.donors, groups, strict=True)


def _cautions(ranking: Ranking) -> list[str]:
    if isinstance(ranking.run, BenefitModel):
        return [*offer_benefit.cautions(ranking.run), *ranking.warnings]
    model = ranking.run.model
    return [*(line for line in model.cautions() if line != model.use.notice), *ranking.warnings]


def _shortlist(rows: pd.DataFrame) -> list[Any]:
    return list(rows[rows["rank"].notna()].itertuples())


def _leading(ranking: Ranking, rows: pd.DataFrame) -> list[Any]:
    """The shortlist; or, by benefit, its head and whoever is first in the usual order."""
    if ranking.settings.policy != "benefit":
        return _shortlist(rows)
    return [row for row in _shortlist(rows) if row.rank <= CARDS or row.usual_place == 1]


def _notice(ranking: Ranking) -> str:
    return ranking.run.model.use.notice if isinstance(ranking.run, GraftRun) else NOTICE


def _paper_rank(row: Any) -> int | None:
    return int(row.paper_rank) if "paper_rank" in row._fields else None


def _headline(donor: Donor, rows: pd.DataFrame) -> str:
    first = rows.iloc[0]
    if donor.unusable:
        return f"No ranking, because {donor.unusable}."
    if first.decision == "chosen":
        return f"{first.candidate} is chosen."
    if unresolved := int((rows.decision == "unresolved").sum()):
        whose = phrases.count(unresolved, "candidate")
        return f"Nobody can be chosen until the data of {whose} are mended."
    return "Nobody is eligible."


def _unguarded(rows: pd.DataFrame) -> str:
    if "paper_rank" not in rows:
        usual = rows[rows.usual_place.eq(1).fillna(False) & (rows.decision != "chosen")]
        return "".join(f"Sickest first would choose {name}." for name in usual.candidate)
    theirs = rows[rows.paper_rank.eq(1).fillna(False)]
    if theirs.empty:
        return ""
    first = theirs.iloc[0]
    choice = "agrees" if first.decision == "chosen" else f"would choose {first.candidate}"
    return f"The unguarded rule of {AUTHORS} {choice}."


def _names(rows: pd.DataFrame) -> str:
    return phrases.some(rows.candidate.tolist(), NAMED)


def _alarms(ranking: Ranking, donor: Donor, rows: pd.DataFrame) -> list[str]:
    if donor.unusable:
        return ["Give the donor's blood group as O, A, B or AB in the donor file, and rank again."]
    alarms, first = [], rows.iloc[0]
    if first.decision == "chosen" and isinstance(ranking.run, BenefitModel):
        alarms += offer_benefit.harm(ranking.run, first)
    if len(contenders := rows[rows.might_come_first == "yes"]):
        alarms.append(
            f"{_names(contenders)} could not be ranked, and might come first. Mend the data, and "
            "rank again."
        )
    if donor.urgent_barred:
        barred = phrases.some(donor.urgent_barred, NAMED)
        alarms.append(f"Urgent, but not eligible for this donor: {barred}.")
    if len(left := rows[(rows.urgent == "yes") & (rows.decision == "unresolved")]):
        alarms.append(f"Urgent, but not ranked: {_names(left)}.")
    urgent = rows[(rows.urgent == "yes") & rows["rank"].notna()]
    if len(urgent) > 1 and len(unscored := urgent[urgent.allocation_score.isna()]):
        alarms.append(f"Urgent with no score, and so last among the urgent: {_names(unscored)}.")
    if first.decision == "chosen" and first.check:
        alarms.append(f"For {first.candidate}, {first.check}.")
    return alarms


def _outsiders(rows: pd.DataFrame) -> str:
    if (behind := rows[rows.might_come_first == "no"]).empty:
        return ""
    return f"{_names(behind)} could not be ranked, but would not be chosen with complete data."


def _sections(ranking: Ranking) -> Iterator[DonorSection]:
    most = max(LISTED // len(ranking.donors), 20)
    for donor, rows in _by_donor(ranking):
        kinds = dict(list(rows.groupby("decision")))
        unresolved = None if donor.unusable else kinds.get("unresolved")
        leading, run = _leading(ranking, rows), ranking.run
        benefit = run if isinstance(run, BenefitModel) else None
        if len(rest := rows[rows["rank"].notna()].drop([row.Index for row in leading])):
            kinds["rest"] = rest
        yield DonorSection(
            donor.name,
            _details(donor),
            _headline(donor, rows),
            [line for line in (_unguarded(rows), _outsiders(rows)) if line],
            _alarms(ranking, donor, rows),
            [(row, _figures(row)) for row in leading],
            {row.candidate: offer_benefit.table(benefit, row) for row in leading if benefit},
            None if unresolved is None else _table("Not ranked", unresolved, most, benefit),
            [
                (f"{title} ({len(kinds[kind]):,})", _table(title, kinds[kind], most, benefit))
                for kind, title in _FOLDED.items()
                if kind in kinds
            ],
        )


def _details(donor: Donor) -> list[tuple[str, str]]:
    shown = list(donor.details.items())[:DETAILS]
    return [(re.sub(r"(?i)^donor[\W_]+(?=\w)", "", column), cell) for column, cell in shown]


def _figures(row: Any) -> list[tuple[str, str]]:
    figures = []
    if "survival" in row._fields:
        figures.append(("Survival", _span(row.survival_low, row.survival_high, "%")))
    if "loss_index" in row._fields:
        figures.append(("Loss index", _span(row.loss_index_low, row.loss_index_high, "")))
    figures.append(("Blood group", row.blood_group or "–"))
    for name, label in ({"meld": "MELD"} | SCORE_LABELS).items():
        if name != "size_match" and name in row._fields:
            value, digits = getattr(row, name), 2 if name in ("dri", "et_dri", "bsa_ratio") else 0
            figures.append((label, "–" if pd.isna(value) else phrases.number(value, digits)))
    return figures


def _span(low: float, high: float, sign: str) -> str:
    ends = (f"{min(max(100 * end, 0.1), 99.9):.1f}{sign}" for end in (low, high))
    return next(ends) if low == high else " to ".join(ends)


def _table(title: str, rows: pd.DataFrame, most: int, benefit: BenefitModel | None) -> TextTable:
    """Few columns, so that it fits a phone and a sheet of paper. offer.csv has every figure."""
    lines, eligible = [], bool(rows.usual_place.notna().all())
    for row in rows[:most].itertuples():
        remarks = (row.check, row.prediction_note) if eligible else ()
        notes = "; ".join(note for note in remarks if note not in row.reason)
        ranked = pd.notna(row.rank)
        why = row.reason if ranked else row.reason.partition(": ")[2]  # the title says the rest
        score = "–" if pd.isna(row.allocation_score) else plain(row.allocation_score)
        if eligible and benefit:
            score = offer_benefit.gain(benefit, row)
            why += offer_benefit.both_ways(benefit, row)
        elif eligible:
            score = _span(row.survival_low, row.survival_high, "%")
        lines.append(
            [
                (f"{row.rank}. " if ranked else "")
                + row.candidate
                + (" (urgent)" if row.urgent == "yes" else ""),
                why + (f" Note: {notes}." if notes else ""),
                row.blood_group or "–",
                score,
            ]
        )
    note = (
        f"The first {most:,} of {len(rows):,}; offer.csv has them all." if len(rows) > most else ""
    )
    header = ["Candidate", "Why", "Group", "Survival" if eligible else "Score"]
    if eligible and benefit:
        header[-1], note = "Gain", f"{offer_benefit.gain_note(benefit)} {note}".strip()
    return TextTable(title, title, header, lines, note, words=2)

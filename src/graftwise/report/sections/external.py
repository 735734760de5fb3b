"""The sections that only an external validation has: Table 1 by cohort, and any update."""

from collections.abc import Iterable, Iterator, Sequence

from graftwise._words import plain
from graftwise.modelfile.development import Distribution, FollowUpMix
from graftwise.report import durations, hidden, phrases
from graftwise.report.document import Blocks, Figure, Text, TextTable, titled
from graftwise.report.sections.performance import draw_calibration, measures
from graftwise.report.verdict import claims
from graftwise.stats.performance import StoredEstimate
from graftwise.study.results import UPDATED, ComparedPredictor, ExternalFindings, Findings, Update

LARGE = 0.5  # a standardised difference worth naming
Lines = list[list[str]]


@titled("case-mix", "Are these patients like the model's own? (Table 1)")
def case_mix(findings: Findings, own: ExternalFindings) -> Blocks:
    known = own.rows_there is not None
    if known:
        apart = sorted(own.case_mix, key=lambda c: -abs(c.difference or 0))
        names = [c.label for c in apart if abs(c.difference or 0) >= LARGE][:5]
        if names:
            text = f"These patients differ most from the model's own in {phrases.series(names)}."
        elif any(c.difference is None for c in apart):
            text = "Of the predictors that could be compared, none differs greatly."
        else:
            text = "No predictor differs greatly from the model's own patients."
        text += " Where patients are more alike, any model's AUC is lower."
    else:
        text = "The model was typed in from a publication: compare these with its own table."
    sizes, outcomes = _outcomes(findings, own)
    rows = [*sizes, *(line for column in own.case_mix for line in _lines(column)), *outcomes]
    header = ["Variable", "The model's patients", "These patients", "SMD"]
    note = "Values are rounded, and in the model's units. IQR is the interquartile range."
    if known:
        note += (
            " SMD is the standardised difference, these patients less the model's; it has no sign "
            "for more than two levels."
        )
    else:
        header, rows = header[::2], [row[::2] for row in rows]
    if others := [column.label for column in own.case_mix if not column.in_model]:
        note += f" Not in the model: {', '.join(others)}."
    if own.follow_up:
        note += " The risk allows for censoring."
    if findings.prevalence:
        note += " These patients are weighted to the stated prevalence."
    yield Text(text)
    title = "Table 1. Characteristics, outcome and follow-up by cohort"
    yield TextTable("case-mix", title, header, rows, note + hidden.why(rows))


def _outcomes(findings: Findings, own: ExternalFindings) -> tuple[Lines, Lines]:
    """The lines on each cohort's size, and those on its outcome. A dash was not recorded."""
    sizes = own.rows_there, findings.rows

    def line(name: str, cells: Iterable[str]) -> list[str]:
        return [name, *cells, ""]

    def share(count: int | None, rows: int | None) -> str:
        return f"{count:,} ({phrases.percent(count / rows)})" if count is not None and rows else "–"

    patients = own.patients_there, findings.patients
    counts = {"Patients": patients} if patients == sizes else {"Patients": patients, "Rows": sizes}
    first = [line(name, (f"{n:,}" if n else "–" for n in pair)) for name, pair in counts.items()]
    which = f" ({own.main.label})" if own.main else ""
    event = ("Rows with the event" if "Rows" in counts else "With the event") + which
    last = [line(event, map(share, (own.events_there, findings.events), sizes))]
    mixes = own.follow_up_there, own.follow_up
    if any(mixes):
        if any(mix and mix.competing != 0 for mix in mixes):
            cells = (
                hidden.WORD
                if mix and mix.competing is None
                else share(mix.competing if mix else None, rows)
                for mix, rows in zip(mixes, sizes, strict=True)
            )
            last.append(line(f"With a competing event{which}", cells))
        censored = map(share, (mix.censored if mix else None for mix in mixes), sizes)
        last.append(
            line(f"Censored before {own.main.label if own.main else 'the horizon'}", censored)
        )
        last.append(line("Time to an event or the last visit, median [IQR]", map(_followed, mixes)))
    risk = "Risk of the event" + ", by row" * (findings.unit == "row")
    risks = [(f"{risk}: {at.name.label}", at.there, at.here) for at in own.risks]
    for name, there, here in risks or [(risk, own.rate_there, own.observed)]:
        rate = hidden.WORD if not here else "as stated" if here.low is None else phrases.share(here)
        last.append(line(f"{name} (95% interval)", [phrases.percent(there), rate]))
    return first, last


def _followed(mix: FollowUpMix | None) -> str:
    if not mix or not mix.quartiles:
        return hidden.WORD if mix else "–"
    unit, per = durations.spoken(mix.quartiles[1], mix.unit)
    times = [time if per == 1 else round(time / per, 1) for time in mix.quartiles]
    return f"{_median(times, _places(times))} {unit}"


def _lines(column: ComparedPredictor) -> Iterator[list[str]]:
    mixes = (column.there or Distribution(blank=0), column.here)
    name = phrases.with_unit(column.label, column.unit)
    gap = phrases.or_dash(column.difference)
    if column.levels:
        yield [name, "", "", gap]
        for k, level in enumerate(column.levels):
            shares = [mix.shares[k] if k < len(mix.shares) else None for mix in mixes]
            cells = [hidden.WORD if s is None else phrases.percent(s) for s in shares]
            yield [f"\N{EM SPACE}{level}", *cells, ""]
    else:
        places = _places([value for mix in mixes for value in mix.quartiles or ()])
        cells = [_median(m.quartiles, places) if m.quartiles else hidden.WORD for m in mixes]
        yield [f"{name}, median [IQR]", *cells, gap]
    if any(mix.blank != 0 for mix in mixes):
        blanks = (hidden.WORD if m.blank is None else phrases.percent(m.blank, 1) for m in mixes)
        yield ["\N{EM SPACE}blank or unusable", *blanks, ""]


def _places(values: Sequence[float]) -> int:
    """The decimals that the finest of these rounded values has."""
    return max((len(plain(value).partition(".")[2]) for value in values), default=0)


def _median(quartiles: Sequence[float], places: int) -> str:
    low, middle, high = (phrases.number(value, places) for value in quartiles)
    return f"{middle} [{low}, {high}]"


@titled("updating", "Did updating it help?")
def updating(findings: Findings, own: ExternalFindings) -> Blocks:
    if not own.update or not (effect := claims.of_update(findings, own)):
        return
    before, new = measures(findings.performance), findings.models[UPDATED]
    gap = new.difference
    gaps = {"AUC": gap.auc, "Brier score": gap.brier, "Log-loss": gap.log_loss} if gap else {}
    columns = {
        "Measure": list(before),
        "Unchanged": [_cell(value) for value in before.values()],
        "Updated, cross-validated": [_cell(value) for value in measures(new).values()],
        "Unchanged minus updated": [_cell(gaps.get(name)) for name in before],
    }
    note = (
        "With 95% intervals. A positive difference in Brier score or log-loss favours the update. "
        "The updated AUC is a mean over folds, so it can differ a little even where the ranking is "
        "the same; the differences are taken on the same folds. Each model is at its own threshold."
    )
    if new.at_threshold.sensitivity.estimate is None:
        note += f" {hidden.UPDATED_THRESHOLD}"
    which = f" ({own.main.label})" if own.main else ""
    yield Text(f"{effect.text} {_change(own.update, own)}")
    yield TextTable.of("updating", f"Before and after the update{which}", columns, note)
    if findings.targets:
        yield _updated_by_target(findings)
    yield Figure(
        "calibration-updated",
        f"Calibration after the update{which}",
        "Each patient's risk comes from an update fitted without them."
        + " The model that it updates was not." * (own.overlap == "some"),
        lambda axes: draw_calibration(axes, new.calibration),
    )
    yield Text(f'Its parent is "{own.title}", whose file has the SHA-256 {own.checksum}.', "aside")


def _updated_by_target(findings: Findings) -> TextTable:
    rows = []
    for target in findings.targets:
        for key, name in ((findings.delivered, "unchanged"), (UPDATED, "updated")):
            own = target.models[key]
            figures = own.observed_expected, own.slope, own.brier_skill
            rows.append([f"{target.name.label}: {name}", *map(_cell, figures)])
    return TextTable(
        "updating-by-target",
        "Before and after the update, for each of the risks",
        ["Risk", "Observed over expected", "Calibration slope", "Brier skill"],
        rows,
        "With 95% intervals. The updated figures are cross-validated. The first two are ideally 1.",
    )


def _cell(value: StoredEstimate | None) -> str:
    return phrases.interval(value, phrases.fine) if value and value.estimate is not None else "–"


def _change(update: Update, own: ExternalFindings) -> str:
    if not own.main:
        return _line(update, own.gives_risk)
    where = f"for {own.main.label}"
    if update.knots > 1:
        where = f"at {update.knots} times" if own.follow_up else "for each grade"
    line = _line(update, True)
    if update.freedom is None:
        line = f"For {own.main.label}: {phrases.uncapitalised(line)}"
    return f"Its baseline risk was estimated again {where}. {line}"


def _line(update: Update, had_risks: bool) -> str:
    if update.freedom is not None:
        return (
            "It keeps its variables and cut-points. Each term could move from its recalibrated "
            f"value by about {phrases.number(update.freedom)} in log-odds, as far as these "
            "patients supported."
        )
    if not had_risks:
        return "They come from a logistic curve through the totals."
    times = "" if update.how == "intercept" else f"{phrases.number(update.slope, 3)} × "
    scale = "log-odds" if update.link == "logit" else "log cumulative hazard"
    return f"New {scale} = {phrases.number(update.intercept, 3)} + {times}old {scale}."

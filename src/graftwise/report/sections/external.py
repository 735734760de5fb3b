"""The sections that only an external validation has: case mix, and any update."""

from collections.abc import Iterator

from graftwise.modelfile.development import Distribution
from graftwise.report import hidden, phrases
from graftwise.report.document import Blocks, Figure, Text, TextTable, titled
from graftwise.report.sections.performance import draw_calibration, measures
from graftwise.report.verdict import claims
from graftwise.stats.performance import StoredEstimate
from graftwise.study.results import UPDATED, ComparedPredictor, ExternalFindings, Findings, Update

LARGE = 0.5  # a standardised difference worth naming


@titled("case-mix", "Are these patients like the model's own?")
def case_mix(findings: Findings, own: ExternalFindings) -> Blocks:
    known = own.rows_there is not None and own.rate_there is not None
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
    rate = "as stated" if own.observed.low is None else phrases.share(own.observed)
    risk = "Risk of the event, by row" if findings.unit == "row" else "Risk of the event"
    rows = [
        ["Rows", f"{own.rows_there or 0:,}", f"{findings.rows:,}", ""],
        [risk, phrases.percent(own.rate_there), rate, ""],
        *(line for column in own.case_mix for line in _lines(column)),
    ]
    header = ["Variable", "The model's patients", "These patients", "SMD"]
    note = "Values are rounded, and in the model's units. IQR is the interquartile range."
    if known:
        note += (
            " SMD is the standardised difference, these patients less the model's; it has no sign "
            "for more than two levels."
        )
    else:
        header, rows = header[::2], [row[::2] for row in rows]
    if findings.prevalence:
        note += " These patients are weighted to the stated prevalence."
    yield Text(text)
    yield TextTable("case-mix", "Case mix", header, rows, note + hidden.why(rows))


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
        yield [f"{name}, median [IQR]", *map(_quartiles, mixes), gap]
    if any(mix.blank != 0 for mix in mixes):
        blanks = (hidden.WORD if m.blank is None else phrases.percent(m.blank, 1) for m in mixes)
        yield ["\N{EM SPACE}blank or unusable", *blanks, ""]


def _quartiles(mix: Distribution) -> str:
    if not mix.quartiles:
        return hidden.WORD
    low, middle, high = (f"{value:,.10g}".replace("-", "−") for value in mix.quartiles)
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
    yield Text(f"{effect.text} {_change(own.update, own.gives_risk)}")
    yield TextTable.of("updating", "Before and after the update", columns, note)
    yield Figure(
        "calibration-updated",
        "Calibration after the update",
        "Each patient's risk comes from an update fitted without them.",
        lambda axes: draw_calibration(axes, new.calibration),
    )
    yield Text(f'Its parent is "{own.title}", whose file has the SHA-256 {own.checksum}.', "aside")


def _cell(value: StoredEstimate | None) -> str:
    return phrases.interval(value, phrases.fine) if value and value.estimate is not None else "–"


def _change(update: Update, had_risks: bool) -> str:
    if update.freedom is not None:
        return (
            "It keeps its variables and cut-points. Each term could move from its recalibrated "
            f"value by about {phrases.number(update.freedom)} in log-odds, as far as these "
            "patients supported."
        )
    if not had_risks:
        return "They come from a logistic curve through the totals."
    times = "" if update.how == "intercept" else f"{phrases.number(update.slope, 3)} × "
    return f"New log-odds = {phrases.number(update.intercept, 3)} + {times}old log-odds."

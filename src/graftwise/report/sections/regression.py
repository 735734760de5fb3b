"""The conventional multivariable logistic regression, labelled as descriptive."""

from collections.abc import Iterator

from graftwise.analyses.regression import FEWEST_PER_TERM, Result
from graftwise.report import phrases
from graftwise.report.document import Blocks, Table, Text, titled
from graftwise.report.sections import _ratios
from graftwise.study.results import Findings

INFLATED = 5  # a variance inflation factor worth a remark


@titled("regression", "What does a conventional regression show?", folded=True)
def section(findings: Findings, result: Result) -> Blocks:
    text = "An odds ratio above 1 means that the event was likelier, other things equal. This is "
    if result.level:
        text += (
            f"descriptive: the variables are those with p < {result.level:g} on their own in these "
            "same patients, so the ratios are exaggerated and the p-values too small."
        )
    else:
        text += "descriptive: it was not validated, and says nothing of cause."
    rows = [
        [*_ratios.cells(term), "–" if term.vif is None else phrases.number(term.vif, 1)]
        for term in result.terms
    ]
    header = ["Variable", "Contrast", "Odds ratio (95% interval)", "p", "VIF"]
    note = (
        f"On {_ratios.counted(result.events, result.rows)} without a blank, with Wald "
        "intervals. VIF is the variance inflation factor, from the terms' correlations."
    )
    if findings.censored:
        note += " Rows are weighted to stand in for the censored, with a robust variance."
    if findings.patients < findings.rows:
        note += " The variance is robust to a patient's repeated rows."
    note += _ratios.why_hidden(result.terms)
    yield Text(text)
    yield from _warnings(result)
    yield from _ratios.forest("regression", "Odds ratios", "Odds ratio", result.terms)
    yield Table("regression", "Multivariable logistic regression", header, rows, note, words=2)
    yield from _ratios.passed_over(result.sparse, result.spare, f"{FEWEST_PER_TERM} events a term")


def _warnings(result: Result) -> Iterator[Text]:
    if result.most_terms < len(result.terms):
        yield Text(
            f"There are too many terms: {len(result.terms)}, where the rarer outcome would support "
            f"{result.most_terms}. The ratios are unstable. Choose fewer under "
            "[analyses.regression].",
            "warning",
        )
    if result.separation:
        by = f" by {phrases.series(result.separating)}" if result.separating else ""
        yield Text(
            f"There is {result.separation} separation{by}, so ordinary ratios would have no "
            "bound. Firth's method was used, which keeps them finite.",
            "warning",
        )
    if names := list(dict.fromkeys(t.label for t in result.terms if (t.vif or 0) > INFLATED)):
        yield Text(
            f"These overlap with other terms (VIF above {INFLATED}), so their separate effects "
            f"cannot be told apart well: {phrases.series(names)}."
        )

"""What goes with the outcome: correlations, and regressions with their odds or hazard ratios."""

from collections.abc import Iterator, Sequence
from functools import partial

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from graftwise._rounding import decimals
from graftwise.analyses import correlations, regression
from graftwise.analyses.common.ratios import Imputation, Ratio
from graftwise.analyses.common.terms import COMPLETE
from graftwise.analyses.correlations import Correlation
from graftwise.analyses.regression import FEWEST_PER_TERM
from graftwise.report import hidden, phrases, plotting
from graftwise.report.document import Block, Blocks, Figure, Section, Text, TextTable, titled
from graftwise.report.figure_layout import tidy
from graftwise.stats.performance import StoredEstimate
from graftwise.study.results import Findings

DRAWN = 60  # the strongest; the table has them all
INFLATED = 5  # a variance inflation factor worth a remark
MOST_DECIMALS = 7
WIDEST = 100  # the axis runs at most from 1 / this to this
COMPLETE_CASES = " Complete cases are the rows without a blank, fitted alone for comparison."
_PROBLEMS = {
    "hidden": hidden.WORD,
    "constant": "no estimate: does not vary",
    "collinear": "no estimate: follows from other terms",
    "separation": "no estimate: separation",
    "too few events": "no estimate: too few events",
    "no fit": "no estimate: the fit did not converge",
}


def correlations_section(findings: Findings, result: correlations.Result) -> Section:
    found = result.correlations
    strongest = sorted(found, key=lambda c: -abs(c.rho.estimate or 0.0))
    drawn = [each for each in found if each in strongest[:DRAWN]]
    text = (
        f"Of {phrases.count(len(found), 'measurement')}, {sum(c.p < 0.05 for c in found)} went "
        f"with {result.amount} at p < 0.05, and {sum(c.adjusted_p < 0.05 for c in found)} still "
        "did after allowing for the number of tests."
    )
    if clear := [c for c in strongest if c.adjusted_p < 0.05 and not c.part][:3]:
        named = (f"{c.label} ({phrases.number(c.rho.estimate)})" for c in clear)
        text += f" The closest: {phrases.series(named)}."
    blocks: list[Block] = [Text(f"{text} A correlation runs from −1 to 1, and 0 is none.")]
    if findings.patients < findings.rows:
        warning = "Some patients have several rows, so these p-values are too small."
        blocks.append(Text(warning, "warning"))
    caption = "With 95% intervals. A pale bar has p of 0.05 or more."
    if len(drawn) < len(found):
        caption += f" The {DRAWN} strongest are drawn."
    title = f"Spearman correlations with {result.amount}"
    size = (7.0, plotting.rows_height(len(drawn)))
    blocks.append(Figure("correlations", title, caption, partial(_draw_correlations, drawn), size))
    columns = {
        "Measurement": [f"{c.label} (part of the amount)" if c.part else c.label for c in found],
        "Rows": [hidden.count(c.rows) for c in found],
        "Correlation (95% interval)": [phrases.interval(c.rho) for c in found],
        "p": [phrases.p_value(c.p) for c in found],
        "p, Bonferroni": [phrases.p_value(c.adjusted_p) for c in found],
    }
    note = "Each among the rows that have both values, with Bonett and Wright's interval."
    if any(c.part for c in found):
        note += " A part of the amount is correlated with it by construction."
    blocks.append(TextTable.of("correlations", title, columns, note))
    return Section("correlations", f"What goes with {result.amount}?", blocks, folded=True)


def _draw_correlations(found: Sequence[Correlation], axes: Axes) -> None:
    for place, each in enumerate(found):
        rho = each.rho.estimate or 0.0
        colour = plotting.RED if rho > 0 else plotting.BLUE
        axes.barh(place, rho, 0.7, color=colour, alpha=0.85 if each.p < 0.05 else 0.25)
        if each.rho.low is not None and each.rho.high is not None:
            axes.plot([each.rho.low, each.rho.high], [place] * 2, color=plotting.INK, lw=0.7)
    axes.axvline(0, color=plotting.GREY, linewidth=0.8)
    plotting.label_rows(axes, [each.label for each in found], "Spearman's rank correlation")
    right = axes.secondary_yaxis("right")
    right.set_yticks(range(len(found)), [phrases.p_value(each.p) for each in found])
    right.tick_params(length=0)
    axes.annotate("p", (1, 1), (14, 2), "axes fraction", "offset points", weight="bold")


@titled("regression", "What does a conventional regression show?", folded=True)
def regression_section(findings: Findings, result: regression.Result) -> Blocks:
    text = "An odds ratio above 1 means that the event was likelier, other things equal. This is "
    if result.level:
        text += (
            f"descriptive: the variables are those with p < {result.level:g} on their own in these "
            "same patients, so the ratios are exaggerated and the p-values too small."
        )
    else:
        text += "descriptive: it was not validated, and says nothing of cause."
    vif = {"VIF": ["–" if t.vif is None else phrases.number(t.vif, 1) for t in result.terms]}
    note = (
        f"{rests_on(result.events, result.rows, result.imputation)} Intervals are Wald's. "
        "VIF is the variance inflation factor, from the terms' correlations."
    )
    if findings.censored:
        note += " Rows are weighted to stand in for the censored, with a robust variance."
    if findings.patients < findings.rows:
        note += " The variance is robust to a patient's repeated rows."
    yield Text(text)
    yield from _regression_warnings(result)
    yield from ratio_forest("regression", "Odds ratios", "Odds ratio", result.terms)
    title = "Multivariable logistic regression"
    yield ratio_table("regression", title, "Odds ratio", result.terms, vif, note)
    yield from passed_over(result.sparse, result.spare, f"{FEWEST_PER_TERM} events a term")


def _regression_warnings(result: regression.Result) -> Iterator[Text]:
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


def ratio_table(
    name: str,
    title: str,
    measure: str,
    terms: Sequence[Ratio],
    more: dict[str, list[str]],
    note: str,
) -> TextTable:
    """Each term's odds or hazard ratio, and then `more` columns."""
    columns = {
        "Variable": [term.label for term in terms],
        "Contrast": [term.contrast for term in terms],
        f"{measure} (95% interval)": [*map(ratio_cell, terms)],
        "p": [*map(p_cell, terms)],
    }
    note += COMPLETE_CASES * any(term.complete for term in terms) + why_hidden(terms)
    return TextTable.of(name, title, columns | beside(terms) | more, note, words=2)


def ratio_cell(term: Ratio) -> str:
    return _PROBLEMS[term.problem] if term.problem else ratio_words(term.ratio)


def p_cell(term: Ratio) -> str:
    return "–" if term.problem else phrases.p_value(term.p)


def beside(terms: Sequence[Ratio]) -> dict[str, list[str]]:
    """The columns that only some regressions have."""
    columns = {}
    if any(term.overall_p is not None for term in terms):
        columns["p, all levels"] = [
            "" if term.overall_p is None else phrases.p_value(term.overall_p) for term in terms
        ]
    if any(term.complete for term in terms):
        columns["Complete cases"] = [ratio_words(t.complete) if t.complete else "–" for t in terms]
    return columns


def why_hidden(terms: Sequence[Ratio]) -> str:
    return (
        " A hidden ratio would tell the outcomes of a few patients. Its term is still in the "
        "model, and the whole table is in the run's private folder."
    ) * any(term.problem == "hidden" for term in terms)


def counted(events: int | None, rows: int | None) -> str:
    among = "the rows" if rows is None else f"{rows:,} rows"
    return among if events is None else f"{phrases.count(events, 'event')} in {among}"


def rests_on(events: int | None, rows: int | None, imputation: Imputation | None) -> str:
    """The rows of a regression, and what was done about their blanks."""
    if not imputation:
        return f"On {counted(events, rows)} without a blank."
    return (
        f"On {counted(events, rows)}, of which {hidden.count(imputation.rows, 'some')} had a blank "
        f"(in {phrases.some(imputation.variables)}). Blanks were imputed "
        f"{imputation.imputations} times from the other terms and the outcome, and the fits pooled "
        "by Rubin's rules. This assumes that, given those, being blank says nothing of the value."
    )


def ratio_words(ratio: StoredEstimate) -> str:
    """With two decimals, or as many more as it takes to tell the interval's ends apart."""
    width = (ratio.high or 1.0) - (ratio.low or 0.0)
    digits = min(max(decimals(width, 1), 2), MOST_DECIMALS)
    digits += digits > 2 or width < 0.02
    return phrases.interval(ratio, partial(_ratio, digits=digits))


def _ratio(value: float, digits: int) -> str:
    if not 0.01 <= value <= WIDEST:
        return "< 0.01" if value < 1 else f"> {WIDEST}"
    return phrases.number(value, digits if value < 10 else 1)


def ratio_forest(name: str, title: str, measure: str, terms: Sequence[Ratio]) -> Blocks:
    if not (shown := [term for term in terms if term.ratio.estimate]):
        return
    caption = (
        "With 95% intervals, each adjusted for the others. Right of the dotted line, the event is "
        "likelier."
    )
    size = (7.0, 0.9 + 0.36 * max(len(shown), 2))
    yield Figure(name, title, caption, lambda axes: _draw_ratios(axes, shown, measure), size)


def _draw_ratios(axes: Axes, terms: Sequence[Ratio], measure: str) -> None:
    axes.set_xscale("log")
    ends = [end for term in terms for end in (term.ratio.low, term.ratio.high) if end]
    low, high = max(min([0.5, *ends]), 1 / WIDEST) / 1.1, min(max([2, *ends]), WIDEST) * 1.1
    axes.set_xlim(low, high)
    plotting.forest(axes, [(term.label, term.ratio) for term in terms], 1, measure)
    labels = [f"{tidy(t.label)}\n{tidy(t.contrast)}" for t in terms]
    axes.set_yticks(range(len(terms)), labels, fontsize=8.5)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 500 else (1,)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


def passed_over(sparse: Sequence[str], spare: Sequence[str], limit: str) -> Blocks:
    """Which variables a default choice of terms left out."""
    reasons = (
        (sparse, f"since under {COMPLETE:.0%} of the rows would have had no blank"),
        (spare, f"to keep to {limit}"),
    )
    said = [f"Left out {why}: {phrases.some(names)}." for names, why in reasons if names]
    if said:
        yield Text(" ".join(said), "aside")

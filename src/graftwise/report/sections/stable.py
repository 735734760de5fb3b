"""Which variables survived backward elimination, and the equation that they make."""

import math

import numpy as np
from matplotlib.axes import Axes

from graftwise.analyses.common.steps import step_words
from graftwise.analyses.stable import Candidate, Result, Spread, StableTerm
from graftwise.report import phrases, plotting
from graftwise.report.document import Blocks, Figure, Text, TextTable, titled
from graftwise.report.phrases import count, fine, interval, number, percent, significant, some
from graftwise.report.plotting import BLUE, GREY, ORANGE
from graftwise.report.sections.associations import ratio_words, rests_on
from graftwise.stats.performance import NOTHING, StoredEstimate
from graftwise.study.results import Findings

CHARTED = 25  # features, beside any others that were selected
NAMED = 12  # in a sentence
_KINDS = {"validation": "Validation (optimistic)", "test": "Test sets"}


@titled("stable", "Which variables are chosen again and again?")
def section(findings: Findings, result: Result) -> Blocks:
    shown = [c for rank, c in enumerate(result.candidates) if rank < CHARTED or c.selected]
    yield from _summary(findings, result)
    yield _figures(result, findings.models["stable"].auc)
    yield Figure(
        "stable-chart",
        "How often each variable was kept",
        f"The {len(shown)} kept most often, of {result.features:,}. Beside each bar is its "
        "mean weight: the change in log-odds for one standard deviation, in the splits that "
        "kept it. A positive weight raises the risk. Solid bars are in the equation.",
        lambda axes: _chart(axes, result, shown),
        size=(7.0, plotting.rows_height(len(shown))),
    )
    if result.terms:
        yield from _equation(result)
    yield Figure(
        "stable-path",
        "AUC as variables are dropped",
        "Thick lines are means over the splits. Thin lines are one typical split, with a "
        "dot at the step that it chose.",
        lambda axes: _path(axes, result),
    )
    yield Figure(
        "stable-spread",
        "Spread over the splits",
        "The AUC of each split's best step. A split kept "
        f"{number(result.size.mean, 1)} variables on average, from "
        f"{min(result.size.values):.0f} to {max(result.size.values):.0f}.",
        lambda axes: _spread(axes, result),
    )
    yield Text(_order(result), "aside")
    yield Text(_method(result), "aside")


def _summary(findings: Findings, result: Result) -> Blocks:
    rule = (
        f"kept in at least {percent(result.min_occurrence)} of {count(result.splits, 'split')} of "
        f"the patients, with a mean weight of at least {result.min_weight:g} either way"
    )
    stable = [c.label for c in result.candidates if (c.selected or c.contrary) and not c.required]
    required = [c.label for c in result.candidates if c.required]
    said = f"No variable was {rule}."
    if stable:
        verb = "was" if len(stable) == 1 else "were"
        said = f"{len(stable)} of {count(result.features, 'variable')} {verb} {rule}: "
        said += f"{some(stable)}."
    if required:
        said += f" The study requires {some(required)}, whatever the splits find."
    if contrary := [c.label for c in result.candidates if c.contrary]:
        said += f" Left out for going against the study's declared direction: {some(contrary)}."
    if not result.terms:
        said += (
            " So there is no equation: this model gives every patient the cohort's rate, "
            f"{percent(findings.rate, 1)}."
        )
    yield Text(said, "plain" if result.terms else "warning")
    weak = [
        c.label
        for c in result.candidates
        if c.occurrence >= max(result.min_occurrence, 0.9) and not (c.selected or c.contrary)
    ]
    if weak:
        yield Text(
            f"Kept nearly always, but with too small a weight: {some(weak)}. This is usual "
            "in a large cohort. To admit them, lower min_weight under [models.stable]."
        )
    auc = interval(findings.models["stable"].auc)
    yield Text(f"On patients whom it had not seen, this method had an AUC of {auc}.")


def _figures(result: Result, auc: StoredEstimate) -> TextTable:
    def mean(spread: Spread | None) -> str:
        if spread is None:
            return number(None)
        return fine(spread.mean) + ("" if spread.sd is None else f" (SD {fine(spread.sd)})")

    rows = [
        [
            "Validated",
            "The figure to quote. The whole selection was repeated without the patients who "
            "tested it.",
            interval(auc, fine),
            "not given",
        ],
        [
            "Best-step validation",
            "Optimistic. These patients also ranked the variables and chose the step. On pure "
            "noise of the paper's size it is about 0.70.",
            mean(result.validation),
            "0.840",
        ],
        [
            f"The {percent(result.test_share)} test sets",
            "Fair to each split's own model, but none of those is the final equation.",
            mean(result.test),
            "0.738",
        ],
        [
            "Apparent",
            "Optimistic. The final equation, on the patients who built it.",
            fine(result.apparent),
            "0.844",
        ],
    ]
    return TextTable(
        "stable-figures",
        "The validated AUC, beside the paper's three ways of scoring",
        ["AUC", "How to read it", "This cohort", "The paper's cohort"],
        rows,
        "The validated AUC has its 95% interval. The paper is Wakiya et al. (2025), on massive "
        "bleeding in 290 liver transplants.",
        words=2,
    )


def _per_unit(term: StableTerm, shrinkage: float | None) -> str:
    """For format 1, which has no steps: with enough decimals to tell a ratio near 1 from 1."""
    if (size := abs(term.coefficient) / (shrinkage or 1)) > 9:
        return "too far from 1 to print"
    digits = max(2, 1 - math.floor(math.log10(size)))
    return interval(term.per_unit, (lambda v: number(v, digits)) if size < 1 else significant)


def _step(term: StableTerm) -> str:
    if term.kind == "number":
        return step_words(term.step or 1, term.unit)
    return "per grade" if term.kind == "grade" else "yes against no"


def _entered(term: StableTerm) -> str:
    if term.kind == "number":
        return " to ".join(map(phrases.exact, term.limits))
    levels = "; ".join(f"{level} = {place}" for place, level in enumerate(term.levels))
    return levels or "1 if so, else 0"


def _equation(result: Result) -> Blocks:
    lines = [f"z = {significant(result.intercept, 5)}"]
    for term in result.terms:
        sign, size = "+" if term.coefficient > 0 else "−", significant(abs(term.coefficient), 5)
        name = (
            f"[{term.label}]" if term.kind == "flag" else phrases.with_unit(term.label, term.unit)
        )
        lines.append(f"  {sign} {size} × {name}")
    yield Text("This is the equation that was validated.")
    yield Text("\n".join([*lines, "risk = 1 / (1 + exp(−z))"]), "formula")
    if result.shrinkage:
        yield from _shrinkage(result, result.shrinkage)
    columns = {
        "Variable": [phrases.with_unit(term.label, term.unit) for term in result.terms],
        "Entered as": [_entered(term) for term in result.terms],
        "SD": [significant(term.sd) for term in result.terms],
        "Per SD": [interval(term.per_sd) for term in result.terms],
    }
    if all(term.per_step for term in result.terms):
        columns["Step"] = [_step(term) for term in result.terms]
        columns["Per step"] = [ratio_words(term.per_step or NOTHING) for term in result.terms]
    else:
        columns["Per unit"] = [_per_unit(term, result.shrinkage) for term in result.terms]
    note = (
        "The 95% intervals ignore the selection: these variables were picked because they "
        "looked strong, so the ratios tend to be too far from 1 and the intervals too narrow. "
        "They are not causal effects. In the equation, a value beyond its range counts as "
        "the nearer end."
    )
    title = "Odds ratios " + ("before shrinkage" if result.shrinkage else "in the equation")
    if result.imputation:
        title = "Odds ratios of the equation's variables"
        note += (
            f" {rests_on(None, None, result.imputation)} The equation itself fills each blank "
            "once, so these ratios differ from its coefficients."
        )
    yield TextTable.of("stable-odds-ratios", title, columns, note, words=2)


def _shrinkage(result: Result, factor: float) -> Blocks:
    yield Text(
        "Variables that are picked for looking strong look stronger than they are, and give risks "
        f"that are too extreme. So every coefficient in the equation above was multiplied by "
        f"{number(factor)}, a factor that came from patients who had no part in the choice or "
        "the fit. It leaves the order of patients as it was, and was worked out afresh in every "
        "resample."
    )
    rows = [
        [
            phrases.with_unit(term.label, term.unit),
            *(significant(term.coefficient / by, 5) for by in (1, factor)),
        ]
        for term in result.terms
    ]
    intercepts = (result.intercept, result.unshrunk_intercept or 0.0)
    yield TextTable(
        "stable-coefficients",
        "Coefficients with and without shrinkage",
        ["Variable", "Shrunk (validated)", "Unshrunk (the paper's method)"],
        [["Intercept", *(significant(value, 5) for value in intercepts)], *rows],
        "Log-odds for one unit. Both columns were fitted to this cohort. Use the shrunk ones: the "
        "validated calibration is theirs alone.",
    )


def _order(result: Result) -> str:
    last = [step.example_drops for step in result.path[-NAMED - 1 :] if step.example_drops]
    said = f"The typical split did best with {count(result.example_size, 'variable')}."
    return (
        f"{said} The last that it dropped were, in order, {phrases.series(last)}." if last else said
    )


def _method(result: Result) -> str:
    said = (
        f"Each split set {percent(result.test_share)} of the patients aside and standardised the "
        f"rest. Logistic regression (L2, C = {result.C:g}) lost its smallest coefficient step by "
        f"step, and the step with the best {result.folds}-fold AUC was kept. Each level of a "
        "category counts as a variable."
    )
    if result.screened:
        said += f" Screened out first as too rare: {some(result.screened)}."
    reduced = []
    if result.sampled_rows:
        reduced.append(f"drew about {round(result.sampled_rows, -2):,} rows")
    if result.path[0].size < result.features:
        reduced.append(f"dropped variables by halves until {result.path[0].size} were left")
    if reduced:
        said += f' To save time, each split {phrases.series(reduced)}; effort = "paper" does not.'
    return said


def _chart(axes: Axes, result: Result, shown: list[Candidate]) -> None:
    axes.axvline(result.min_occurrence, color=GREY, linewidth=0.8, linestyle=":")
    for place, each in enumerate(shown):
        colour = ORANGE if (each.weight or 0) > 0 else BLUE
        axes.barh(place, each.occurrence, 0.7, color=colour, alpha=1 if each.selected else 0.3)
        if each.weight is not None:
            weight = phrases.signed(each.weight, 2)
            bold = "bold" if each.selected else "normal"
            axes.text(each.occurrence + 0.01, place, weight, va="center", size=8.5, weight=bold)
    plotting.label_rows(axes, [each.label for each in shown])
    axes.set(xlim=(0, 1.12), xticks=np.linspace(0, 1, 5), xlabel="Splits that kept it")
    plotting.in_percent(axes, "x")


def _path(axes: Axes, result: Result) -> None:
    sizes = [step.size for step in result.path]
    for name, colour, dashes in (("validation", ORANGE, "--"), ("test", BLUE, "-")):
        mean, own = (
            np.array([getattr(step, field) for step in result.path], float)
            for field in (name, f"example_{name}")
        )
        axes.plot(sizes, mean, dashes, color=colour, linewidth=2.2, label=_KINDS[name])
        axes.plot(sizes, own, dashes, color=colour, linewidth=0.8)
        axes.plot(result.example_size, own[sizes.index(result.example_size)], "o", color=colour)
    axes.set(xlim=(sizes[0] + 1, 0), xlabel="Variables left", ylabel="AUC")
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.figure.legend(loc="outside lower center", ncols=2)


def _spread(axes: Axes, result: Result) -> None:
    test = result.test.values if result.test else []
    edges = np.histogram_bin_edges([*result.validation.values, *test], 20).tolist()
    axes.hist(test, edges, color=BLUE, alpha=0.7, label=_KINDS["test"])
    style = {"histtype": "step", "hatch": "////", "color": ORANGE, "label": _KINDS["validation"]}
    axes.hist(result.validation.values, edges, **style)  # type: ignore[arg-type]
    axes.set(xlabel="AUC", ylabel="Splits")
    axes.figure.legend(loc="outside lower center", ncols=2)

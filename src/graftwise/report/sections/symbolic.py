"""The symbolic equation: its terms, its ranges and scores, and its reduction."""

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.ticker import MaxNLocator

from graftwise._words import plain
from graftwise.analyses.symbolic import Result, RuleEquation, ScoredVariable
from graftwise.report import phrases, plotting
from graftwise.report.document import Blocks, Figure, Text, TextTable, titled
from graftwise.study.results import Findings

MOST_BARS = 25
_SOURCES = {
    "given": "study file",
    "reference": "reference range",
    "quantiles": "quantiles",
    "levels": "",
}


@titled("symbolic", "What does the symbolic equation say?")
def section(findings: Findings, result: Result) -> Blocks:
    if result.full.variables:
        yield from _summary(findings, result)
        yield from _full(result.full)
        yield from _short(result)
    else:
        yield Text("No rule helped, so the equation gives everyone the average risk.")
    yield from _search(result)


def _summary(findings: Findings, result: Result) -> Blocks:
    auc = findings.models["symbolic"].auc
    yield Text(
        f"A genetic search added up yes/no rules. It found a full equation of "
        f"{phrases.count(len(result.full.terms), 'term')}, which was then cut to a short one "
        f"of {len(result.short.terms)}. The {result.used} equation is the one that predicts. "
        f"With the whole search repeated in every resample, its AUC on unseen patients was "
        f"{phrases.interval(auc)}."
    )
    if not findings.models["symbolic"].signal:
        warning = (
            "The equation did not clearly beat chance. A search finds terms in any data, so do "
            "not read these as risk factors."
        )
        yield Text(warning, "warning")


def _full(equation: RuleEquation) -> Blocks:
    ranges = [
        (f"{v.label}: {band}", points)
        for v in equation.variables
        for band, points in (*v.bands, ("blank", v.blank))
        if points
    ]
    bars = sorted(ranges, key=lambda bar: -bar[1])[:MOST_BARS]
    cut = f" These are the highest {len(bars)} of {len(ranges)}." if ranges[MOST_BARS:] else ""
    yield Text(
        "The full equation, strongest term first. A bracket is 1 if true, and 0 if false. A "
        "blank value does not make its bracket 0: see the table below."
    )
    yield Text(equation.text, "formula")
    yield _ranges("symbolic-ranges", "Ranges and scores of the full equation", equation)
    yield Figure(
        "symbolic-scores",
        "Scores",
        f"The points of each range that has any. Of equals, the stronger comes first.{cut}",
        lambda axes: _draw_bars(axes, bars),
        size=(7.0, plotting.rows_height(len(bars))),
    )
    if numbers := [variable for variable in equation.variables if variable.cuts]:
        yield Figure(
            "symbolic-cut-points",
            "Cut-points",
            "Each measurement runs from low to high, not to scale. A box is a range, with its "
            "points inside. A value on a cut-point belongs to the box on its right.",
            lambda axes: _draw_cuts(axes, numbers),
            size=(7.0, 0.6 + 0.42 * len(numbers)),
        )


def _short(result: Result) -> Blocks:
    steps = result.reduction
    kept = steps[len(result.short.terms) - 1]
    yield Text(
        f"The weakest terms were dropped in turn. The short equation has the fewest that came "
        f"within {result.slack:g} of the best AUC on the validation folds: it had "
        f"{phrases.number(kept.validation)} there, and the full one "
        f"{phrases.number(steps[-1].validation)}. That choice flatters the short equation a "
        "little."
    )
    yield Figure(
        "symbolic-reduction",
        "Sequential reduction",
        "Each of five folds evolved and shortened its own equation, and was scored on the "
        "patients it left out. The optimistic line scores the final equation on the patients "
        "who built it.",
        lambda axes: _draw_reduction(axes, result),
        size=(7.0, 3.3),
    )
    yield Text("The short equation has an intercept and a scale of its own.")
    yield Text(result.short.text, "formula")
    yield _ranges("symbolic-short-ranges", "Ranges and scores of the short equation", result.short)


def _search(result: Result) -> Blocks:
    search = result.search
    text = (
        f"The search chose among {phrases.count(search.rules, 'rule')}, with a population of "
        f"{search.population:,} for up to {phrases.count(search.generations, 'generation')}, of "
        f"which it used {search.generations_used}. "
    )
    if search.sampled_rows:
        text += f"It saw a weighted sample of {search.sampled_rows:,} rows. "
    if search.reduced:
        text += (
            "This is a reduced search: the method's authors use a population of 20,000 and 100 "
            'generations, as effort = "paper" does. '
        )
    text += f"Each node had to save a log-loss of {phrases.significant(search.parsimony, 2)}. "
    if search.tuning_rounds:
        text += (
            f"Mutation rates were tuned by {phrases.count(search.tuning_rounds, 'round')} of "
            "Bayesian optimisation on five-fold cross-validation, with a population of "
            f"{search.tuning_population:,} for up to "
            f"{phrases.count(search.tuning_generations, 'generation')}. "
        )
    if result.full.variables:
        text += (
            "To calibrate the risks, out-of-fold predictions multiplied the fitted scale by "
            f"{phrases.number(result.full.shrinkage)} in the full equation, and by "
            f"{phrases.number(result.short.shrinkage)} in the short one."
        )
    yield Text(text.strip(), "aside")
    rows = [
        [rate.name.capitalize(), "tuned" if rate.tuned else "fixed", phrases.fine(rate.value)]
        for rate in search.rates
    ]
    yield TextTable(
        "symbolic-rates", "Mutation rates", ["Mutation", "How set", "Rate"], rows, words=2
    )


def _ranges(name: str, title: str, equation: RuleEquation) -> TextTable:
    rows = []
    for v in equation.variables:
        label, source = phrases.with_unit(v.label, v.unit), _SOURCES[v.source]
        rows += [[label, band, source, str(points)] for band, points in v.bands if points]
        if v.blank is not None:
            rows.append([label, "blank", "", str(v.blank)])
    note = (
        "The scores add up to the equation's total. Any other value scores 0, but a blank does "
        "not: unless it has a line here, take that variable's lowest and highest scores, and "
        "read a range of risks."
    )
    return TextTable(name, title, ["Variable", "Range", "Cut from", "Score"], rows, note, words=3)


def _draw_bars(axes: Axes, bars: list[tuple[str, int]]) -> None:
    axes.barh(range(len(bars)), [points for _, points in bars], 0.7, color=plotting.BLUE)
    plotting.label_rows(axes, [label for label, _ in bars], "Points")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def _draw_cuts(axes: Axes, variables: list[ScoredVariable]) -> None:
    most = max(points for variable in variables for _, points in variable.bands) or 1
    for row, variable in enumerate(variables):
        width = 1 / len(variable.bands)
        for k, (_, points) in enumerate(variable.bands):
            shade = to_rgba(plotting.ORANGE, 0.85 * points / most)
            axes.barh(row, width, 0.48, left=k * width, color=shade, ec=plotting.GREY, lw=0.6)
            axes.text((k + 0.5) * width, row, str(points), ha="center", va="center_baseline")
        letters = max(map(len, map(plain, variable.cuts)), default=0) + 1
        is_crowded = 0.07 * letters > 0.55 * axes.figure.bbox.width / axes.figure.dpi * width
        for k, cut in enumerate(variable.cuts, 1):
            at, side = (row + 0.27, "top") if is_crowded and k % 2 == 0 else (row - 0.26, "bottom")
            axes.text(k * width, at, plain(cut), ha="center", va=side, fontsize=8)
    plotting.label_rows(axes, [variable.label for variable in variables])
    axes.set(xticks=[], xlim=(-0.01, 1.01), ylim=(len(variables) - 0.6, -0.7))
    axes.spines[:].set_visible(False)


def _draw_reduction(axes: Axes, result: Result) -> None:
    steps = result.reduction
    terms = [step.terms for step in steps]
    validation, apparent = [s.validation for s in steps], [s.apparent for s in steps]
    axes.plot(terms, validation, label="Validation folds", marker=".", **plotting.line_style(0))
    axes.plot(
        terms, apparent, label="Own patients (optimistic)", marker=".", **plotting.line_style(1)
    )
    axes.axvline(
        len(result.short.terms), color=plotting.INK, lw=0.8, ls=":", label="Short equation"
    )
    axes.axhline(0.5, color=plotting.GREY, lw=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="Cut-off: the strongest terms kept", ylabel="AUC", xlim=(0.5, len(steps) + 0.5))
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)

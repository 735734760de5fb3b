"""The risk equation: its terms, its points, and how it was shortened."""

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


@titled("symbolic", "What does the risk equation say?")
def section(findings: Findings, result: Result) -> Blocks:
    if result.full.variables:
        yield from _summary(findings, result)
        yield from _equation(_used(result))
        yield from _shortening(result)
        yield from _other(result)
    else:
        yield Text("No rule helped, so the risk equation gives everyone the average risk.")
    yield from _search(result)


def _used(result: Result) -> RuleEquation:
    return result.short if result.used == "short" else result.full


def _summary(findings: Findings, result: Result) -> Blocks:
    own, found = _used(result), len(result.full.terms)
    kept = "all that a genetic search found"
    if len(own.terms) < found:
        kept = f"the strongest of {found} that a genetic search found"
    steps = "the search and the shortening" if result.used == "short" else "the search"
    yield Text(
        f"The risk equation adds up {phrases.count(len(own.terms), 'yes/no rule')} on "
        f"{phrases.count(len(own.variables), 'variable')}: {kept}. With {steps} repeated in every "
        f"resample, its AUC on unseen patients was "
        f"{phrases.interval(findings.models['symbolic'].auc)}."
    )
    if not findings.models["symbolic"].signal:
        warning = (
            "The risk equation did not clearly beat chance. A search finds rules in any data, so "
            "do not read these as risk factors."
        )
        yield Text(warning, "warning")


def _equation(equation: RuleEquation) -> Blocks:
    ranges = [
        (f"{v.label}: {band}", points)
        for v in equation.variables
        for band, points in (*v.bands, ("blank", v.blank))
        if points
    ]
    bars = sorted(ranges, key=lambda bar: -bar[1])[:MOST_BARS]
    cut = f" These are the highest {len(bars)} of {len(ranges)}." if ranges[MOST_BARS:] else ""
    yield Text(
        "The strongest rule comes first. A bracket is 1 if true, and 0 if false. A blank value "
        "does not make its bracket 0: see the table below."
    )
    yield Text(equation.text, "formula")
    yield _ranges("symbolic-ranges", "The points of the risk equation", equation)
    if len({points for _, points in bars}) > 1:
        yield Figure(
            "symbolic-scores",
            "Points",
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


def _shortening(result: Result) -> Blocks:
    steps, length = result.reduction, len(result.short.terms)
    near = f"within {result.slack:g} of the best AUC on inner folds"
    rule = f"The fewest that came {near} were {length}."
    if steps[length - 1].validation < max(step.validation for step in steps) - result.slack:
        rule = f"The limit of {length} (max_terms) was reached before the rules came {near}."
    yield Text(
        f"The weakest rules were dropped in turn, after any near-duplicates. {rule} "
        "On those folds the AUC was "
        f"{phrases.number(steps[length - 1].validation)} with {phrases.count(length, 'rule')}, and "
        f"{phrases.number(steps[-1].validation)} with all {len(steps)}. They chose the length, so "
        "quote the validated AUC above instead."
    )
    yield Figure(
        "symbolic-reduction",
        "AUC by the number of rules kept",
        "Each of five inner folds ran its own search and shortening, and was scored on the "
        "patients it left out. The optimistic line scores the final rules on the patients who "
        "chose them.",
        lambda axes: _draw_reduction(axes, result),
        size=(7.0, 3.3),
    )


def _other(result: Result) -> Blocks:
    """The length that does not predict."""
    if result.short.terms == result.full.terms:
        return
    key, other = ("full", result.full) if result.used == "short" else ("short", result.short)
    title = "Before shortening" if key == "full" else "After shortening"
    said = (
        f"These {phrases.count(len(other.terms), 'rule')} are shown for the record. They are not "
        "the risk equation, and no validated figure belongs to them. Their log-odds are "
        f"{phrases.significant(other.intercept, 5)} + {phrases.significant(other.scale, 5)} × "
        f'total. To use and validate them, set equation = "{key}" under [models.symbolic].'
    )
    yield _ranges(f"symbolic-{key}-ranges", f"{title} (not validated)", other, said)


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
            "This search is smaller than the paper's, which had a population of 20,000 and 100 "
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
            "To calibrate the risks, out-of-fold predictions multiplied the risk equation's scale "
            f"by {phrases.number(_used(result).shrinkage)}."
        )
    yield Text(text.strip(), "aside")
    rows = [
        [rate.name.capitalize(), "tuned" if rate.tuned else "fixed", phrases.fine(rate.value)]
        for rate in search.rates
    ]
    yield TextTable(
        "symbolic-rates", "Mutation rates", ["Mutation", "How set", "Rate"], rows, words=2
    )


def _ranges(name: str, title: str, equation: RuleEquation, said: str = "") -> TextTable:
    rows = []
    for v in equation.variables:
        label, source = phrases.with_unit(v.label, v.unit), _SOURCES[v.source]
        rows += [[label, band, source, str(points)] for band, points in v.bands if points]
        if v.blank is not None:
            rows.append([label, "blank", "", str(v.blank)])
    note = (
        f"{said} The points add up to the total. Any other value has 0 points, but a blank does "
        "not: unless it has a line here, take that variable's lowest and highest points, and "
        "read a range of risks."
    )
    header = ["Variable", "Range", "Cut from", "Points"]
    return TextTable(name, title, header, rows, note.strip(), words=3)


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
    axes.plot(terms, validation, label="Inner folds", marker=".", **plotting.line_style(0))
    axes.plot(
        terms, apparent, label="Own patients (optimistic)", marker=".", **plotting.line_style(1)
    )
    length = len(_used(result).terms)
    axes.axvline(length, color=plotting.INK, lw=0.8, ls=":", label="Risk equation")
    axes.axhline(0.5, color=plotting.GREY, lw=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="Rules kept", ylabel="AUC", xlim=(0.5, len(steps) + 0.5))
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)

"""Who was analysed, what was done to each column, and the organisms behind the events."""

from functools import partial

from matplotlib.axes import Axes

from graftwise.analyses import pathogens
from graftwise.intake.decisions import Kind
from graftwise.intake.sentences import ABOUT_ROWS
from graftwise.report import hidden, naming, phrases, plotting, prose
from graftwise.report.document import Blocks, Bullets, Figure, Text, TextTable, titled
from graftwise.report.figure_layout import grow, tidy, wrap
from graftwise.report.verdict.claims import cohort_size
from graftwise.study.results import ColumnSummary, Findings


@titled("patients", "Who was studied?")
def patients(findings: Findings) -> Blocks:
    yield Bullets(findings.notes)
    steps = findings.flow
    caption = "Rows left out at each step, in the order in which the steps were taken."
    caption = caption if len(steps) > 1 else "No row was left out."
    size = (5.0, 0.8 + 0.85 * len(steps))
    yield Figure("flow", "Flow of rows", caption, lambda axes: _draw_flow(axes, findings), size)
    cells = {
        "Step": [step.label for step in steps],
        "Left out": ["", *(hidden.count(step.removed) for step in steps[1:])],
        "Rows left": [hidden.count(step.rows) for step in steps],
    }
    note = f"Analysed: {cohort_size(findings)}.{hidden.why(cells.values())}"
    yield TextTable.of("flow", "From the table to the analysis", cells, note)


def _draw_flow(axes: Axes, findings: Findings) -> None:
    """The steps run down, with each exclusion to their right, and the outcomes at the foot."""
    last, width = len(findings.flow) - 1, axes.figure.bbox.width / axes.figure.dpi
    lines, x = 3, 0.2 if last else 0.5
    box = {"boxstyle": "round,pad=0.5", "facecolor": "#eaf3f9", "edgecolor": plotting.BLUE}
    aside = box | {"facecolor": "white", "edgecolor": plotting.GREY}
    join = partial(axes.plot, color=plotting.GREY, linewidth=1)
    write = partial(axes.text, ha="center", va="center", bbox=box)
    for place, step in enumerate(findings.flow):
        state = "remaining" if place else "assessed"
        text = f"Records {state}" if step.rows is None else f"{step.rows:,} records {state}"
        if place == last:
            text = f"{phrases.count(findings.rows, prose.unit(findings))} analysed"
        wrap(write(x, place, text), 0.34 * width)
        if place:
            join([x, 0.45], [place - 0.5] * 2)
            why = tidy(step.label).replace(" the filter: ", " the criterion: ")
            text = f"{hidden.count(step.removed, 'Some')} excluded\n{why}"
            text = why if step.label == ABOUT_ROWS[Kind.GATHERED_ROWS] else text  # none was lost
            reason = write(0.45, place - 0.5, text, ha="left", fontsize=8.5, bbox=aside)
            lines = max(lines, wrap(reason, 0.48 * width))
    outcomes = {
        f"with {naming.event(findings)}".replace(" within", "\nwithin"): findings.events,
        "without it": findings.rows - findings.events - findings.censored,
    } | ({"censored": findings.censored} if findings.censored else {})
    join([x, x], [0, last + 0.45])
    for place, (name, count) in enumerate(outcomes.items()):
        at = (place + 0.5) / len(outcomes)
        join([x, at, at], [last + 0.45, last + 0.45, last + 0.9])
        write(at, last + 0.9, f"{count:,}\n{name}", fontsize=8.5)
    grow(axes.figure, 11 * (lines - 3) * (last + 2))
    axes.set(xlim=(0, 1), ylim=(last + 1.25, -0.3))
    axes.set_axis_off()


@titled("checked", "What was decided about the table?")
def checked(findings: Findings) -> Blocks:
    if findings.decisions:
        yield Bullets([own.text for own in findings.decisions])
    if any(own.overruled_by for own in findings.decisions):
        yield Text(
            "To overrule a decision, use the app's Check screen. For a study file, the command "
            "graftwise check prints the line to add."
        )


@titled("columns", "What was done to each column?", folded=True)
def columns(findings: Findings) -> Blocks:
    summaries = sorted(findings.columns, key=lambda c: (not c.in_model, c.left_out is None))
    cells = {
        "Column": [c.name if c.label == c.name else f"{c.label} ({c.name})" for c in summaries],
        "Read as": [f"{c.type}, {c.unit}" if c.unit else c.type for c in summaries],
        "Use": [_use(c) for c in summaries],
        "Handling": [" ".join(f"{n.removesuffix('.')}." for n in c.notes) for c in summaries],
        f"Blank, of {findings.rows:,}": [_blank(c.missing, findings.rows) for c in summaries],
    }
    title = "The model's columns" if findings.external else "Every column of the table"
    note = hidden.WHY if any(c.missing is None for c in summaries) else ""
    yield TextTable.of("columns", title, cells, note, words=4)


def _blank(missing: int | None, rows: int) -> str:
    return hidden.WORD if missing is None else f"{missing:,} ({phrases.percent(missing / rows)})"


def _use(column: ColumnSummary) -> str:
    if column.left_out:
        return f"Left out. {column.left_out}"
    return "In the model" if column.in_model else "Offered, not chosen"


@titled("pathogens", "Which organisms were found?", folded=True)
def pathogens_section(findings: Findings, result: pathogens.Result) -> Blocks:
    counts = [*result.named.items(), ("Rarer organisms", result.rarer)]
    counts += [("Not recorded, or not a known name", result.unknown)]
    rows = [
        [name, hidden.count(n), "–" if n is None else phrases.percent(n / findings.events)]
        for name, n in counts
        if n != 0
    ]
    note = "An event with several organisms counts under each. Those of few patients are pooled."
    note += hidden.why(rows)
    yield TextTable("pathogens", "Organisms found", ["Organism", "Events", "Share"], rows, note)

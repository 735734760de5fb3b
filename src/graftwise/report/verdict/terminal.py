"""The verdict, the model and the main figures, as plain text."""

from graftwise.errors import Message
from graftwise.modelfile.model import Model
from graftwise.report import equation, group_table, hidden, naming, phrases
from graftwise.report.document import TextTable
from graftwise.report.verdict import judge
from graftwise.report.verdict.claims import cohort_size
from graftwise.study.results import Findings


def summary_lines(findings: Findings, model: Model) -> list[str]:
    """Its warnings come before any figure."""
    verdict = judge(findings)
    built = not findings.external or findings.external.update
    # On its own patients a model keeps its earlier figures, which must not stand beside these.
    is_apparent = findings.external and findings.external.same_patients
    when = None if naming.main(findings) else findings.use.horizon
    return [
        verdict.headline,
        *(Message("Warning: ", warning) for warning in findings.warnings),
        f"{findings.title}: {cohort_size(findings)}.",
        *([f"Time frame: {when}."] if when and when not in findings.title else []),
        "",
        *(f"{topic}: {text}" for topic, text in verdict.paragraphs()),
        "",
        *(_model_lines(model) if built else []),
        *_figures(findings),
        *_by_target(findings),
        *([] if is_apparent and not built else _at_threshold(model)),
        *([] if is_apparent and not built else _groups(findings, model)),
        "",
        model.use.notice,
    ]


def _figures(findings: Findings) -> list[str]:
    labels = {key: findings.name(key) for key in findings.models}
    width, lines = max(map(len, labels.values())), []
    for key, own in findings.models.items():
        figures = phrases.interval(own.auc, phrases.fine)
        if findings.external and key in findings.existing:
            figures = f"AUC {figures}"
        elif findings.external:
            figures = (
                f"AUC {figures}, slope {phrases.interval(own.slope)}, "
                f"Brier score {phrases.number(own.brier.estimate, 3)}"
            )
        lines.append(f"  {labels[key]:<{width}}  {figures}")
    if findings.external:
        return [*filter(None, [phrases.capitalised(naming.at(findings))]), *lines]
    return [f"Validated AUC{naming.at_main(findings)} (95% interval)", *lines]


def _by_target(findings: Findings) -> list[str]:
    """The model's own figures at each horizon or grade, as a given model was before any update."""
    if not findings.targets:
        return []
    figures = [own.models[findings.delivered] for own in findings.targets]
    columns = {
        "": [phrases.capitalised(own.name.label) for own in findings.targets],
        "Events": [hidden.count(own.events) for own in findings.targets],
        "AUC": [phrases.interval(own.auc) for own in figures],
    }
    if not findings.external or findings.external.gives_risk:
        columns["Brier skill"] = [phrases.interval(own.brier_skill) for own in figures]
        columns["Calibration slope"] = [phrases.interval(own.slope) for own in figures]
    title = f"{findings.performance.label}, {naming.everywhere(findings)}"
    return ["", title, *TextTable.of("", "", columns).as_text()]


def _at_threshold(model: Model) -> list[str]:
    if not (own := model.performance):
        return []
    lines = [phrases.blanks(own)]
    if model.parent and own.sensitivity.estimate is None:
        lines.insert(0, hidden.UPDATED_THRESHOLD)
    elif model.threshold_is_validated and model.columns:
        names = ("sensitivity", "specificity")
        figures = (f"{n} {phrases.interval(getattr(own, n), phrases.percent)}" for n in names)
        whose = "the updated model's" if model.parent else "its"
        at = phrases.risk(model.threshold or 0.0)
        at += f" for the risk {model.targets.words()}" if model.targets else ""
        lines.insert(0, f"At {whose} threshold of {at}: {', '.join(figures)}.")
    return [line for text in lines if text for line in ("", text)]


def _groups(findings: Findings, model: Model) -> list[str]:
    if why := findings.skipped.get("risk_groups"):
        return ["", f"Risk groups: {why}"]
    return ["", *group_table.as_text(model)] if model.groups else []


def _model_lines(model: Model) -> list[str]:
    if model.kind in ("linear", "equation"):
        terms = [f"  {row[1]:>12}  {row[0]}" for row in equation.table(model).rows]
        scale = "Log cumulative hazard" if equation.is_hazard(model) else "Log-odds"
        return [f"{scale} (the report gives each value's limits)", *terms, ""]
    if model.kind != "score":
        labels = ", ".join(column.label for column in model.columns)
        return [equation.description(model), f"  {labels}", ""]
    card = [
        f"  {phrases.with_unit(column.label, column.unit)}{phrases.mark(model, column.name)}: "
        + (item.rule or "; ".join(f"{band.label} = {band.points}" for band in item.bands()))
        + (f"; blank = {item.blank}" if item.blank is not None else "")
        for column, item in zip(model.columns, model.card.items, strict=True)
    ]
    return ["Points", *card, *filter(None, [phrases.seldom_chosen(model)]), ""] if card else []

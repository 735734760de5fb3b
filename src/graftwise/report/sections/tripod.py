"""Where a run helps with each item of TRIPOD+AI (Collins et al., 2024). The wording is ours."""

from collections.abc import Sequence

from graftwise.report.document import Blocks, Link, Section, Table, Text, titled

WHOLE, PART, OPEN = "In this report", "In part", "For the authors"
# Topic; the section that helps; what is left to the authors, or nothing.
_ITEMS = (
    ("Title", "", "Name the population, the outcome and the kind of study."),
    ("Abstract", "", "Summarise the study."),
    ("Background", "", "The clinical need, the intended users, and known inequalities."),
    ("Objectives", "", "Say whether you develop a model, test one, or both."),
    ("Data sources", "patients", "Where the data came from, why they suit, and their dates."),
    ("Participants", "patients", "The setting, who was eligible, and their treatments."),
    ("Data preparation", "columns", ""),
    ("Outcome", "patients", "Why this outcome, who assessed it, and whether blind."),
    ("Predictors", "columns", "Why these, and how, when and by whom they were measured."),
    ("Sample size", "sample-size", ""),
    ("Missing data", "columns", ""),
    ("Analysis", "method", ""),
    ("Class imbalance", "method", ""),
    ("Fairness", "subgroups", "Which groups matter here, and what you did about differences."),
    ("Model output and threshold", "decisions", ""),
    ("Training against test data", "method", "Any difference in setting, criteria or measurement."),
    ("Ethical approval", "", "The committee, and consent or its waiver."),
    ("Open science", "method", "Funding, conflicts, protocol, registration, and access to data."),
    ("Patient involvement", "", "How patients and the public took part, if they did."),
    ("Flow and characteristics", "patients table-one", ""),
    ("Numbers in each analysis", "patients", ""),
    ("The model in full", "model", ""),
    ("Performance", "ranking calibration subgroups centres", ""),
    ("Updating", "updating", ""),
    ("Interpretation", "", "What the results mean, for fairness too."),
    ("Limitations", "", "Bias, uncertainty, and how far the results carry."),
    ("Use in care", "", "Handling poor inputs, the skill needed, and next steps."),
)


_EXTERNAL = {
    "Training against test data": ("case-mix method", "Any difference in setting or measurement."),
    "Flow and characteristics": ("patients case-mix", ""),
    "Sample size": ("patients", "Why this many patients are enough."),
}


@titled("tripod", "TRIPOD+AI list", folded=True)
def tripod(sections: Sequence[Section], external: bool = False) -> Blocks:
    titles = {section.key: section.title for section in sections} | {"model": "The first screen"}
    rows = []
    for number, (topic, keys, rest) in enumerate(_ITEMS, 1):
        keys, rest = _EXTERNAL.get(topic, (keys, rest)) if external else (keys, rest)
        found = [key for key in keys.split() if key in titles]
        if "table-one" in keys and "table-one" not in found:
            rest = "The patients' characteristics: Table 1 did not run."
        if keys == "updating" and not found:
            state, rest = WHOLE, "No model was updated."
        elif keys and not found:
            state, rest = OPEN, rest or "The analysis that answers it did not run."
        else:
            state = OPEN if not found else PART if rest else WHOLE
        where = Link(titles[found[0]], found[0]) if found else ""
        also = "".join(f"See also: {titles[key]} " for key in found[1:])
        rows.append([f"{number}. {topic}", state, where, (also + rest).strip()])
    yield Text(
        "This points to where each item's material is. It does not make a manuscript comply: "
        "check yours against the statement itself (Collins et al., BMJ 2024)."
    )
    yield Table("tripod", "TRIPOD+AI items", ["Item", "State", "Where", "Notes"], rows, words=4)

"""What ran, for the statistician who checks it."""

from graftwise.report import phrases
from graftwise.report.document import Section, Text
from graftwise.study.results import Findings


def method(findings: Findings) -> Section:
    design = findings.design
    times = f", repeated {design.repeats} times" if design.repeats > 1 else ""
    grouped = (
        f' Rows with the same "{design.grouped_by}" were held out together.'
        if design.grouped_by
        else ""
    )
    paragraphs = [
        f"Validation was by stratified {design.folds}-fold cross-validation{times}. Everything "
        "learned from data (imputation, cut-points, the choice of variables, tuning and the "
        f"threshold) was learned again in each training set.{grouped} The figures therefore "
        "describe the procedure; the delivered model is that procedure applied to every patient.",
        "The AUC is the mean over folds. Intervals come from each patient's influence on a "
        f"measure, with variances multiplied by {phrases.number(design.widening)} because the "
        "folds share training patients (after Nadeau and Bengio, 2003).",
        "The points score was found by a search for the few rules that best reproduce a shrunken "
        "additive model and a random forest, and then rounded to whole points.",
        f"Graftwise {findings.graftwise}, seed {findings.seed}. The study.toml beside this report "
        "repeats the run.",
    ]
    return Section("method", "How was it done?", [Text(p) for p in paragraphs], folded=True)

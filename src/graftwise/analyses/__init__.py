"""Analyses beside the validation: parts that any study can ask for under `[analyses]`.

Each is a module named in `catalogue.ANALYSES`, with:

- `Options`, a `Record`: its table in the study file;
- `Result`, a `Record`: its part of `results.json`, which holds no patient's data;
- `wanted(context) -> bool`: whether it runs when the study does not say;
- `analyse(context, options) -> Result`, which raises `Skipped` if the study lacks what it needs;
- optionally `check(cohort, options)`, which refuses bad options before any fitting.

The module of the same name in `graftwise.report.sections` shows the result.
"""

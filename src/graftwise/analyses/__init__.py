"""The parts of a study's results beside its validation, such as Table 1 or the subgroups.

A study file asks for them under `[analyses]`. Each has a module here, which ends by stating it as
a `base.Analysis`. `catalogue` lists those in the report's order, checks their options and runs
them. An analysis reads a `base.Context` (the cohort, the models and their held-out risks), and
returns a record for `results.json`, with any tables that must stay in `private/`.
`graftwise.report.contents` names the section that shows that record.
"""

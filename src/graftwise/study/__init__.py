"""Running a study: from a cohort to its findings, its model file and its private tables.

`run` fits and validates the models, and then runs the analyses. `description` and `provenance` say
what the cohort and the run were, `results` is the record of it all, and `export` makes the model
file. `external` does the same for a given model on another hospital's table. `recipes` and
`simulated` hold the papers' study files, and invented cohorts to try them on. Nothing here
writes a run folder: `graftwise.api` does.
"""

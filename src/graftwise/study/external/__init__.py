"""External validation: judge a given model on another hospital's table, and on request update it.

`mapping` says how that table answers to the model, and `scope` which of its horizons or grades can
be judged there; `refocus` restates the model if its main one cannot. `cohort` reads the table and,
through `predictors`, scores each row; `beside` and `rivals` add the scores to beat. `overlap`
settles, with `linkage`, whether the patients are new to the model. `run` then gathers the figures
(`measures`), the comparison of the two cohorts (`description`) and any update (`updating`, which
calls on `recalibration` and may on `refit`), and `export` makes the model file.
"""

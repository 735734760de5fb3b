"""A cohort file as it travels with a model, and builds another hospital's table.

`capture` takes from a finished build what may be sent on, and `words` says what each value is.
`parts` cuts that down to a model's columns. At the other hospital, `overlay` lays the names that
are used there over it, and `survey` looks in the files for what is still missing. `questions` asks
for all of that at once, and `run` builds the table.

They work on a cohort file's content as nested dictionaries, which `CohortFile` checks at the end.
"""

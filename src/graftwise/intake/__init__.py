"""From a table and a study's settings to the rows and columns that will be modelled.

`reading` loads the table, with any `dictionary`, and adds derived columns. `cases` then makes codes
for "missing" blank (`blanking`), sets aside what the study rules out (`exclusions`), applies the
filters (`rows`), finds the `patients` and which of their rows count (`repeated_rows`), and reads
the `outcome`. `cohort` goes on to judge each remaining column (`centre`, `predictors`, `leaks`).

Each step records what it settled as a `Decision`, and `sentences` puts those into words. Where the
table does not show what it means, a step asks a `Question` instead. `check` gives both to a user.
"""

"""From a table and a study's settings to the rows and columns that will be modelled.

`reading` loads the table and adds derived columns. `cohort.assemble` then applies the filters
(`rows`), reads the `outcome`, sets aside what the study rules out (`exclusions`), finds the
`patients` (`identifiers`, `similar_rows`) and which of their rows count (`repeated_rows`), and
judges each remaining column (`predictors`, `leaks`, `analytes`).
Each step records what it settled as a `Decision`, and `sentences` puts those into words. Where the
table does not show what it means, a step asks a `Question` instead. `check` gives both to a user.
"""

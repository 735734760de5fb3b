"""From a table and a study's settings to the rows and columns that will be modelled.

`reading` loads the table and adds derived columns. `cohort.assemble` then applies the filters
(`rows`), reads the `outcome`, sets aside what the study rules out (`exclusions`), finds the
patients (`identifiers`), and judges each remaining column (`predictors`, `leaks`, `analytes`).
Each step records what it settled as a `Decision`, and `sentences` puts those into words. `guesses`
asks the same steps about a table that has no study file yet.
"""

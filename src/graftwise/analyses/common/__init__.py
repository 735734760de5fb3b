"""What several analyses share.

`columns` turns a cohort's column into numbers or levels, and puts it in groups that may be shown.
`grades` finds the numbers that are better counted. `terms` makes the terms of a regression, in the
natural `steps` of each number. `ratios` turns its fits into odds or hazard ratios, through
`imputation` where the terms have blanks.
"""

"""What several analyses share.

`columns` turns a cohort's column into numbers or levels, and puts it in groups that may be shown.
`terms` makes the terms of a regression from those.
"""

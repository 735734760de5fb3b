"""A study's columns one by one, for a user who is going through them.

`values` describes what a column holds. `standing` says whether it is a predictor, and what the
check found or suggests. `changes` gives the settings for a user's choice, and refuses one that
could not work.
"""

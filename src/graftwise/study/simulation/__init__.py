"""Replaying a waiting list's history under several policies.

`run` is the way in. It splits the patients in two, and for each refit fits the policies' models,
the `judge` and `acceptance` to resampled patients, and then replays the history. `life_years` says
what is counted, and `intervals` turns the replays' totals into estimates. `summary` tallies each
replay's fates, and `results` is the record of it all.
"""

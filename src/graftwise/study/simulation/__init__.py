"""Replaying a waiting list's history under several policies.

`run` is the way in, and `replays` shares the work out. Each of the `refits` splits and resamples
the patients, and fits the policies' models, the `graft_judge`, the `waiting_judge` and
`acceptance`, which learns from the `offers` that the history implies. `terms` and `poisson` serve
those three. `life_years` turns a replay's spells into `fates`, `summary` tallies them, `intervals`
gives their limits, and `results` is the record.
"""

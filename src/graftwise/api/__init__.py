"""What each command does, and saving it safely.

There is a module for each: `study`, `study_draft`, `validate`, `predict`, `scores`, `cohort` and
`match`. Each checks what it is given, calls the packages below, and writes through
`destinations`, so that nothing of the user's is lost. None of them prints, or names a flag.

`results` saves a run folder, and `cohort_starter` words the study file that `cohort` writes.
"""

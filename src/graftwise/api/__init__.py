"""What each command or screen does, and saving it safely. Nothing here prints, or names a flag.

A command has a module: `study`, `study_draft`, `edit`, `validate`, `predict`, `scores`, `cohort`,
`match` and `simulate`. Each checks what it is given, calls the packages below, and writes through
`destinations`, so that nothing of the user's is lost.

- A run folder is saved by `results` or `simulation_results`, opened again by `earlier_run`, and
  packed for sending by `sendable`.
- A table that is made from a hospital's exports passes through `built`, `exports` and
  `cohort_starter`.
- The app's screens rest on `columns`, `calculations` and `mapping` for a table; on `stepwise`,
  `compare` and `changes` for a run; and on `examples`, `model_copies` and `rehearsal`.
"""

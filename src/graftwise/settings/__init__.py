"""The study file: everything that defines a study, as checked records.

`study_file` reads and writes the TOML, and `study.Settings` checks its content. The mapping file
and a typed-in model reuse its sections. `catalogue` names the models that a study may ask for, and
`threshold` says how the risk that counts as positive is chosen.
"""

"""The study file: everything that defines a study, as checked records.

`study_file` reads and writes the TOML, and `study.Settings` checks its content. Each of the larger
tables has a module of its own, and the mapping file and a typed-in model reuse some of them.
`catalogue` names the models that a study may ask for.
"""

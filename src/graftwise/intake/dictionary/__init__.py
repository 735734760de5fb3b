"""A data dictionary: what a table's owners have written down about each of its columns.

`sheet` reads the file. `redcap` and `plain` each turn one kind of it into an `Entry` for each
column. `applied` lays the entries under the study's own settings and reads the table by both;
`logic` tells it in which rows REDCap did not show a field.
"""

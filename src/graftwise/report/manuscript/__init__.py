"""A run as a paper: `manuscript.docx`, and `supplement.docx` for all that does not fit in it.

`contents` sets the parts in order. The methods are the report's own; `abstract`, `results` and
`model` write the rest, and `tables` makes the main tables. They cite tables and figures through
`exhibits`, which numbers them and places each after its first mention. `word` then lays both
documents out, with the PNG files that the report has already drawn.
"""

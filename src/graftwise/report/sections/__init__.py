"""The report's sections. Each turns part of a run's `Findings` into text, tables and figures.

An analysis has a module of its own name, with `section(findings, result)`. The other modules show
the validation itself. `graftwise.report.contents` puts them all in order.
"""

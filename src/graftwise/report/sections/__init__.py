"""The report's sections. Each turns part of a run's `Findings` into text, tables and figures.

There is a module for each topic. An analysis's section is a function of the findings and of its
own result. `graftwise.report.contents` says which one that is, and puts them all in order.
"""

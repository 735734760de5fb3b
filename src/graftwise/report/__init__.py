"""A run's results as pages, figures and documents. Nothing here computes a statistic.

`verdict` words what the figures allow one to say. Each module of `sections` turns part of the
results into the plain blocks of `document` (text, tables and figures), and `contents` orders them.
`report` then draws the figures with `plotting`, fills the page with `pages`, and writes the tables
with `office`. The calculator and the printable card need only the model file.
"""

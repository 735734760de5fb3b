"""A run's results as pages, figures and documents. Nothing here computes a statistic.

`verdict` words what the figures allow one to say. Each module of `sections` turns part of the
results into the plain blocks of `document` (text, tables and figures), and `contents` orders them.
`report` then draws the figures with `plotting`, fills the page with `pages`, and writes the tables
with `office`. The calculator and the printable card need only the model file.
"""


def preload() -> None:
    """Load the libraries, fonts and templates that saving a run needs, ahead of time.

    It draws a figure, and matplotlib's settings are global: no other thread may draw meanwhile.
    """
    from graftwise.report import document, pages, plotting, report  # noqa: F401

    pages.compile_templates()
    sample = document.Figure("", "", "", plotting.in_percent, (1.5, 1.5))
    plotting.render(sample, simulated=False, png=True)

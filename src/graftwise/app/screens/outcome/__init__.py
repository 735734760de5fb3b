"""The Outcome screen: what is to be predicted.

`kinds` changes between a yes or a no, a time and a grade. `event`, `timing` and `grades` each show
and save their part of it, and `recipes` what a paper's method needs.
"""

from graftwise.app.screens.outcome.routes import router

__all__ = ["router"]

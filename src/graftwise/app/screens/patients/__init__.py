"""The Patients screen: in whom the score is used, and at what moment."""

from graftwise.app.screens.patients.routes import router

__all__ = ["router"]

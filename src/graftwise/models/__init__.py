"""Estimators, each with its kernel beside it."""

"""Judging a given model on another table, and updating it."""

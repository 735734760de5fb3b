"""Simulated cohorts with a known true risk. No row is a real patient."""

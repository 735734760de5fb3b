"""The public Study and Results."""

"""A waiting list's past: its listings, status updates, donors and transplants.

`settings` is the content of a `simulation.toml`, and `records` holds the checked `History`.
"""

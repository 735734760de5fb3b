"""A run, some donors and a waiting list, read and ranked."""

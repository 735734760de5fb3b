"""A waiting list's past: its listings, status updates, donors and transplants.

`read.read_history` is the way in, given the `settings` of a `simulation.toml`. Each `file` finds
its columns by the names in `words.toml`, and `values` reads their numbers and units. `events` joins
the files by their `identifiers` and refuses what cannot have happened, `people` and `updates`
complete what is known of everyone, and `records` holds the result.
"""

"""How a user's own files would be read, shown so that a person can confirm or change it.

`columns` sets a table's columns beside a model's, and `outcome` does the same for its outcome.
`offer` does it for a waiting list and a donor, and `history` for the files of a simulation. All of
them quote cells, so they are only for the files' owner.
"""

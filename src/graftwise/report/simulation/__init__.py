"""The report of a simulation, for an allocation committee.

`verdict` words its first screen and the terminal's summary. `policies`, `history`, `benefit` and
`methods` are its sections, which `page` puts together and saves. `embedded` is for the app.
"""

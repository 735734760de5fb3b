"""An offer, for the team that must decide.

`page` lays a ranking out for a browser, a terminal or the app. `benefit` words the years that a
model of benefit expects, and `methods` says how the order was reached.
"""

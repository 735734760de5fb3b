"""Changing a finished card, with figures that still carry the optimism of its search.

`changes` applies a study's edits to the card, and `learning` finds the cut-points and points that
the user left open. `replay` makes the same changes to the card of every fold. `novelty` says how
much of a new item's link with the outcome may count there, since the user chose it after seeing
everyone. `risks` gives the edited totals their risks, at every time or grade that the original had.
`costs` compares the cards at each target, and `run` makes a whole run of the last one. All of them
read the patients through `rows`.
"""

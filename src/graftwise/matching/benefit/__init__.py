"""Transplant benefit: the years expected with this graft, less those expected with none.

`columns` names what is known at an offer, and `terms` turns it into the numbers that the two
survival models add up. `weights` allows for transplant removing those who worsen, `courses` takes
over where weights cannot, and `follow_up` follows the list's cross-sections with both. A `design`
holds all this for one history, and `poisson` fits the `curves` to it, for any weighting of the
patients. The simulator takes a fit as `tables`. An offer takes the stored `model`, which gives a
`forecast` and loads no compiled code. `support` says which pairs are unlike those seen, and
`validation` tests both models.
"""

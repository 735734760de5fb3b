"""The evidence that a model may put a candidate ahead of a sicker one.

A study gathers it. `donor_or_recipient` says whose each column is, and `interaction` tests the
model against the rival in `additive`. A model that passes is given `refits` and `usual_livers`.
`stored` is the file that carries all this to an offer.
"""

"""An offer: a waiting list ranked for some donors, with a reason for every candidate.

`ranking` runs the steps. `pairs` sets each donor beside each candidate, and `eligibility` rules
pairs out. `model_inputs` finds the model's columns in the two files, and `forecasts` predicts from
them. Once a policy has given the order, `reasons` words it for `ranking`'s table.
"""

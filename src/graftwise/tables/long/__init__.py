"""Tables too long to hold.

`batches` gives a few columns of a tidy export, at Arrow's speed, for `cohort`. `pieces` keeps every
column and blank row, and `census` types them, so that the output of `predict` lines up with its
input. Both open their file through `files`.
"""

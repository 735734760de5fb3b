"""Formulas for those who would rather not write one: published scores, and the usual sums.

A `Calculation` of the `catalogue` has slots, and each is filled by a `Pick`: a column with its
unit, or one value for everyone. `matching` suggests the picks and refuses a wrong one. `spelling`
turns them into an ordinary formula, and back. `preview` shows what a formula comes to, and `uses`
finds what rests on a derived column.
"""

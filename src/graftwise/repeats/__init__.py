"""A table with several rows for each patient, as one row a patient.

A model file holds its study's rule for making one row. `validate`, `predict` and `Model.predict`
apply it, and `predict` gives one line for each patient, with the values that it took. A patient who
had left by the moment gets no risk. A wrong entry is never passed over: whatever would rest on it
gives a range of risks. An identifier in merged cells is filled down. The file is read whole, and
not streamed.

A mapping file names the new table's `patient` and `order` under `[data]`. It maps each raw column
once, so that `lactate = { from = "LAC" }` serves `lactate_change` too.

A table that already has one row for each patient is taken to hold the summaries, and its follow-up
`time` still counts from the start. With `rows = "all"` in the mapping, every row and its time are
taken as they stand.
"""

# `order` puts each patient's rows in order. `timeline` places them against the moment of use, and
# says which were known by then. `one_row` takes from those the first value, the highest, the slope
# and so on. A study and a stored model both go this way, so their values mean the same.

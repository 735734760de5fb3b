"""A table with several rows for each patient, as one row a patient.

`order` puts each patient's rows in order. `timeline` places them against the moment of use, and
says which were known by then. `one_row` takes from those the first value, the highest, the slope
and so on. A study and a stored model both go this way, so their values mean the same.
"""

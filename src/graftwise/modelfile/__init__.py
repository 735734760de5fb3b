"""The model file: a fitted model as plain data, and the risks that it gives.

`loading.load_model` opens a `model.json`, or a publication's model typed as TOML (`published`). A
`Model` holds its `columns`, its `parameters` of one kind or another, and the record of its
`development`, and is refused if it is damaged. `card` is the points card, which the estimators
build too. The parameters give the risk of one horizon or grade, and `targets` gives any others.

A table of new patients takes the model's `names` and codes in `translation`, with the help of a
`mapping`. `check` stops at a column that is wrong as a whole, by its stated `units` or the `shifts`
in its values, and `asking` words the question. Repeated rows become one for each patient in
`raw_rows` and `reduced`. `inputs` then sees whether each value is `possible`, and `prediction`
gives a risk or a range.

Nothing here loads scikit-learn or numba, so that giving a risk starts quickly.
"""

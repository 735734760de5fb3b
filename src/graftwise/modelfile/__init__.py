"""The model file: a fitted model as plain data, and the risks that it gives.

`model.load_model` opens a `model.json`, or a publication's model typed as TOML (`published`). A
`Model` holds its `columns`, its `parameters` of one kind or another, and the record of its
`development`, and is refused if it is damaged. New patients pass through `inputs`, which
checks each value's `units` and whether it is `possible`, and then through `prediction`, which gives
a risk or a range. `card` is the points card, which the estimators build too.

Nothing here loads scikit-learn or numba, so that giving a risk starts quickly.
"""

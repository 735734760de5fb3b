"""What a model learns about its predictors before it is fitted, from training rows only.

`variables` learns what each of the `typed_columns` is and encodes it, and `preparation` screens out
those that hold too little. A card then cuts the rest into `bins` or `rules` at round `cuts`. Any
other model reads a complete `matrix` of features, whose blanks take one value or an `imputation`.
"""

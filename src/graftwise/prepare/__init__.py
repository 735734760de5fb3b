"""What a model learns about its predictors before it is fitted, from training rows only.

`variables` learns what each raw column is and encodes it as numbers, and `screening` drops those
that hold too little, as the study's `preparation` asks. That gives the `training` rows. A card then
cuts them into `bins` or `rules` at round `cuts`. Any other model reads a complete `matrix` of
`features`, whose blanks are filled by one value, by `chained` equations or by `draws`.
"""

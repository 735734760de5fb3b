"""The one resampling engine, and the performance that it measures.

A `sample` holds the predictors, the outcome and the patients. The `engine` has `fitting` refit each
model on each split, spread over the `workers`, and collects the risks of the rows held out. Then
`summary` turns those risks into a model's performance, one target at a time, with `intervals`,
`curves` and the figures `at_threshold`. The other modules judge the same risks in `subsets` of the
patients, between centres, or by a card's `totals`; or they refit by the `bootstrap`. The workers
are this process and its `crew`, or a `cluster`.
"""

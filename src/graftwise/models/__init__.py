"""The estimators: scikit-learn classifiers that take a raw frame.

`base.RiskModel.fit` encodes and screens the columns, puts the rows in a fixed order, and hands them
to a subclass as `Training`. `catalogue` makes an estimator from its key in a study file.

The larger methods have a subpackage each: `point_score`, `symbolic`, `stable` and `pareto`. Every
other model is one module, built on `design_matrix`, `linear` or `tree_model`, and on `tuning` if it
chooses its settings. `newton`, `binned_tree`, `fast_math` and `lanes` are the compiled parts.

`joint` has the bases of those that learn the whole follow-up, or every grade, at once: the cards in
`point_score`, the regressions in `joint_equations` with their `likelihoods`, and `joint_forests`.
"""

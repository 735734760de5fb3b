"""A fitted estimator and its cohort, turned into what `portable` stores."""

"""The models that a study can name, with their labels. `models.catalogue` has their estimators."""

MODELS = {
    "score": "Points score",
    "logistic": "Ridge logistic regression",
    "forest": "Random forest",
    "boosting": "Boosted trees",
    "lasso": "L1 logistic regression",
    "svm": "Support vector machine",
    "symbolic": "Risk equation",
    "stable": "Stable logistic regression",
    "pareto": "Pareto network",
    "multiple": "Multiple logistic regression",
    "logitboost": "Simple logistic (LogitBoost)",
    "tree": "Pruned decision tree",
    "model-tree": "Logistic model tree",
    "bayes": "Naive Bayes",
    "mlp": "Multilayer perceptron",
    "top-forest": "Forest on its top variables",
    "majority": "Majority class",
}
NOUNS = {"score": "score", "symbolic": "risk equation"}  # in a sentence; any other is a "model"
DEFAULT_MODELS = ("score", "logistic", "forest", "boosting")

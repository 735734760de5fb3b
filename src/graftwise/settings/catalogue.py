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
    "cox": "Penalised Cox regression",
    "survival-forest": "Survival forest",
    "proportional-odds": "Penalised proportional odds",
    "ordinal-forest": "Ordinal forest",
}
FINE_GRAY = "Penalised Fine-Gray regression"
# Those that learn the whole follow-up, or every grade, at once. They are the score's comparators
# in a study with several horizons or grades.
JOINT_MODELS = {
    "horizons": ("cox", "survival-forest"),
    "grades": ("proportional-odds", "ordinal-forest"),
}
NOUNS = {"score": "score", "symbolic": "risk equation"}  # in a sentence; any other is a "model"
DEFAULT_MODELS = ("score", "logistic", "forest", "boosting")


def label_of(key: str, competing: bool) -> str:
    """With a `competing` event, Cox's model becomes Fine and Gray's."""
    return FINE_GRAY if key == "cox" and competing else MODELS[key]

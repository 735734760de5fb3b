"""Attribution: what drives a model's risks, as data."""

from graftwise.explain.shapley import Attribution, shap_values

__all__ = ["Attribution", "shap_values"]

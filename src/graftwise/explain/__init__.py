"""Attribution: how far each variable moves each patient's risk, as SHAP values.

`shapley.shap_values` takes any fitted model. It works out those of cards and equations directly,
and hands trees and all other models to the shap library.
"""

from graftwise.explain.shapley import Attribution, shap_values

__all__ = ["Attribution", "shap_values"]

"""Folds that keep a patient's rows together and ignore the order of the file.

`order` sorts rows by a hash of their values and numbers the patients. `folds` then deals those
patients into folds, so that one seed gives the same folds however the file was sorted.
"""

from graftwise.splits.folds import Split, repeated_folds, stratified_folds
from graftwise.splits.order import canonical_order, row_keys

__all__ = ["Split", "canonical_order", "repeated_folds", "row_keys", "stratified_folds"]

"""Whether a few exact rules are the whole truth, as when a protocol's own limits decide an outcome.

`few_rules` poses the question. `search` is a compiled beam search over every rule on offer, which
guesses each rule's worth with `screen` and refits on `patterns` of patients.
"""

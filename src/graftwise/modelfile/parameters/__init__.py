"""The `parameters` of a model file: a record for each `kind` of model, which gives its risks.

Every kind has the same methods, which take the model's columns:

- `check(columns)` raises `ValueError` if its parts do not fit together.
- `risks(columns, values, unknown, span)` scores encoded values, rows x columns. `unknown` marks
  those that cannot be scored. Where some stand in for bounds, `span` holds all that each could be.
- `scores_blank(name)` says whether a blank in that column still gives one risk, and
  `scored_as(column)` says how, in words that follow "is blank, and".
- `recalibrated(line)` is a copy whose log-odds have passed through that line.
"""

from graftwise.modelfile.parameters.card import CardParameters
from graftwise.modelfile.parameters.equation import EquationParameters
from graftwise.modelfile.parameters.linear import LinearParameters, NetworkParameters
from graftwise.modelfile.parameters.trees import TreeParameters

Parameters = (
    CardParameters | LinearParameters | EquationParameters | TreeParameters | NetworkParameters
)

"""From a hospital's exports, with many rows for each patient, to a table for a study.

`settings` holds the cohort file, which `draft` can guess, and `build` runs it. `sources` reads each
export, and `patients` numbers the people in it. A definition has four parts. `index_file` says who
has a row, and from when. `moments` says when the model is used, and who is still at risk then.
`histories` gives what was known by then. `follow_up` and `outcome` find what happened next.
`index_rows` takes the rows through those steps, and `log` counts what became of each on the way.

An event is a patient, a time and whatever describes it. The subpackage `infection` makes one kind
of event from cultures, and only `settings`, `build` and `draft` know of it.
"""

from graftwise.cohort.build import Extract, extract
from graftwise.cohort.infection.dataframes import audit, episodes
from graftwise.cohort.infection.rules import RuleSet
from graftwise.cohort.settings import CohortFile

__all__ = ["CohortFile", "Extract", "RuleSet", "audit", "episodes", "extract"]

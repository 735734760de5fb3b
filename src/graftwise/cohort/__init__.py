"""From a hospital's exports, with many rows for each patient, to a table for a study.

`settings` holds the cohort file, which `draft` can guess, and `build` runs it. `sources` reads each
export, and `patients` numbers the people in it. `index_times` turns events into the table's rows.
`features` describes each row by what was known at its index time, from `labs` through `windows`,
and `follow_up` finds what happened next. `log` counts what became of every row on the way.

An event is a patient, a time and whatever describes it. The subpackage `infection` makes one kind
of event from cultures, and only `settings`, `build` and `draft` know of it.
"""

from graftwise.cohort.build import Extract, extract
from graftwise.cohort.infection.dataframes import audit, episodes
from graftwise.cohort.infection.rules import RuleSet
from graftwise.cohort.settings import CohortFile

__all__ = ["CohortFile", "Extract", "RuleSet", "audit", "episodes", "extract"]

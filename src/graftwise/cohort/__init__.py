"""From a laboratory system's exports to a study table: episodes and windows, as data."""

from graftwise.cohort.assembly import Extract, extract
from graftwise.cohort.frames import audit, episodes
from graftwise.cohort.rules import Rules
from graftwise.cohort.settings import CohortFile

__all__ = ["CohortFile", "Extract", "Rules", "audit", "episodes", "extract"]

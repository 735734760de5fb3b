"""Write files so that a failure, a full disk or a killed process leaves no part of one.

`staging` gives each command a locked, hidden folder to write in. `moves` then puts the outputs in
place, and undoes that if it is cut short. Before any write, what a killed process left is cleared:
by `staging`, or by `first_release` if that process was release 0.1.1.
"""

from graftwise.saving.litter import is_litter
from graftwise.saving.staging import clear_leftovers, disk_is_full, is_vacant, scratch, staged

__all__ = ["clear_leftovers", "disk_is_full", "is_litter", "is_vacant", "scratch", "staged"]

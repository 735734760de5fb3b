"""Write files so that a failure, a full disk or a killed process leaves no part of one."""

from graftwise.saving.litter import is_litter
from graftwise.saving.staging import clear_leftovers, disk_is_full, is_vacant, scratch, staged

__all__ = ["clear_leftovers", "disk_is_full", "is_litter", "is_vacant", "scratch", "staged"]

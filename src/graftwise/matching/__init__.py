"""Who is offered an organ, and why. Arrays in, data out."""

from graftwise.matching.allocation import Offer, Queue, Rules, allocate
from graftwise.matching.guard import Forecast, Outlook, Trust
from graftwise.matching.rule import Margins, choose

__all__ = [
    "Forecast",
    "Margins",
    "Offer",
    "Outlook",
    "Queue",
    "Rules",
    "Trust",
    "allocate",
    "choose",
]

"""Who is offered an organ, and why. Arrays in, data out."""

from graftwise.matching.policies.allocation import Offer, Queue, Rules, allocate
from graftwise.matching.policies.published_rule import Margins, choose
from graftwise.matching.policies.shortlist import Forecast, Outlook, Trust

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

"""The Columns step: the `listing` of all of them, and the `detail` of one.

`rows` gathers what is shown of each, `view` picks those to show, and `saving` tries a change on
the table before it writes it.
"""

from fastapi import APIRouter

from graftwise.app.screens.columns import detail, listing

router = APIRouter()
router.include_router(listing.router)
router.include_router(detail.router)

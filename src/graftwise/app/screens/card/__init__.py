"""Working on a run's card.

`opened` reads the run, or says why its card cannot be changed. `editing` is the screen of items and
risk groups: `entered` turns one of its forms into a change, and `pending` keeps the changes until
they are saved. `size` orders a card of another size.
"""

from fastapi import APIRouter

from graftwise.app.screens.card import editing, size

router = APIRouter()
router.include_router(editing.router)
router.include_router(size.router)

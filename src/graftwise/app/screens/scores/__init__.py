"""The scores to beat and the derived columns: `listing` shows them, and `editor` fills one in."""

from fastapi import APIRouter

from graftwise.app.screens.scores import editor, listing

router = APIRouter()
router.include_router(listing.router)
router.include_router(editor.router)

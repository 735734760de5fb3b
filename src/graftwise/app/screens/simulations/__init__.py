"""Waiting lists: replaying one's history under several policies.

Each is a folder with an ordinary `simulation.toml` (`folders`), and `listing` starts and deletes
them. Its screens are `files`, `columns`, `policies` and `results`. `trial` holds what the library
makes of the files as they stand.
"""

from fastapi import APIRouter

from graftwise.app.screens.simulations import columns, files, listing, policies, results

router = APIRouter()
for screen in (listing, files, columns, policies, results):
    router.include_router(screen.router)

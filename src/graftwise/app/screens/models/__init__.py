"""Using a model: validating it on another table, scoring new patients, and ranking a list.

`shelf` finds the models, and `listing` shows them. Each use of one is a folder (`uses`), which gets
its tables on the first screen (`files`, `donor`). The second (`matching`) keeps the user's choices
in an ordinary mapping (`column_choices`, `outcome_choices`, `offer_choices`) and shows what the
library makes of them (`trial`). A job then does the work, and `results` shows it.
"""

from fastapi import APIRouter

from graftwise.app.screens.models import donor, files, listing, matching, results

router = APIRouter()
for screen in (listing, files, donor, matching, results):
    router.include_router(screen.router)

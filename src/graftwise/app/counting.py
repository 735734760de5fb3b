"""The counts that follow each choice of outcome and patients, worked out in the background."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from graftwise.app.latest import Latest
from graftwise.app.readings import NO_OUTCOME, file_of, reading_of
from graftwise.app.workspace import StudyFolder
from graftwise.errors import Cancelled, InputError
from graftwise.intake.counts import Counts, count_cases, filter_flow
from graftwise.intake.dictionary.applied import read_described
from graftwise.settings.study import Settings, section
from graftwise.study.recipes import with_recipe
from graftwise.tables.kept import stamp

AT_ONCE = 0.15  # seconds that a page waits for them; after that it fetches them itself
_COUNTS = Latest[Counts]()
_WORDS_ONLY = ("title", "use")


def counts_of(study: StudyFolder, wait: float = AT_ONCE) -> Counts | None:
    """As the study now stands, or None if they are not ready in `wait` seconds.

    What is only words is left out, so that typing a name does not start the count again.
    """
    content, file = study.located()
    content = {key: own for key, own in content.items() if key not in _WORDS_ONLY}
    if "label" in (outcome := section(content, "outcome")):
        content["outcome"] = {key: own for key, own in outcome.items() if key != "label"}
    files = (file, *filter(None, [section(content, "data").get("dictionary")]))
    version = repr(content), *(stamp(Path(own)) for own in files)
    future = _COUNTS.ask(study.path, version, lambda between: counts_for(study, content, between))
    try:
        return future.result(wait)
    except (TimeoutError, Cancelled):
        return None
    except Exception:  # such as a lack of memory, which need not come again
        _COUNTS.forget(study.path)
        raise


def counts_for(
    study: StudyFolder, content: dict[str, Any], between: Callable[[], None] = lambda: None
) -> Counts:
    """Until the outcome is whole, only the filters are counted."""
    try:
        settings = Settings.checked(with_recipe(content), "The study")
        return count_cases(*read_described(file_of(study), settings), between)
    except InputError as error:
        fault = error.replace()  # without its traceback, which holds whole tables
    table, settings, _ = reading_of(study)
    try:
        settings = settings.updated(NO_OUTCOME | {"filters": content.get("filters")})
    except InputError as error:
        fault = error.replace()
    return Counts(len(table.frame), filter_flow(table, settings), [], fault)

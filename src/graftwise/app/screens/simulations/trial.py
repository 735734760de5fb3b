"""What the library makes of a waiting list's files as they stand: a history, or a refusal."""

import json
import threading
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from graftwise.api.mapping.history import FileMatch, match_file, why_refused
from graftwise.app.jobs.simulate import model_of
from graftwise.app.screens.simulations.folders import WORDS, WaitingList, settings_of
from graftwise.errors import InputError, Setting
from graftwise.matching.history.read import read_history
from graftwise.matching.history.records import History
from graftwise.matching.history.settings import TABLES
from graftwise.tables.kept import stamp

KEPT = 2  # each holds a whole history
# These play no part in reading.
_OF_THE_RUN = {"title", "policies", "replays", "refits", "acceptance", "seed", "horizons", "abo"}
_OF_THE_RUN |= {"tolerance", "suppress_below"}
_trials: dict[object, "Trial"] = {}
_ONE_AT_A_TIME = threading.Lock()  # quick changes to large files would fill the memory


@dataclass(frozen=True)
class Trial:
    history: History | None = None
    error: InputError | None = None
    _refusals: dict[object, InputError | None] = field(default_factory=dict)

    def refusal(self, own: WaitingList, policy: str) -> InputError | None:
        """Why this history cannot be replayed under a policy."""
        assert self.history
        try:
            model = model_of(own.workspace, own.path, policy)
        except InputError as error:
            return error
        key = policy, model and model.is_file() and stamp(model)
        if key not in self._refusals:
            self._refusals[key] = why_refused(policy, self.history, own.path)
        return self._refusals[key]


def _version(own: WaitingList) -> object:
    stamps = tuple(stamp(file) for file in (own.files or {}).values())
    return own.path, stamps, own.settings.model_dump_json(exclude=_OF_THE_RUN)


def known_trial(own: WaitingList) -> Trial | None:
    return _trials.get(_version(own))


def trial_of(own: WaitingList) -> Trial:
    """Choices that were changed again while they waited their turn are never tried."""
    if trial := known_trial(own):
        return trial
    with _ONE_AT_A_TIME:
        version, settings = _version(own), own.settings
        if not (trial := _trials.get(version)):
            try:
                for kind in TABLES:
                    own.upload(kind)  # which refuses a file outside the workspace
                trial = Trial(read_history(settings, own.path))
            except InputError as error:
                trial = Trial(error=error.replace())  # without the frames, which hold the tables
            _trials[version] = trial
            for key in list(_trials)[:-KEPT]:
                del _trials[key]
        return trial


def matches_of(own: WaitingList) -> dict[str, FileMatch]:
    content, found = own.settings.model_dump(mode="json", exclude_defaults=True), {}
    for kind, file in (own.files or {}).items():
        # Only what bears on this file, so that a change to another does not have it read again.
        keys = content.keys() & {"data", f"{kind}_data", "words", "units"}
        columns = {kind: content.get("columns", {}).get(kind, {})}
        bearing = {key: content[key] for key in sorted(keys)} | {"columns": columns}
        found[kind] = _matched(kind, file, stamp(file), json.dumps(bearing))
    return found


@lru_cache(8)
def _matched(kind: str, file: Path, version: object, settings: str) -> FileMatch:
    return match_file(kind, file, settings_of(json.loads(settings)))


def forget() -> None:
    """So that nothing of a deleted folder stays in memory."""
    _trials.clear()
    _matched.cache_clear()


def file_of(own: WaitingList, error: InputError) -> str:
    """The kind of file that an error concerns, or "" if it is none, or one of several."""
    path = error.setting.path if error.setting else ()
    for kind in TABLES:
        if path[:2] == ("columns", kind) or path[:1] == (f"{kind}_data",):
            return kind
    named = Path(error.file).resolve() if error.file else None
    kinds = [kind for kind, file in (own.files or {}).items() if file == named]
    return kinds[0] if len(kinds) == 1 else ""


def for_the_screen(error: InputError) -> InputError:
    """With each setting called what these screens call it."""

    def word(setting: Setting) -> str | Setting:
        match setting.path:
            case ("columns", kind, key) if kind in TABLES:
                return Setting(("roles", WORDS["roles"].get(key, key)))
            case ("words",):
                return str(WORDS["the_words"])
            case (table, *rest) if table.removesuffix("_data") in TABLES and rest:
                return replace(setting, path=("data", *rest))
        return setting

    return error.replace(mend=error.mend.reworded(word))

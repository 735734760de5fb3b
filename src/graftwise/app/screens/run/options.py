"""The Run screen's options: what the form shows of a study's settings, and what it changes."""

from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from tomlkit import TOMLDocument

from graftwise._paths import data_file
from graftwise.app.forms import Form
from graftwise.app.settings_files import put
from graftwise.app.typed import share
from graftwise.errors import InputError
from graftwise.models.catalogue import check_suits
from graftwise.settings.catalogue import MODELS, label_of
from graftwise.settings.study import Settings, section
from graftwise.study.recipes import with_recipe

WORDS = data_file("app/screens/run/words.toml")
NUMBERS = {
    "size": ("models", "score", "max_variables"),
    "folds": ("validation", "folds"),
    "repeats": ("validation", "repeats"),
    "seed": ("seed",),
}
LONGEST_CARD = 12


@dataclass(frozen=True)
class Options:
    """`content` is the study file as it is written, and `settings` what it comes to."""

    settings: Settings
    content: dict[str, Any]

    @property
    def size(self) -> Any:
        return self.settings.models.options("score").get("max_variables")

    @property
    def sizes(self) -> list[tuple[int, str]]:
        return [(n, f"At most {n} item{'s' * (n > 1)}") for n in range(1, LONGEST_CARD + 1)]

    @property
    def share(self) -> str:
        """The threshold's, as a percentage."""
        own = self.settings.threshold
        if own.at is None:
            return str(WORDS["shares"].get(own.policy, ("", ""))[1])
        return f"{(Decimal(repr(own.at)) * 100).normalize():f}"

    def label(self, key: str) -> str:
        return label_of(key, bool(self.settings.outcome.competing))

    def models(self, common: bool) -> list[tuple[str, str, str]]:
        """One that no longer suits the outcome is still offered, so that it can be unticked."""
        asked, offered = self.settings.models, []
        for key in MODELS:
            if key in (asked.deliver, *asked.save) or (key in WORDS["common_models"]) != common:
                continue
            if self.suits(key) or key in asked.run:
                hint = "" if self.suits(key) else "It does not suit this outcome: untick it."
                offered.append((key, self.label(key), hint))
        return offered

    def ticked(self, offered: list[tuple[str, str, str]]) -> list[str]:
        return [key for key, *_ in offered if key in self.settings.models.run]

    def suits(self, key: str) -> bool:
        with suppress(InputError):
            check_suits(key, self.settings.outcome)
            return True
        return False

    def analyses(self, kind: str) -> list[list[str]]:
        """Not those with options of their own in the study file, which unticking would lose."""
        return [own for own in WORDS[kind] if not self._has_options(own[0])]

    def analyses_on(self, kind: str) -> list[str]:
        unasked = kind == "usual_analyses"
        keys = (own[0] for own in self.analyses(kind))
        return [key for key in keys if self.settings.analyses.get(key, unasked) is not False]

    def set_elsewhere(self) -> list[str]:
        """The keys of analyses that are asked for, and that the form cannot show."""
        kinds = ("usual_analyses", "further_analyses")
        shown = {own[0] for kind in kinds for own in self.analyses(kind)}
        shown |= {"temporal"} if self.has_plain_date else set()
        return [
            k for k, own in self.settings.analyses.items() if own is not False and k not in shown
        ]

    @property
    def date(self) -> Any:
        return self.settings.options("temporal").get("date")

    @property
    def has_plain_date(self) -> bool:
        """Whether the split by date has no option but its column."""
        return self.settings.options("temporal").keys() <= {"date"}

    def _has_options(self, key: str) -> bool:
        return bool(section(section(self.content, "analyses"), key))


def save(form: Form, document: TOMLDocument) -> None:
    """Make the changes that the form holds. Those that will not do go to `form.errors`."""
    for name, path in NUMBERS.items():
        if form.changed(name):
            with form.field(name):
                put(document, path, _whole(form.text(name), 1 if name == "size" else 0))
                _checked(document)
        if name in form.errors:
            return  # any further check would meet the same fault
    policy = form.text("policy")
    if form.changed("policy", f"share-{policy}"):
        with form.field(f"share-{policy}" if form.has(f"share-{policy}") else "policy"):
            _save_threshold(form, document, policy)
    if form.errors:
        return
    with form.field():
        _save_models(form, document)
        _save_analyses(form, document)
        if form.changed("date"):
            date = form.text("date")
            put(document, ("analyses", "temporal"), {"date": date} if date else None)
        _checked(document)


def _checked(document: TOMLDocument) -> Settings:
    try:
        return Settings.checked(with_recipe(document.unwrap()), "The options")
    except InputError as error:
        raise InputError("That cannot be used.", error.mend or error.cause) from None


def _whole(text: str, least: int) -> int | None:
    if not (text := text.strip()):
        return None
    if not (text.isascii() and text.isdigit() and len(text) < 12 and int(text) >= least):
        raise InputError("That is not a whole number.", "Enter one, or leave it empty.")
    return int(text)


def _save_threshold(form: Form, document: TOMLDocument, policy: str) -> None:
    """Each policy has its own field, since a sensitivity of 90% is no guide to a fixed risk."""
    at = None
    if policy in WORDS["shares"]:
        name = f"share-{policy}"
        at = share(form.text(name) if form.has(name) else str(WORDS["shares"][policy][1]))
    put(document, ("threshold", "policy"), policy)
    put(document, ("threshold", "at"), at)
    _checked(document)


def _switched(form: Form, name: str) -> dict[str, bool]:
    """The boxes that were ticked or unticked on this page, whatever another tab has done since."""
    ticked, unticked = form.ticks_changed(name)
    return dict.fromkeys(ticked, True) | dict.fromkeys(unticked, False)


def _save_models(form: Form, document: TOMLDocument) -> None:
    if not (switched := _switched(form, "models") | _switched(form, "more_models")):
        return
    run = dict.fromkeys(_checked(document).models.run, True) | switched
    chosen = [key for key, is_on in run.items() if is_on]
    # The usual ones are left unsaid, so that they go on following the outcome.
    unsaid = document.unwrap()
    put(unsaid, ("models", "run"), None)
    usual = Settings.checked(with_recipe(unsaid), "The options").models.run
    put(document, ("models", "run"), None if {*chosen} == {*usual} else chosen)


def _save_analyses(form: Form, document: TOMLDocument) -> None:
    recipe = section(with_recipe({}, document.unwrap().get("recipe")), "analyses")
    for kind, unasked in (("usual_analyses", True), ("further_analyses", False)):
        offered = [own[0] for own in WORDS[kind]]
        for key, is_on in _switched(form, kind).items():
            if key in offered and not section(section(document.unwrap(), "analyses"), key):
                is_default = is_on == (recipe.get(key, unasked) is not False)
                put(document, ("analyses", key), None if is_default else is_on)

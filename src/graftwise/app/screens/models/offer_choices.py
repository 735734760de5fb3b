"""An offer's roles, status words, limits and policy, as the settings of a `match.toml`."""

from typing import Any

from graftwise._paths import data_file
from graftwise.api.mapping.columns import MOST_VALUES, value_counts
from graftwise.api.mapping.offer import OfferMatches, match_benefit_offer, match_offer
from graftwise.app.forms import Form
from graftwise.app.keys import field_name
from graftwise.app.screens.models.column_choices import number_in
from graftwise.app.screens.models.uses import MATCH, Use
from graftwise.app.settings_files import put, put_in_list
from graftwise.matching.settings import Roles, StatusCodes

_NUMBERS = ("shortlist", "survival_margin", "loss_margin", "interaction_margin", "agreement")
_OF_STATUS = ("status", "urgent", "inactive", "active")


def offer_matches(use: Use) -> OfferMatches:
    files, tables = use.files or {}, (use.table("donor"), use.table())
    paths = files["donor"], files["table"]
    if model := use.source.benefit:
        return match_benefit_offer(model, paths, use.settings)
    return match_offer(*use.source.for_offers, paths, tables, use.settings, use.mapping)


def offer_values(use: Use, found: OfferMatches) -> dict[str, Any]:
    """What the screen needs beside the model's columns."""
    settings = use.settings
    meanings = {word: kind for kind, words in settings.words for word in words}
    return {
        "offer": found,
        "settings": settings,
        "donor_table": use.table("donor"),
        "benefit": (benefit := use.source.benefit),
        "evidence": None if benefit else use.source.for_offers[1],
        "statuses": {word: meanings.get(word) for word in _status_words(use, found)},
        "words": data_file("app/screens/models/words.toml"),
    }


def _status_words(use: Use, found: OfferMatches) -> list[str]:
    table = use.table()
    named = (name for role in _OF_STATUS for name in found.roles[role] if name in table.records)
    words = [word for name in named for word in value_counts(table, name).index[:MOST_VALUES]]
    return sorted({*words, *(word for _, own in use.settings.words for word in own)})


def choose_offer(form: Form, use: Use, found: OfferMatches) -> None:
    """Each change is checked alone, so that its error stands beside its own field."""
    changes: dict[str, tuple[str, ...]] = {
        f"role-{role}": ("roles", role) for role in Roles.model_fields
    }
    changes |= {"abo": ("abo",)} | {f"unit-{key}": ("units", key) for key in found.units}
    for match in found.columns["pair"]:
        changes[field_name("pair", match.column.name)] = "pair", match.column.name
    for field, path in changes.items():
        if form.changed(field):
            with form.field(field), use.editing(MATCH) as content:
                put(content, path, form.text(field) or None)
    for field in _NUMBERS:
        if form.changed(field):
            with form.field(field), use.editing(MATCH) as content:
                put(content, (field,), number_in(form, field))
    words = _status_words(use, found)
    with form.field(), use.editing(MATCH) as content:
        if form.changed("policy"):
            put(content, ("guard",), False if form.text("policy") == "unguarded" else None)
        if form.changed("ignore"):
            put(content, ("ignore",), form.texts("ignore") or None)
        for column in found.limits:
            if form.changed(field := field_name("limit", column)):
                put_in_list(content, ("limits", "ignore"), column, not form.text(field))
        for word in words:
            if form.changed(field := field_name("status", word)):
                for kind in StatusCodes.model_fields:
                    put_in_list(content, ("words", kind), word, form.text(field) == kind)

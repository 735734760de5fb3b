"""The options of each model that a study can name, from its estimator."""

import inspect
from collections import defaultdict
from collections.abc import Collection
from pkgutil import resolve_name

from . import kinds
from .docstrings import attributes, docstring, listed, ours
from .page import Page, entry, heading, paragraphs, shared_keys


def _described(kind: type, name: str) -> tuple[type, str]:
    """The nearest class that describes an option, under `Args:` or on the line after its field."""
    for own in ours(kind):
        if text := listed(own, "parameters").get(name) or attributes(own).get(name):
            return own, text
    return next(own for own in ours(kind) if name in attributes(own)), ""


def _about(kind: type) -> str:
    """The first two paragraphs of its docstring, which say what it is and how it is tuned."""
    first = docstring(kind).split("\n\n")[:2]
    return " ".join(" ".join(own for own in first if ":\n    " not in own).split())


def models(page: Page, level: int = 3, skip: Collection[str] = ()) -> str:
    from graftwise.models.catalogue import ESTIMATORS
    from graftwise.settings.catalogue import MODELS

    parts = []
    for key, label in MODELS.items():
        kind, title = resolve_name(f"graftwise.models.{ESTIMATORS[key]}"), f"`[models.{key}]`"
        entries, shared = [], defaultdict(list)
        for name, option in inspect.signature(kind, eval_str=True).parameters.items():
            if name in skip:
                continue
            owner, text = _described(kind, name)
            text = page.described(f"{owner.__module__}.{owner.__name__}({name})", text)
            usual = kinds.default_in_words(option.default)
            place = page.places.setdefault((owner, f"{name} {usual}"), title)
            if place == title:
                entries.append(entry(name, [kinds.in_words(option.annotation), usual], text))
            else:
                shared[place].append(name)
        about = page.described(f"{kind.__module__}.{kind.__name__}", _about(kind))
        about += " It can be compared, but not delivered or saved." * bool(kind.why_not_stored)
        parts += [heading(level, title), f"**{label}.** {about}", "\n".join(entries)]
        parts.append(shared_keys(shared))
    return paragraphs(*parts)

"""The keys of settings files and stored files, from their pydantic models."""

from collections import defaultdict
from collections.abc import Collection
from pkgutil import resolve_name
from typing import get_args

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from . import kinds
from .docstrings import attributes, docstring, listed, ours
from .page import Page, codes, entry, heading, paragraphs, shared_keys

Model = type[BaseModel]


def _declared(model: Model, name: str) -> tuple[type, str]:
    """The class that declares a field, and its description, which an override may inherit."""
    owners = [own for own in ours(model) if name in attributes(own)]
    return owners[0], next(filter(None, (attributes(own)[name] for own in owners)), "")


def _own_first(model: Model) -> list[tuple[str, FieldInfo]]:
    """Pydantic lists inherited fields first, though a table's own keys matter most."""
    fields = model.model_fields.items()
    return sorted(fields, key=lambda item: ours(model).index(_declared(model, item[0])[0]))


def _label(path: str) -> str:
    bare = path.replace("[]", "")
    return f"`[[{bare}]]`" if path.endswith("[]") else f"`[{bare}]`"


def elsewhere(page: Page, model: str, place: str) -> str:
    for name in (found := resolve_name(model)).model_fields:
        page.places[_declared(found, name)[0], name] = place
    return ""


def settings(
    page: Page,
    model: str | Model,
    under: str = "",
    *,
    level: int = 2,
    title: str | None = None,
    skip: Collection[str] = (),
    intro: str | None = None,
) -> str:
    """A table of a settings file, and then each table within it."""
    found: Model = resolve_name(model) if isinstance(model, str) else model
    title = title or (_label(under) if under else "Keys at the top of the file")
    own_entries, inner, shared = [], [], defaultdict(list)
    for name, field in _own_first(found):
        key, (owner, text) = field.alias or name, _declared(found, name)
        text = page.described(f"{owner.__module__}.{owner.__name__}.{name}", text)
        if place := page.places.get((owner, name)):
            shared[place].append(key)
            continue
        page.places[owner, name] = title if under else f'"{title}"'
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        usual = "required" if field.is_required() else kinds.default_in_words(default)
        own_entries.append(entry(key, [kinds.field_in_words(field), usual], text))
        path = f"{under}.{key}".lstrip(".")
        if key not in skip:
            inner += [(own, path + way) for own, way in kinds.records_in(field.annotation)]
    if intro is None:
        intro = page.described(f"{found.__module__}.{found.__name__}", docstring(found))
    deeper = level + 1 if under else level
    return paragraphs(
        heading(level, title),
        intro if own_entries else "",
        "\n".join(own_entries),
        shared_keys(shared),
        *(settings(page, own, path, level=min(deeper, 4)) for own, path in inner),
    )


def stored(
    page: Page,
    model: str | Model,
    title: str,
    *,
    level: int = 2,
    depth: int = 2,
    skip: Collection[str] = (),
    path: str = "",
) -> str:
    """A stored record's described fields, and the records within those, down to `depth`."""
    found: Model = resolve_name(model) if isinstance(model, str) else model
    if path and (kind := found.model_fields.get("kind")) and len(get_args(kind.annotation)) == 1:
        title += f" of the kind `{kind.default}`"  # one of a union
    if place := page.places.get((found, "")):
        same = paragraphs(heading(level, title), f"It has the same keys as {place}.")
        return "" if place == title else same
    page.places[found, ""] = title
    own_entries, inner, others = [], [], []
    for name, field in found.model_fields.items():
        key = field.alias or name
        text = _declared(found, name)[1] or listed(found, "attributes").get(name)
        if not text:
            others.append(key)
            continue
        own_entries.append(entry(key, [kinds.in_words(field.annotation, table="object")], text))
        if depth and key not in skip:
            here = f"{path}.{key}".lstrip(".")
            inner += [(own, here + way) for own, way in kinds.records_in(field.annotation)]
    intro = docstring(found).partition("\nAttributes:\n")[0]
    rest = f"Its {'other ' * bool(own_entries)}keys are {codes(others, ' and ')}."
    below = level if path else level + 1
    return paragraphs(
        heading(level, title),
        page.described(f"{found.__module__}.{found.__name__}", intro),
        "\n".join(own_entries),
        rest if others else "",
        *(stored(page, own, f"`{at}`", level=below, depth=depth - 1, path=at) for own, at in inner),
    )


def analyses(page: Page, level: int = 3) -> str:
    """Each analysis: the docstring of its module, or of its options, and then those options."""
    from graftwise.analyses.catalogue import ANALYSES

    parts = []
    for key, analysis in ANALYSES.items():
        own = docstring(analysis.options) if analysis.options.model_fields else ""
        about = own or docstring(resolve_name(f"graftwise.analyses.{key}")).partition("\n\n")[0]
        intro = f"**{analysis.title}.** {page.described(f'the analysis {key}', about)}"
        title, *rest = settings(
            page, analysis.options, f"analyses.{key}", level=level, intro=""
        ).split("\n\n")
        parts += [title, intro, *rest]
    return paragraphs(*parts)

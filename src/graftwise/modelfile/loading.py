"""Opening a model: a saved file, its run folder, or one that was typed in."""

import os
from pathlib import Path

from graftwise._paths import user_path
from graftwise._stored import read_json
from graftwise.errors import InputError, Setting
from graftwise.modelfile.card import Card
from graftwise.modelfile.model import DAMAGED, Model
from graftwise.modelfile.own_rows import OwnRows
from graftwise.modelfile.published import NO_SOURCE, read_published
from graftwise.modelfile.typed_origin import inherited_origin, is_faithful


def model_path(path: str | os.PathLike[str]) -> Path:
    file = user_path(path)
    return file / "model.json" if file.is_dir() else file


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a saved model, or one that was typed in from a publication.

    Loading runs no code, and needs neither scikit-learn nor numba.

    Args:
        path: A `model.json`, the run folder that holds it, or a typed-in model's `.toml` file.

    Returns:
        The `Model`.

    Raises:
        InputError: If the file is no model, or is damaged.
    """
    file = model_path(path)
    if file.suffix.lower() == ".toml":
        content, parent = read_published(file)
        typed = Model.checked(content, file.name)
        return _derived(typed, _parent(file, parent)) if parent else typed
    content = read_json(file, "model file")
    if "parameters" not in content:
        raise InputError(
            f"{file} is not a model file.", "Give the model.json of a run folder.", file=file
        )
    try:
        return Model.checked(content | {"own_rows": OwnRows.beside(file)}, file.name)
    except InputError as error:
        raise error.replace(others=[*error.others, InputError(DAMAGED)], file=file) from None


def _parent(typed: Path, parent: Path) -> Model:
    try:
        if parent.suffix.lower() == ".toml":
            raise InputError("a typed model has no patients.", "Name a model.json, or its folder.")
        return load_model(parent)
    except InputError as error:
        cause = f"{typed.name}: derived_from cannot be used: {error.cause}"
        raise error.replace(cause=cause, setting=Setting(("derived_from",)), file=typed) from None


def _names(model: Model) -> tuple[object, ...]:
    return (own.main, own.unit, [name.key for name in own.names]) if (own := model.targets) else ()


def _cards(model: Model) -> list[Card]:
    return [model.at(name).card for name in model.targets.names] if model.targets else [model.card]


def _derived(typed: Model, parent: Model) -> Model:
    """Only a faithful copy has its parent's figures as its own. Any other has them as history."""
    if (several := parent.targets) and not typed.targets:  # one column of its table was typed
        own = typed.origin.outcome
        named = [name for name in several.names if several.unit and name.at == own.main_horizon]
        named += [name for name in several.names if name.label == typed.use.horizon]
        parent = parent.at(named[0] if named else several.main)
    figures = [*parent.earlier, *filter(None, [parent.performance])]
    alike = typed.kind == parent.kind == "score" and _names(typed) == _names(parent)
    cards = zip(_cards(typed), _cards(parent), strict=True) if alike else ()
    faithful = parent.performance and alike and all(is_faithful(*pair) for pair in cards)
    unsaid = [key for key in ("population", "moment", "horizon") if not typed.use.stated(key)]
    fields = {
        "performance": figures.pop() if faithful else None,
        "earlier": tuple(figures),
        "source": f"typed in from “{parent.title}”" if typed.source == NO_SOURCE else typed.source,
        "edits": parent.edits if faithful else (),
        "simulated": parent.simulated,
        "use": typed.use.model_copy(update={key: getattr(parent.use, key) for key in unsaid}),
        "origin": inherited_origin(typed.origin, parent.origin),
        "own_rows": parent.own_rows,
    }
    return typed.model_copy(update=fields)

"""Which of a table's rows a validation is to judge the model in."""

from typing import Any, cast

from graftwise.app.forms import Form
from graftwise.app.screens.models.column_choices import field_name, number
from graftwise.app.screens.models.uses import MAPPING, Use
from graftwise.app.workspace import put
from graftwise.errors import InputError
from graftwise.formulas.writing import Condition, Relation
from graftwise.intake.choices import RELATION_WORDS, condition_words


def filter_values(use: Use) -> dict[str, Any]:
    return {"relations": list(RELATION_WORDS.items())}


def choose_filters(form: Form, use: Use) -> None:
    if not form.has("filter"):
        return
    with form.field("filter-column"), use.editing(MAPPING) as content:
        for label in use.mapping.filters:
            if form.text("filter") == field_name("remove", label):
                put(content, ("filters", label), None)
        if form.text("filter") == "add" and (condition := _condition(form, use)):
            label = words = condition_words(use.table(), condition)
            while use.mapping.filters.get(label, condition.formula) != condition.formula:
                label = f"{words} ({len(use.mapping.filters) + len(label) - len(words)})"
            put(content, ("filters", label), condition.formula)


def _condition(form: Form, use: Use) -> Condition | None:
    column, relation = form.text("filter-column"), cast(Relation, form.text("filter-relation"))
    if not (record := use.table().records.get(column)) or relation not in RELATION_WORDS:
        raise InputError("Choose a column.")
    if relation in ("blank", "not blank"):
        return Condition(column, relation)
    with form.field("filter-value"):
        if not (text := form.text("filter-value").strip()):
            raise InputError("Type the value to compare it with.")
        value = number(text) if record.type == "number" and relation != "contains" else text
        return Condition(column, relation, (text if value is None else value,))
    return None

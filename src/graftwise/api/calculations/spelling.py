"""A calculation's picks as an ordinary formula, and such a formula read back into picks."""

from collections.abc import Iterator
from contextlib import suppress

from graftwise.api.calculations.catalogue import WORDS, Calculation, Pick, Picks, Slot, calculations
from graftwise.api.calculations.matching import cells_of, fitting_scores, keyword_for, levels_read
from graftwise.errors import InputError
from graftwise.formulas.parse import Node, parse
from graftwise.formulas.writing import quote_name, quote_value, read_condition
from graftwise.scores.reading import Measure
from graftwise.settings.study import Settings
from graftwise.tables import Table
from graftwise.tables.levels import as_text


def formula_of(calculation: Calculation, picks: Picks, table: Table, settings: Settings) -> str:
    """For picks that have no `faults`."""
    made = [(slot, picks[slot.name]) for slot in calculation.slots if _is_made(slot, picks)]
    if score := calculation.score:
        given = (f"{keyword_for(*own)} = {_input(*own, table, settings)}" for own in made)
        call = f"{score.key}({', '.join(given)})"
        return call if score.key == calculation.key else f"{calculation.key}(points = {call})"
    parts = {slot.name: _operand(slot, pick) for slot, pick in made}
    template: str | None = WORDS["usual"][calculation.key].get("formula")
    return template.format(**parts) if template else " + ".join(parts.values())


def usual_name(calculation: Calculation, picks: Picks) -> str:
    """What to call the result; empty until the picks that the name mentions are made."""
    parts = {
        slot.name: pick.column or slot.levels.get(pick.constant or "", pick.constant or "")
        for slot in calculation.slots
        if (pick := picks.get(slot.name, Pick())).is_made
    }
    name: str = WORDS["usual"].get(calculation.key, {}).get("name", calculation.label)
    try:
        return name.format(**parts, **{"all": ", ".join(parts.values())} if parts else {})
    except KeyError:
        return ""


def _is_made(slot: Slot, picks: Picks) -> bool:
    return picks.get(slot.name, Pick()).is_made


def _operand(slot: Slot, pick: Pick) -> str:
    if pick.column is None:
        return (
            quote_value(float(pick.constant or "")) if slot.kind == "limit" else str(pick.constant)
        )
    name = quote_name(pick.column)
    if not isinstance(slot.input, Measure) or not pick.unit:
        return name
    divisor = slot.input.analyte.factor(next(iter(slot.units)), pick.unit)
    return name if divisor == 1 else f"({name} / {divisor:.9g})"


def _input(slot: Slot, pick: Pick, table: Table, settings: Settings) -> str:
    if pick.score is not None:
        return settings.beat[pick.score]
    if pick.column is None:
        return quote_value(pick.constant or "")
    name = quote_name(pick.column)
    if slot.kind != "choice":
        return name
    meant = {cell: pick.levels[cell] for cell in cells_of(pick.column, table)}
    read = levels_read(slot, pick.column, table)
    is_coded = pick.column in table.coded  # a label that is not understood would give its code
    if {cell: level for cell, level in meant.items() if level} == read and (
        len(read) == len(meant) or not is_coded
    ):
        return name
    is_number = table.records[pick.column].type == "number"
    steps = (
        f"{quote_value(level)} if {name} == {quote_value(float(cell) if is_number else cell)} else "
        for cell, level in meant.items()
        if level
    )
    return f'{"".join(steps)}""'  # any other value is not known


def picks_of(text: str, table: Table, settings: Settings) -> tuple[Calculation, Picks] | None:
    """The calculation and the picks that spell this very formula, if any do."""
    try:
        formula = parse(text, "", table.records)
        formula.check_columns(table.records)
    except InputError:
        return None
    for calculation, picks in _readings(text, formula.tree, formula.columns, table, settings):
        if all(slot.optional or _is_made(slot, picks) for slot in calculation.slots):
            with suppress(InputError, KeyError, ValueError):  # these picks spell no formula
                if parse(formula_of(calculation, picks, table, settings), "").tree == formula.tree:
                    return calculation, picks
    return None


def _readings(
    text: str, tree: Node, columns: tuple[str, ...], table: Table, settings: Settings
) -> Iterator[tuple[Calculation, Picks]]:
    known = calculations()
    if (published := known.get(tree.operation)) and published.score:
        call = tree if published.score.key == published.key else next(iter(tree.parts), tree)
        given = dict(zip(call.content or (), call.parts, strict=False))
        picks = {
            slot.name: _pick(slot, keyword, node, table, settings)
            for slot in published.slots
            for keyword, node in given.items()
            if slot.input and keyword in slot.input.keywords
        }
        yield published, picks
    elif (test := read_condition(text)) and test.values and test.relation in WORDS["relations"]:
        limit = Pick(constant=as_text(test.values[0]))
        relation = Pick(constant=test.relation)
        yield known["limit"], {"a": Pick(test.column), "relation": relation, "limit": limit}
    elif columns and all(table.records[name].type == "date" for name in columns):
        for key in ("days", "years"):
            yield known[key], dict(zip("ba", map(Pick, columns), strict=False))
    elif columns:
        for key in ("ratio", "difference", "sum", "product"):
            yield known[key], dict(zip("abcdef", map(Pick, columns), strict=False))
        weight, height = known["bmi"].slots
        for mass in weight.units:
            for length in height.units:
                picks = {"weight": Pick(columns[0], mass), "height": Pick(columns[-1], length)}
                yield known["bmi"], picks


def _pick(slot: Slot, keyword: str, node: Node, table: Table, settings: Settings) -> Pick:
    if node.operation == "Text":
        return Pick(constant=node.content) if node.content in slot.constants else Pick()
    for label in fitting_scores(slot, table, settings):
        if parse(settings.beat[label], label).tree == node:
            return Pick(score=label)
    if not (names := [own.content for own in node.walk() if own.operation == "Column"]):
        return Pick()
    if slot.kind != "choice":
        return Pick(names[0], next((u for u, own in slot.units.items() if own == keyword), None))
    levels = dict.fromkeys(cells_of(names[0], table), "")
    if node.operation == "Column":
        levels |= levels_read(slot, names[0], table)
    while node.operation == "If":
        test, level, node = node.parts
        parts = {own.operation: own.content for own in test.walk()}
        cell = parts.get("Text", parts.get("Number", 0) * (-1 if "USub" in parts else 1))
        levels[as_text(cell)] = level.content
    return Pick(names[0], levels=levels)


def column_score(name: str, low_is_worse: bool) -> str:
    """The formula of a score to beat that the table holds as a column."""
    return f"{'-' * low_is_worse}{quote_name(name)}"


def read_column_score(text: str, table: Table) -> tuple[str, bool] | None:
    """The column, and whether its low values are the bad ones, if that is all of the formula."""
    with suppress(InputError):
        match parse(text, "", table.records).tree:
            case Node("Column", content=name) if name in table.records:
                return name, False
            case Node("USub", (Node("Column", content=name),)) if name in table.records:
                return name, True
    return None

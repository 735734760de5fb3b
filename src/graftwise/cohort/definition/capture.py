"""What of a finished build may travel: its cohort file, with no file, path or patient in it.

A fit takes the definition from `cohort-definition.json`, and stores it as `origin.definition` in
`model.json`. It is cut down to the model's columns, its scores to beat, age, sex and the outcome.
If the table has been changed since it was built, the fit warns and stores none, so add columns
under `[derived]` in the study file instead. If only the cohort file has been changed, the fit warns
and stores the definition that built the table.

The definition names no file. It has a digest of each file's name, by which to know it in the folder
that you give, and it cannot lead outside that folder. Nor does it name a patient or a date. A
filter, or an `exclude` or `only` list, stays behind if it uses an identifier, a date, or a column
whose values mostly belong to fewer than 5 patients. A validation's report then says that it was not
applied. `study_end` stays behind too.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from graftwise.cohort.build import Extract
from graftwise.cohort.definition.files import Preview, place_of
from graftwise.cohort.definition.parts import READING, ROW_LISTS, Content, measured, short, tables
from graftwise.cohort.folders import find, has_rows
from graftwise.cohort.mapping import shipped
from graftwise.formulas import parse
from graftwise.modelfile.definition import Definition
from graftwise.privacy import FEWEST
from graftwise.tables import level_key
from graftwise.tables.settings import as_list

Identifies: TypeAlias = Callable[[pd.Series], object]  # whether a column is an identifier
_OF_ONE_HOSPITAL = ("title", "simulated", "mapping", "folder", "organisms")
_PERSONAL = ("patient", "specimen", "admission", "time", "date", "start", "end", "birth", "death")
_DATE = re.compile(r"\d{4}-\d\d|\d[/.]\d\d?[/.]\d\d")
_BATCHES = 4  # of a long file, from which to judge a column


def definition_of(
    found: Extract, folder: Path, organisms: dict[str, Any] | None, identifies: Identifies
) -> Definition:
    """The definition of every column of the table. The files lie relative to `folder`."""
    settings = found.settings
    content = settings.model_dump(mode="json", exclude_unset=True, exclude_none=True, by_alias=True)
    content = {key: own for key, own in content.items() if key not in _OF_ONE_HOSPITAL}
    content["tests"] = _tests(found, content)
    # What the rest of the file implied is written out, since the rest may be cut or replaced.
    if settings.of_infection:
        content["rules"] = settings.rules.model_dump(mode="json", exclude_none=True)
    if settings.row_kind != "index":
        content.pop("index", None)
    else:
        content["index"] |= {
            key: getattr(settings, key) for key in ("min_age", "early_death_hours")
        }
        if settings.ends_at_leaving and not settings.predicted.column:
            content.setdefault("outcome", {})["until"] = "left"
    shared = {key: content.pop(key) for key in READING if key in content and key != "time_zone"}
    places, withheld = {}, {}
    public = tables(shipped(settings.mapping)) if settings.mapping else {}
    for heading, table in tables(content).items():
        table |= shared | table
        table.pop("study_end", None)
        path = find(folder, name := table.pop("file"))
        if path and (not table.get("optional") or has_rows(path)):
            table.pop("optional", None)  # the model has learned from it
            judged = _Columns(path, table, identifies)
            if left := tuple(_withhold(table, judged, heading, public.get(heading, {}))):
                withheld[heading] = left
        else:
            for key in ROW_LISTS:
                table.pop(key, None)
        places[heading] = place_of(path or Path(name), table.get("sheet"))
        if places[heading].sheet:
            del table["sheet"]
    columns = {own.name: own.source for own in found.features}
    return Definition(
        cohort=content, columns=columns, places=places, organisms=organisms, withheld=withheld
    )


def _tests(found: Extract, content: Content) -> dict[str, Content]:
    """Each with the unit that it was given in, and its table if it was in only one."""
    tests, units = {}, {own.key: own.unit for own in found.tests}
    for key, test in found.settings.all_tests.items():
        own = test.model_dump(mode="json", exclude_defaults=True, by_alias=True)
        names = set(map(level_key, test.names))
        holding = {r.table for r in found.log.readings if (r.what, r.read_as) == ("test", key)}
        for heading, table in measured(content).items():
            if names.intersection(map(level_key, table.get("columns", ()))):
                holding.add(heading)
        if len(holding) == 1:
            own.setdefault("in", short(holding.pop()))
        tests[key] = own | ({"unit": units[key]} if units.get(key) else {})
    return tests


class _Columns:
    """Judges whether a value of a column could stand for a patient."""

    def __init__(self, path: Path, table: Content, identifies: Identifies) -> None:
        self._path, self._table, self._identifies = path, table, identifies

    @cached_property
    def export(self) -> Preview:
        return Preview(self._path, self._table, {})

    def is_personal(self, name: str) -> bool:
        """True unless its name is harmless, and many patients share most of its values."""
        table, heading = self._table, self.export.heading(name)
        if "patient" not in table or not heading:  # a dictionary, or a column such as the age
            return False
        if heading in (self.export.heading(table[key]) for key in _PERSONAL if key in table):
            return True
        pieces = [
            pd.DataFrame({k: c.texts.take(c.codes).to_pandas() for k, c in enumerate(columns)})
            for columns in islice(self.export.read([table["patient"], name]), _BATCHES)
        ]
        pairs = pd.concat(pieces).drop_duplicates()
        values = pairs[1][pairs[1].str.strip() != ""]
        is_shared = values.map(values.value_counts()) >= FEWEST
        return bool(is_shared.mean() < 0.5 or self._identifies(values.rename(heading)))


def _withhold(table: Content, columns: _Columns, heading: str, public: Content) -> Iterator[str]:
    """Remove each list and filter that could name a patient or a date, and give what to call it.

    `public` is the table as a shipped mapping has it, whose lists name nobody.
    """
    for key in ROW_LISTS:
        for name, values in list(table.get(key, {}).items()):
            is_public = values == list(map(str, as_list(public.get(key, {}).get(name))))
            if not is_public and columns.is_personal(name):
                del table[key][name]
                yield f'a list of values of "{name}"'
    for label, text in list(table.get("filters", {}).items()):
        formula = parse(text, f"[{heading}]", columns.export.names)
        steps = list(formula.tree.walk())
        dated = any(
            own.operation == "year" or (own.operation == "Text" and _DATE.search(own.content))
            for own in steps
        )
        # A measurement such as a weight is nobody's name while it is only compared for size.
        by_size = not formula.matched and all(own.operation != "Text" for own in steps)
        patient = columns.export.heading(table["patient"]) in map(
            columns.export.heading, formula.columns
        )
        if dated or patient or (not by_size and any(map(columns.is_personal, formula.columns))):
            del table["filters"][label]
            yield f'the criterion "{label}"'

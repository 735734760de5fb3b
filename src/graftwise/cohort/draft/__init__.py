"""A first cohort file, guessed from a folder of exports, for its owner to check.

`reading` tells what a file's columns seem to be. A folder with cultures is drafted by `infection`,
one in the OMOP model by `omop`, and any other by `general`. `choices` has the lines that are left
for the owner, since no file shows when a score will be used, or what it should predict.
"""

from dataclasses import dataclass, field
from pathlib import Path

from graftwise._records import FORMAT
from graftwise._words import toml_value
from graftwise.cohort.draft import choices, infection
from graftwise.cohort.draft.general import GeneralDraft
from graftwise.cohort.draft.omop import OmopDraft
from graftwise.cohort.draft.reading import WORDS, Export, GuessedTable, why_not
from graftwise.cohort.folders import SUFFIXES, find, parts_of
from graftwise.errors import InputError
from graftwise.saving import is_litter


@dataclass
class CohortDraft:
    """The shipped mapping that fits the folder, or else its tables by their heading."""

    mapping: str | None
    tables: dict[str, GuessedTable] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # file: why it is not used
    body: list[str] = field(default_factory=list)
    has_choices: bool = False  # the moment and the outcome are still to be stated

    def to_toml(self, folder: str) -> str:
        """`folder` is the way from the cohort file to the exports."""
        lines = ["# A draft, from the names in your files. Check every line."]
        lines += [choices.OPENING] if self.has_choices else []
        lines += [f"format = {FORMAT}", f"folder = {toml_value(folder)}"]
        lines += [f'mapping = "{self.mapping}"'] if self.mapping else []
        lines += [] if self.has_choices else infection.OPENING
        for file, why in sorted(self.skipped.items()):
            lines.append(f"# {toml_value(file)} is not used: {toml_value(why)[1:-1]}")
        return "\n".join([*lines, *self.body]) + "\n"


def draft(folder: Path) -> CohortDraft:
    """Guess what each file in `folder` is."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.", "Name the one that holds the exports.")
    found = CohortDraft(_shipped(folder))
    paths = [
        path
        for path in sorted(folder.iterdir())
        if not is_litter(path.name) and (path.name.lower().endswith(SUFFIXES) or parts_of(path))
    ]
    if found.mapping == "omop":
        omop = OmopDraft(folder)
        skipped = {p.name: "the mapping does not read it" for p in paths if p.name not in omop.used}
        return CohortDraft("omop", {}, skipped, list(omop.lines()), has_choices=True)
    if found.mapping:
        return _mimic(found.mapping, bool(find(folder, "microbiologyevents")))
    if not paths:
        raise InputError(f"{folder} holds no tables.", "Name the folder that holds the exports.")
    exports = []
    for path in paths:
        try:
            exports.append(Export(path))
        except InputError as error:
            found.skipped[path.name] = why_not(error)
    if any(infection.heading_of(export) == "cultures" for export in exports):
        _add_infection(found, exports)
        return found
    general = GeneralDraft(exports)
    one_table = [choices.ONE_TABLE] if len(exports) == 1 else []
    skipped = found.skipped | general.skipped
    return CohortDraft(
        None, general.tables, skipped, [*one_table, *general.lines()], has_choices=True
    )


def _mimic(mapping: str, has_cultures: bool) -> CohortDraft:
    """A row for each infection if there are cultures, and otherwise for each admission."""
    lines = ["cultures = false", "", "[index]"]
    lines += [f"{key} = {toml_value(column)}" for key, column in WORDS["admissions"].items()]
    outcomes = [choices.DEATH, 'column = "hospital_expire_flag"', choices.LIMIT]
    lines += [*choices.MOMENT, *choices.outcome_lines(outcomes, True), *choices.FEATURES]
    if has_cultures:
        other = "For a row for each admission instead, put these lines in place of rules and rows:"
        lines = ["", *(f"# {line}".strip() for line in (other, *lines))]
    return CohortDraft(mapping, body=lines, has_choices=not has_cultures)


def _add_infection(found: CohortDraft, exports: list[Export]) -> None:
    for export in exports:
        try:
            if not (heading := infection.heading_of(export)):
                found.skipped[export.name] = "its columns are not known"
            elif heading in found.tables:
                found.skipped[export.name] = f"it is a second table of {heading}"
            else:
                found.tables[heading] = infection.guess(heading, export)
        except InputError as error:
            found.skipped[export.name] = why_not(error)
    found.body += infection.lines(found.tables)


def _shipped(folder: Path) -> str | None:
    for name, signs in WORDS["mappings"].items():
        if all(find(folder, other) for other in signs["beside"]) and (
            path := find(folder, signs["file"])
        ):
            try:
                if Export(path).column(signs["column"]):
                    return name
            except InputError:
                continue
    return None

"""The draft for an OMOP folder. The mapping knows its columns, so this shows what they hold."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from graftwise._words import toml_value
from graftwise.cohort.draft import choices
from graftwise.cohort.draft.reading import LISTED, Export
from graftwise.cohort.folders import find, has_rows
from graftwise.cohort.mapping import shipped
from graftwise.cohort.sections.results import LabTest

_MAPPING = shipped("omop")
_COMMONEST = 5


class OmopDraft:
    """`used` has the names of the files that the mapping reads."""

    def __init__(self, folder: Path) -> None:
        self._events = _MAPPING["events"]
        tables = [*_MAPPING.values(), *self._events.values(), *_MAPPING["lookups"].values()]
        names = dict.fromkeys(
            own["file"] for own in tables if isinstance(own, dict) and "file" in own
        )
        paths = {name: path for name in names if (path := find(folder, name))}
        self.used = {path.name for path in paths.values()}
        self._paths = {name: path for name, path in paths.items() if has_rows(path)}
        self._absent = [name for name in names if name not in self._paths]
        labs = _MAPPING["labs"]
        self._tests = self._tally(labs["file"], labs["test"], filled=labs["value"])
        self._concepts = {
            name: self._tally(own["file"], own["concept"]) for name, own in self._events.items()
        }
        self._names: dict[str, str] = {}
        lookup = _MAPPING["lookups"]["concepts"]
        if path := self._paths.get(lookup["file"]):
            file, wanted = Export(path), set(self._tests).union(*self._concepts.values())
            key, name = file.column(lookup["key"]), file.column(lookup["names"][0])
            self._names = file.look_up(key, name, wanted) if key and name else {}

    def _tally(self, table: str, column: str, filled: str | None = None) -> Counter[str]:
        """The rows of each concept, but for 0, which stands for none."""
        if table not in self._paths or not (
            own := (file := Export(self._paths[table])).column(column)
        ):
            return Counter()
        seen = file.tally([own], filled and file.column(filled))
        return Counter({key: n for (key,), n in seen.items() if key.isdecimal() and int(key)})

    def _offer(self, concept: str, value: str, rows: int) -> str:
        return f"# {choices.offer(self._names.get(concept), concept, value, rows)}"

    def lines(self) -> Iterator[str]:
        if self._absent:
            yield f"# Absent or empty: {', '.join(self._absent)}."
        yield from ("", "[index]  # a row for each visit of these kinds")
        yield f"only = {toml_value(_MAPPING['index']['only'])}"
        for concept, rows in self._concepts["visits"].most_common(LISTED):
            yield f"#   {concept} is {choices.about(self._names.get(concept), rows)}"
        yield from choices.MOMENT
        if _MAPPING["observation"]["file"] in self._absent:
            yield choices.STUDY_END
        outcomes = [choices.DEATH] if _MAPPING["deaths"]["file"] in self._paths else []
        outcomes += [
            f'events = [{{ in = "{name}", concepts = [NUMBER] }}]  # or names, or source codes'
            for name in ("conditions", "procedures")
            if self._concepts[name]
        ]
        yield from choices.outcome_lines(outcomes + ([choices.LIMIT] if self._tests else []), True)
        if self._tests:
            yield from choices.FEATURES
            yield from self._test_lines()
        yield from choices.CODES
        for name, seen in self._concepts.items():
            for concept, rows in seen.most_common(_COMMONEST):
                query = f'{{ in = "{name}", concepts = [{concept}], days = 365 }}'
                yield self._offer(concept, query, rows)

    def _test_lines(self) -> Iterator[str]:
        yield from ("", "[tests]  # column = [its concepts, their names or their LOINC codes]")
        others = self._tests.copy()
        for key, given in _MAPPING["usual_tests"].items():
            if own := [int(n) for n in LabTest.model_validate(given).names if others.pop(n, 0)]:
                test = given | {"names": own} if isinstance(given, dict) else own
                yield f"{key} = {toml_value(test)}"
        if others:
            yield "# Not used:"
        for concept, rows in others.most_common(LISTED):
            yield self._offer(concept, f"[{concept}]", rows)
        if len(others) > LISTED:
            yield f"# and {len(others) - LISTED:,} more"

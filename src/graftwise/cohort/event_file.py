"""One table of events, such as diagnoses or drugs, which may be too long to hold.

As for results, it is read once into codes on disk, and those are read back for each question.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from graftwise._types import Bools, Ints
from graftwise.cohort.codes import CodeColumn, named, near_names
from graftwise.cohort.lookups import Lookup
from graftwise.cohort.parsers import Parser, TextParser, TimeParser, read_codes
from graftwise.cohort.patients import PatientRegister
from graftwise.cohort.sections.events import CodeQuery, EventSection
from graftwise.cohort.sources import SourceFile
from graftwise.cohort.times import Timestamps, known_at
from graftwise.errors import InputError, listing
from graftwise.tables.levels import identifier_keys, level_key
from graftwise.tables.zones import NEVER, NO_TIME


class Events(NamedTuple):
    """`ended` is the last moment that the end may mean, and NEVER for an event that goes on."""

    patient: Ints
    start: Timestamps
    ended: Ints
    known: Ints  # when each could first be seen


class EventFile:
    """`stays` is the table that the section's `stay` names. `lookups` opens one, if it is there."""

    def __init__(
        self,
        source: SourceFile[EventSection],
        register: PatientRegister,
        lookups: Callable[[str | None], Lookup | None],
        stays: SourceFile[EventSection] | None,
        codes_file: Path,
    ) -> None:
        self.source, self._lookups, self._codes_file = source, lookups, codes_file
        section = source.section
        columns = {
            "start": (section.start, section.start_date),
            "end": (section.end, section.end_date),
            "reported": (section.reported, None),
        }
        self._times = {key: TimeParser(own, date) for key, (own, date) in columns.items() if own}
        patients, self._code = TextParser(section.patient), TextParser("")
        parsers: dict[str, Parser] = {"patient": patients, **self._times}
        self._concept = TextParser(section.concept) if section.concept else None
        if self._concept:
            parsers["concept"] = self._concept
        if section.stay:
            parsers["stay"] = stay = TextParser(section.stay.by)
        fields = [(key, parser.CODES) for key, parser in parsers.items()]
        self._codes = np.dtype([*fields, ("code", np.int32, (len(section.code),))])
        with codes_file.open("wb") as file:
            for rows, cells in source.batches([*parsers.values(), *map(TextParser, section.code)]):
                codes = np.empty(len(rows), self._codes)
                for key, parser in parsers.items():
                    codes[key] = parser.encode(rows, cells)
                for place, column in enumerate(section.code):
                    codes["code"][:, place] = self._code.encode(rows, {"": cells[column]})
                file.write(codes.data)
        source.settle(list(self._times.values()), [])
        counts = patients.vocabulary.counts
        self._patients = register.match(source, patients.decode(np.arange(len(counts))), counts)
        self._stays = None
        if stays:
            self._stays = _StayEnds(stays, source, stay.vocabulary.texts.to_pylist(), register)
        self.listed_from = self._survey(len(register))

    def _survey(self, patients: int) -> Ints:
        """Log what becomes of the rows. Gives when each patient's first row could be seen."""
        first, tally = np.full(patients, NEVER), Counter[str]()
        for codes in read_codes(self._codes_file, self._codes):
            events = self._events(codes, tally)
            np.minimum.at(first, events.patient, events.known)
        for what, count in tally.items():
            self.source.log.count(self.source.heading, what, count)
        link = self.source.section.stay
        if link and tally[_NO_STAY] and (first == NEVER).all():
            raise self.source.error(
                f'no value of "{link.by}" is a stay of that patient in [events.{link.table}].',
                "Set by and to in stay to the two columns that hold the same identifiers.",
                column=link.by,
                setting=self.source.setting("stay"),
            )
        return first

    def _events(self, codes: np.ndarray, tally: Counter[str]) -> Events:
        patient = self._patients[codes["patient"]]
        times = {key: self.source.times(parser, codes[key]) for key, parser in self._times.items()}
        end, reported = times.get("end"), times.get("reported")
        reasons: dict[str, Bools] = {}
        if self._stays:
            listed, closed = self._stays.of(patient, codes["stay"])
            link = self.source.section.stay
            reasons[_NO_STAY] = ~listed & bool(link and link.unlisted == "left out")
            reasons["In a stay that has not ended"] = listed & (closed.time == NO_TIME)
        start = times.get("start") or closed
        known = known_at(start, reported)
        if self._stays:
            known = np.maximum(known, closed.latest)
        reasons["Time blank or unreadable"] = (start.time == NO_TIME) | (
            end.unreadable if end else False
        )
        if reported:
            reasons["Report time unreadable"] = reported.unreadable
        keep = patient >= 0
        for reason, unusable in reasons.items():
            tally[reason] += int(np.count_nonzero(keep & unusable))
            keep &= ~unusable
        ended = start.latest
        if end:
            blank = NEVER if self.source.section.blank_end == "running" else start.latest
            ended = np.where(end.time == NO_TIME, blank, end.latest)
        own = np.flatnonzero(keep)
        return Events(patient[own], start.take(own), ended[own], known[own])

    def batches(self, wanted: Bools | None = None) -> Iterator[Events]:
        """The events that have one of the `wanted` codes, or all. There is at least one batch."""
        yield self._events(np.zeros(0, self._codes), Counter())
        for codes in read_codes(self._codes_file, self._codes):
            yield self._events(codes if wanted is None else self._among(codes, wanted), Counter())

    def _among(self, codes: np.ndarray, wanted: Bools) -> np.ndarray:
        """`wanted` has a place for each code, and then for each concept."""
        found = wanted[codes["code"]].any(axis=1)
        if self._concept:
            found |= wanted[len(self._texts) + codes["concept"]]
        return codes[found]

    def events(self, wanted: Bools | None = None) -> Events:
        """`batches`, all at once."""
        parts = [(b.patient, b.ended, b.known, *b.start) for b in self.batches(wanted)]
        patient, ended, known, *start = map(np.concatenate, zip(*parts, strict=True))
        return Events(patient, Timestamps(*start), ended, known)

    @cached_property
    def _texts(self) -> list[str]:
        return self._code.vocabulary.texts.to_pylist()

    @cached_property
    def _column(self) -> CodeColumn:
        return CodeColumn(self._texts)

    @cached_property
    def _names(self) -> list[list[str]]:
        """Of each code, and then of each concept. With no lookup, a code is its own name."""
        name = self.source.section.lookup
        codes: list[list[str]] = [[] if name else [text] for text in self._texts]
        if lookup := self._lookups(name):
            return (
                codes + lookup.names(self._concepts) if self._concept else lookup.names(self._texts)
            )
        return codes + [[] for _ in self._concepts]

    @cached_property
    def _concepts(self) -> list[str]:
        return self._concept.vocabulary.texts.to_pylist() if self._concept else []

    @cached_property
    def _ancestors(self) -> list[list[str]] | None:
        lookup = self._lookups(self.source.section.ancestors)
        return lookup.names(self._concepts) if lookup else None

    def _under(self, query: CodeQuery, purpose: str) -> Iterator[tuple[str, Bools]]:
        """For each concept of the query, the concepts of the table that are it or fall under it."""
        section, above = self.source.section, None
        if query.concepts and query.descendants is not False and section.ancestors:
            above = self._ancestors
            if above is None:
                cause = f"There is no table of ancestors for [{self.source.heading}]"
                if query.descendants:
                    mend = f"Add the file that [lookups.{section.ancestors}] names to the folder."
                    raise InputError(f"{cause}, and {purpose} asks for descendants.", mend)
                self.source.log.warnings.append(
                    f"{cause}, so {purpose} takes its concepts alone, and none that falls under "
                    "them. If you mean that, add descendants = false."
                )
        families = [
            {level_key(text) for text in (own, *(above[place] if above else ()))}
            for place, own in enumerate(self._concepts if query.concepts else ())
        ]
        for concept in query.concepts:
            found = [level_key(concept) in family for family in families]
            yield concept, np.array([False] * len(self._texts) + found)

    def matching(self, query: CodeQuery, purpose: str) -> Bools | None:
        """Which codes the query asks for; None if it asks for every row. `purpose` is its name."""
        if not (query.codes or query.names or query.concepts):
            return None
        log, heading = self.source.log, self.source.heading
        self._column.guessed.clear()
        with self.source.naming():
            none = np.zeros(len(self._concepts), bool)
            found = [(code, np.append(self._column.matching(code), none)) for code in query.codes]
        if query.names and not any(self._names):
            cause = f"{purpose} asks for names, and nothing in [{heading}] has one."
            raise InputError(cause, "Add the file of its lookup, or ask for codes or concepts.")
        found += self._under(query, purpose)
        found += [(name, named(self._names, name)) for name in query.names]
        wanted = np.any([own for _, own in found], axis=0)
        wanted[0] = False  # a blank
        texts = [*self._texts, *self._concepts]
        counts = np.concatenate(
            [own.vocabulary.counts for own in (self._code, self._concept) if own]
        )
        for place in np.flatnonzero(wanted):
            text, names = texts[place], self._names[place]
            shown = f"{text} ({names[0]})" if names and names[0] != text else text
            log.reading(heading, "code", shown, counts[place], purpose)
        if missed := [pattern for pattern, own in found if not own[1:].any()]:
            log.warnings.append(f"For {purpose}, nothing in [{heading}] is {listing(missed, 20)}.")
            known = [*texts, *(name for names in self._names for name in names)]
            if near := near_names(missed, known):
                log.private_notes.append(f"For {purpose}, the nearest codes are {listing(near)}.")
        if guessed := self._column.guessed:
            log.warnings.append(
                f"The codes in [{heading}] seem to have lost zeros, as in a spreadsheet. For "
                f"{purpose}, {listing(guessed)} took codes without them. Check the list of names."
            )
        return wanted


_NO_STAY = "In no listed stay"


class _StayEnds:
    """When each stay ended. Its identifier need only be unique within its patient."""

    def __init__(
        self,
        stays: SourceFile[EventSection],
        linked: SourceFile[EventSection],
        identifiers: list[str],
        register: PatientRegister,
    ) -> None:
        section, link = stays.section, linked.section.stay
        assert link
        texts = {"patient": section.patient, "stay": link.to or link.by}
        loaded = stays.load(texts, {"time": section.end}, date=section.end_date)
        own, end = loaded.texts["stay"], loaded.times["time"]
        keys = pd.concat([identifier_keys(identifiers), identifier_keys(own.categories)])
        numbers = pd.factorize(keys.where(keys != ""))[0]
        self._numbers, self._size = numbers[: len(identifiers)], len(numbers)
        patient = register.require(stays, loaded.texts["patient"])
        pairs = self._pairs(patient, numbers[len(identifiers) :][own.codes])
        # A stay that has several rows ends with the last, and not while any is open.
        order = np.argsort(np.where(end.time == NO_TIME, NEVER, end.latest), kind="stable")
        order = order[~pd.Index(pairs[order]).duplicated("last") & (pairs[order] >= 0)]
        self._listed = pd.Index(pairs[order])
        self._ends = end.take(order)

    def _pairs(self, patient: Ints, stay: Ints) -> Ints:
        return np.where((patient >= 0) & (stay >= 0), patient * self._size + stay, -1)

    def of(self, patient: Ints, stay: Ints) -> tuple[Bools, Timestamps]:
        """Whether each of these stays is listed, and its end."""
        places = self._listed.get_indexer(pd.Index(self._pairs(patient, self._numbers[stay])))
        return places >= 0, self._ends.or_blank(places)

"""A paper's tables and figures, numbered in the order in which its text first cites them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from graftwise.report.document import Bullets, Figure, Section, Text, TextTable

Exhibit = TextTable | Figure
Key = tuple[str, str]  # "Table" or "Figure", and its name


@dataclass(frozen=True)
class Heading:
    """Level 0 is the title."""

    text: str
    level: int = 2
    new_page: bool = False


@dataclass(frozen=True)
class Labelled:
    """A paragraph of a structured abstract."""

    label: str
    text: Text


@dataclass(frozen=True)
class Numbered:
    number: str  # such as "2" or "S4"
    exhibit: Exhibit


Part = Heading | Labelled | Text | Bullets | Numbered
Parts = Iterator[Part]


def prompt(text: str) -> Text:
    """What only the authors can write."""
    return Text(f"[Authors: {text}]", "prompt")


def paragraph(sentences: Iterable[str]) -> Text:
    return Text(" ".join(filter(None, sentences)))


def key(exhibit: Exhibit) -> Key:
    return "Table" if isinstance(exhibit, TextTable) else "Figure", exhibit.name


class Exhibits:
    """Gives out "Table 2" or "Figure S1" for a sentence, and keeps what has yet to be placed.

    A supplement's numbers depend on what the main text takes, and on which of its sections are
    cited first. So a paper is written twice, and the second time is given the first as `draft`.
    """

    def __init__(self, sections: Sequence[Section], draft: "Exhibits | None" = None) -> None:
        self.known = {key(b): b for section in sections for b in _exhibits(section)}
        self.main: dict[Key, str] = {}
        self.cited: list[Key] = []  # of the supplement
        self.waiting: list[Numbered] = []
        self.supplement = _rest(sections, draft.main, draft.cited) if draft else list(sections)
        self.supplementary: dict[Key, str] = {}
        counts = Counter[str]()
        for own in (key(b) for section in self.supplement for b in _exhibits(section)):
            counts[own[0]] += 1
            self.supplementary[own] = f"S{counts[own[0]]}"
        self._taken = draft.main if draft else {}

    def show(self, exhibit: Exhibit) -> str:
        """Put it in the main text, in place of any of the report's that has its name."""
        kind, _ = own = key(exhibit)
        if own not in self.main:
            self.main[own] = str(1 + sum(other == kind for other, _ in self.main))
            self.waiting.append(Numbered(self.main[own], exhibit))
        return f"{kind} {self.main[own]}"

    def figure(self, name: str, title: str = "", caption: str = "") -> str:
        """Show one of the report's figures under a journal's caption. Empty if there is none."""
        found = self.known.get(("Figure", name))
        if not isinstance(found, Figure):
            return ""
        return self.show(
            replace(found, title=title or found.title, caption=caption or found.caption)
        )

    def table(self, name: str) -> TextTable | None:
        found = self.known.get(("Table", name))
        return found if isinstance(found, TextTable) else None

    def cite(self, kind: str, name: str) -> str:
        """Cite it wherever it stands. Empty if the run has no such table or figure."""
        own = (kind, name)
        if number := self.main.get(own) or self._taken.get(own):
            return f"{kind} {number}"
        if own not in self.supplementary:
            return ""
        self.cited.append(own)
        return f"{kind} {self.supplementary[own]}"

    def mentions(self, section: Section) -> bool:
        """Whether the text has cited anything of this section yet."""
        return any(key(block) in self.cited for block in _exhibits(section))

    def first(self, section: Section) -> str:
        """Cite a section by its first table or figure."""
        return next((self.cite(*key(block)) for block in _exhibits(section)), "")

    def placed(self, parts: Iterable[Part]) -> Parts:
        """The parts, with each exhibit after the paragraph that first cited it."""
        for part in parts:
            if not isinstance(part, Text) or part.text:
                yield part
            if isinstance(part, Text) and part.style != "lead":  # which an equation follows
                yield from self.waiting
                self.waiting = []


def see(*labels: str) -> str:
    """`` (Table 1 and Figure 2)``, or nothing if the run has none of them."""
    found = [label for label in labels if label]
    return f" ({' and '.join(found)})" if found else ""


def citing(sentence: str, *labels: str) -> str:
    """The sentence with these at its end: within its last brackets, if it ends in some."""
    start, cited = sentence.removesuffix("."), see(*labels)
    return f"{start[:-1]}; {cited[2:]}." if cited and start.endswith(")") else f"{start}{cited}."


def _exhibits(section: Section) -> list[Exhibit]:
    return [block for block in section.blocks if isinstance(block, TextTable | Figure)]


def _rest(sections: Sequence[Section], main: Collection[Key], cited: list[Key]) -> list[Section]:
    """The sections without what the main text took: those that it cites first, in that order."""

    def first_cited(section: Section) -> int:
        places = (cited.index(key(b)) for b in _exhibits(section) if key(b) in cited)
        return min(places, default=len(cited))

    rest = []
    for section in sections:
        taken = [block for block in _exhibits(section) if key(block) in main]
        if not taken or len(taken) < len(_exhibits(section)):
            rest.append(replace(section, blocks=[b for b in section.blocks if b not in taken]))
    return sorted(rest, key=first_cited)

"""Tell which organism a laboratory's text names. Nothing is matched by similarity."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any, Literal

from pydantic import Field

from graftwise._paths import data_file
from graftwise._records import FORMAT, Format, Record
from graftwise.errors import InputError

Kind = Literal["bacterium", "candida", "fungus", "other", "no growth", "no result", "unknown"]

_LONGEST = 300
_SHORT = {"staph": "staphylococcus", "strep": "streptococcus", "coag": "coagulase"}
_SHORT |= {"neg": "negative", "pos": "positive"}
# Words that leave the organism as it is.
_ASIDE = re.compile(
    r"\b(?:positive for|presumptive(?:ly)?(?: identification)?|probable|isolated|sp|spp|species"
    r"|(?:methicillin|vancomycin|carbapenem|multi ?drug) (?:resistant|sensitive|susceptible)"
    r"|esbl(?: producing| positive)?|mrsa|mssa|mrse|vre|cre|kpc|mdr|mucoid|\d)\b"
)
_BELOW_SPECIES = re.compile(r" (?:(?:subsp|ssp|var|serovar|serotype|biovar) \w+|complex|group)$")
_NOT_NARROWED = re.compile(r"(?:further|otherwise) \w+|speciated|typeable|group \w")
_DENIAL = re.compile(
    r"\b(?:no\b|not (?:isolated|detected|found|seen|grown|present|recovered)|absen|assen|ausen"
    r"|(?<!gram )(?<!coagulase )negati)"
)
_EPITHET = re.compile(r"[a-z]{2,}(?:a|ae|i|[aeinou]s|um|ense|[ai]le|[ai]re|orme|x|o|[aeo]r|on)")


@dataclass(frozen=True)
class Organism:
    """What a culture grew.

    `within` holds the broader names that contain it, and `members` the two of a pair, a/b.
    organisms.toml explains the other fields.
    """

    name: str
    kind: Kind = "unknown"
    skin: bool = False
    vague: bool = False
    nhsn: bool = True
    review: bool = False
    within: frozenset[str] = frozenset()
    members: tuple["Organism", ...] = ()

    @property
    def understood(self) -> bool:
        """A phrase that is not understood shows neither growth nor its absence."""
        return self.kind != "unknown" or self.vague or bool(self.members)

    @property
    def grew(self) -> bool:
        return self.understood and self.kind not in ("no growth", "no result")

    @property
    def resolved(self) -> bool:
        return self.kind != "unknown" and not self.vague

    def contains(self, other: "Organism") -> bool:
        """Whether `other` is this organism, or a narrower name for it."""
        named = self.name == other.name or self.name in other.within
        return named or any(member.contains(other) for member in self.members)

    def matches(self, other: "Organism") -> bool:
        """The NHSN rule: a species matches a broader name, and two species never match."""
        return self.contains(other) or other.contains(self)


class OrganismEntry(Record):
    """One line of a file of organisms, under the organism's name."""

    kind: Kind | None = None
    """What it is. A virus or a parasite is `other`."""
    within: str | None = None
    """The broader name that contains it. What is not stated here is taken from there."""
    skin: bool | None = None
    """Whether it is a common commensal of the NHSN list."""
    vague: bool | None = None
    """Whether the name fails to show that it is a pathogen, so that it is unresolved."""
    nhsn: bool | None = None
    """It is `false` if the organism never meets the NHSN criteria on its own."""
    review: bool | None = None
    """Whether a lone culture of this commensal is marked for review."""
    names: tuple[str, ...] = ()
    """Its former names and other spellings."""
    codes: tuple[str, ...] = ()
    """Its WHONET codes."""
    genus: str | None = None
    """For a group, the genus of its members."""
    species: tuple[str, ...] = ()
    """For a group, the species that are its members."""


class _File(Record):
    format: Format = FORMAT
    padding: tuple[re.Pattern[str], ...] = ()
    genera: dict[Literal["bacterium", "skin", "candida", "fungus", "other"], tuple[str, ...]] = (
        Field(default_factory=dict)
    )
    organisms: dict[str, OrganismEntry] = Field(default_factory=dict)


@lru_cache(maxsize=4096)
def _key(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().replace("−", "-")
    for sign, word in ((r"\+", "positive"), (r"-(?!\s*(?:pos|neg))", "negative")):
        text = re.sub(rf"\b(gram|coag|coagulase)\s*\(?{sign}(?:ve\b)?\)?", rf"\1 {word} ", text)
    return " ".join(_SHORT.get(word, word) for word in re.findall(r"[^\W_]+", text))


class Organisms:
    """The shipped organisms, with `extra` (the content of a file like theirs) laid over them.

    >>> [found.name for found in Organisms().identify("Pichia kudriavzevii; E. coli (ESBL)")]
    ['Candida krusei', 'Escherichia coli']
    """

    def __init__(self, extra: Mapping[str, Any] | None = None, source: str = "organisms") -> None:
        self._facts: dict[str, dict[str, Any]] = {}
        self._names: dict[str, str] = {}
        self._genera: dict[str, str] = {}
        self._padding: list[str] = []
        self._add(_File.checked(data_file("clinical/organisms.toml"), "organisms.toml"))
        self._add(_File.checked(extra or {}, source))
        self._known = {name: self._built(name, source) for name in self._facts}
        self._initials: dict[str, set[str]] = {}
        for key, name in self._names.items():
            if len(words := key.split()) == 2 and self._known[name].resolved:
                self._initials.setdefault(f"{key[0]} {words[1]}", set()).add(name)

    def identify(self, text: str) -> tuple[Organism, ...]:
        """The organisms in a cell. Text that is not understood is one, of kind "unknown"."""
        text = " ".join(text.split())
        if len(text) <= _LONGEST:
            if found := self._one(text):
                return (found,)
            parts = [self._one(p) for p in re.split(r"[;,+&|/]| and ", text) if p.strip()]
            if len(parts) > 1 and all(part and part.grew for part in parts):
                return tuple(dict.fromkeys(filter(None, parts)))
        return (Organism(text),)

    def withdrawn(self, comment: str) -> bool:
        """Whether a comment on a culture that names no organism says that it has no result."""
        opening = self.identify(comment.partition(". ")[0])[0]
        if opening.kind == "no growth":  # a later remark is about some other test
            return False
        words = f" {_key(comment)} "
        return any(f" {key} " in words for key, name in self._names.items() if name == "no result")

    def _add(self, file: _File) -> None:
        self._padding += (words.pattern for words in file.padding)
        for sort, genera in file.genera.items():
            for genus in genera:
                kind = "bacterium" if sort == "skin" else sort
                self._genera[_key(genus)] = self._note(
                    genus, {"kind": kind, "skin": sort == "skin"}
                )
        for written, entry in file.organisms.items():
            facts = entry.model_dump(exclude_none=True, exclude={"names", "codes", "species"})
            genus = facts.pop("genus", written)
            if entry.kind or entry.within:  # to say what it is settles a vague name
                facts.setdefault("vague", False)
            name = self._note(written, facts)
            self._names |= {_key(alias): name for alias in (*entry.names, *entry.codes)}
            for species in entry.species:
                self._note(f"{genus} {species}", {"within": name})

    def _note(self, written: str, facts: Mapping[str, Any]) -> str:
        name = self._names.setdefault(_key(written), written)
        self._facts.setdefault(name, {}).update(facts)
        return name

    def _built(self, name: str, source: str, below: tuple[str, ...] = ()) -> Organism:
        facts = dict(self._facts[name])
        genus = self._genera.get(_key(name).partition(" ")[0])
        parent = facts.pop("within", genus if genus != name else None)
        if parent is None:
            if not facts.get("vague") and "kind" not in facts:
                raise InputError(
                    f'{source}: "{name}" is new.', 'Give its kind, such as "bacterium".'
                )
            return Organism(name, **facts)
        if (known := self._names.get(_key(parent))) is None or known in (name, *below):
            raise InputError(
                f'{source}: "{name}" cannot be within "{parent}".', "Give a known group."
            )
        broader = self._built(known, source, (name, *below))
        found = replace(broader, name=name, within=broader.within | {known}, **facts)
        # B. anthracis is no repeat of a commensal "Bacillus species".
        return found if found.skin == broader.skin else replace(found, within=frozenset())

    def _listed(self, key: str) -> Organism | None:
        return self._known[self._names[key]] if key in self._names else None

    def _one(self, text: str) -> Organism | None:
        key = _key(text)
        if text.strip(" -.") == "":
            return self._known["no growth"]
        if found := self._listed(key) or self._without_growth(key):
            return found
        if _DENIAL.search(key):
            return None
        text, *others = re.split(r"(?i)\bnot\b", text)
        if not all(self._narrows(text, other) for other in others):
            return None
        if pair := re.fullmatch(r"(\S+) (\w+) ?/ ?(\w+)", text.strip()):
            return self._pair(*pair.groups()) or self._plain(text)
        outside = self._plain(re.sub(r"\([^()]*\)", " ", text))
        for aside in re.findall(r"\(([^()]*)\)", text):
            # Brackets hold an old genus or a remark. Another organism there is not dropped.
            inside = self._plain(aside)
            if " " in aside and inside and outside and not inside.matches(outside):
                return None
            if self._without_growth(_key(aside)):
                return None
        return self._plain(text) or outside

    def _without_growth(self, key: str) -> Organism | None:
        """Such as "No growth to date" and "Specimen leaked". Every word must be accounted for."""
        bare = re.sub(rf"\b(?:{'|'.join(self._padding)})\b", " ", key)
        found = self._listed(" ".join(bare.split()))
        return found if found and not found.grew else None

    def _narrows(self, name: str, other: str) -> bool:
        """Whether it still grew, as in "Bacillus, not anthracis" but not "E. coli not found"."""
        in_genus = f"{_key(name).partition(' ')[0]} {other}"
        return bool(
            _NOT_NARROWED.fullmatch(_key(other)) or self._plain(other) or self._plain(in_genus)
        )

    def _plain(self, text: str) -> Organism | None:
        key = _key(text)
        if found := self._listed(key):
            return found
        key = " ".join(_ASIDE.sub(" ", key).split())
        while not (found := self._listed(key)) and _BELOW_SPECIES.search(key):
            key = _BELOW_SPECIES.sub("", key)
        if found or len(words := key.split()) != 2:
            return found if found and found.grew else None
        if len(names := self._initials.get(key, set())) == 1:
            return self._known[min(names)]
        if words[0] in self._genera and _EPITHET.fullmatch(words[1]) and not self._listed(words[1]):
            genus = self._known[self._genera[words[0]]]
            return replace(genus, name=key.capitalize(), within=genus.within | {genus.name})
        return None

    def _pair(self, genus: str, first: str, second: str) -> Organism | None:
        a, b = (self._plain(f"{genus} {word}") for word in sorted((first, second), key=str.lower))
        if not a or not b or a.matches(b):
            return a if a == b else None
        return Organism(
            f"{a.name}/{b.name.split()[-1]}",
            a.kind if a.kind == b.kind else "unknown",
            skin=a.skin and b.skin,
            vague=a.skin != b.skin,
            nhsn=a.nhsn or b.nhsn,
            review=a.review or b.review,
            within=a.within & b.within,
            members=(a, b),
        )


@cache
def shipped_organisms() -> Organisms:
    """Without any addition, built once."""
    return Organisms()

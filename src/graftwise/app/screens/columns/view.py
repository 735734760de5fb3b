"""Which of the columns are on show: a search, a filter and a page."""

import secrets
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from urllib.parse import urlencode

from graftwise.app.screens.columns.rows import Row

PAGE = 250  # columns; each has six fields, and a form may have `forms.MOST_FIELDS`
FILTERS: dict[str, tuple[str, Callable[[Row], bool]]] = {
    "all": ("All", lambda row: True),
    "used": ("Used", lambda row: row.is_used),
    "out": ("Left out", lambda row: not row.is_used),
    "look": ("Worth a look", lambda row: row.needs_a_look),
    "suggested": ("With a suggestion", lambda row: bool(row.standing.suggestion)),
}
# What was searched for may be a column's name, so an address holds only a key to it.
_SEARCHES: OrderedDict[str, str] = OrderedDict()
_MOST_SEARCHES, _LONGEST = 500, 200


@dataclass(frozen=True)
class View:
    search: str = ""
    show: str = "all"
    page: int = 1

    @classmethod
    def of(cls, search: str, show: str, page: str) -> "View":
        number = int(page) if page.isdecimal() and len(page) < 6 else 1
        return cls(search[:_LONGEST], show if show in FILTERS else "all", max(number, 1))

    @classmethod
    def asked(cls, query: Mapping[str, str]) -> "View":
        search = _SEARCHES.get(query.get("find", ""), "")
        return cls.of(search, query.get("show", ""), query.get("page", ""))

    def query(self, **changes: object) -> str:
        """The end of an address that shows this view."""
        parts = {"find": _key(self.search), "show": self.show, "page": self.page} | changes
        kept = {key: value for key, value in parts.items() if value not in ("", "all", 1)}
        return f"?{urlencode(kept)}" if kept else ""

    def found(self, rows: list[Row]) -> list[Row]:
        """Those whose name or label has every word of the search."""
        words = self.search.casefold().split()

        def matches(row: Row) -> bool:
            text = f"{row.name} {row.own.label or row.record.label or ''}".casefold()
            return all(word in text for word in words)

        return list(filter(matches, rows))


def _key(search: str) -> str:
    if not search:
        return ""
    for key, text in list(_SEARCHES.items()):
        if text == search:
            return key
    _SEARCHES[key := secrets.token_hex(6)] = search
    if len(_SEARCHES) > _MOST_SEARCHES:
        _SEARCHES.popitem(last=False)
    return key

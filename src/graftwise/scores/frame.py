"""Every score by its key, and computing all those that a table has the columns for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from graftwise._words import name_key
from graftwise.clinical import match_analyte, unit_in_name
from graftwise.errors import InputError, check_known, listing, suggestion
from graftwise.scores import candida, donor_risk, liver_function, meld_family, pairing, survival
from graftwise.scores.reading import Input, Measure
from graftwise.scores.score import Score, either, nearest_keyword

# A score comes after any that can supply one of its inputs.
SCORES: dict[str, Score] = {
    score.key: score
    for module in (meld_family, donor_risk, survival, liver_function, candida, pairing)
    for score in vars(module).values()
    if isinstance(score, Score)
}
INPUTS = {k: item for score in SCORES.values() for item in score.inputs for k in item.keywords}


def score_frame(
    frame: pd.DataFrame,
    keys: Iterable[str] | None = None,
    columns: Mapping[str, str] | None = None,
    constants: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """A column for each score, and a `<key>_note` column with the reason where it is missing.

    Columns are matched to keywords ignoring case and punctuation. `columns` maps other keywords
    to column names, and `constants` to one value for everyone. The result's `attrs["used"]` gives
    each score's keywords and where they came from; `attrs["skipped"]` says what each other score
    lacks. If one of `keys` cannot be computed, or no score can, that is an `InputError`.

    >>> table = pd.DataFrame({"Donor age": [64, None], "MELD": [25, 30]})
    >>> score_frame(table, ["d_meld"]).to_dict("list")
    {'d_meld': [1600.0, nan], 'd_meld_note': ['', 'donor_age is missing']}
    """
    asked = list(dict.fromkeys([keys] if isinstance(keys, str) else keys or ()))
    for key in asked:
        check_known("score", key, SCORES)
    table = _Sources(frame, columns or {}, constants or {})
    wanted = asked or [key for key in SCORES if not key.endswith("_raw")]
    plans = {key: table.plan(SCORES[key]) for key in wanted}
    skipped = {key: "needs " + "; ".join(p.lacking) for key, p in plans.items() if p.lacking}
    if asked and skipped:
        raise InputError(" ".join(f"{key} {why}." for key, why in skipped.items()))
    if len(skipped) == len(plans):
        nearest = sorted(plans, key=lambda key: -plans[key].progress)[:3]
        details = "".join(f"\n  {key} {skipped[key]}." for key in nearest)
        raise InputError(f"No score has all its inputs among the columns. The nearest:{details}")
    done = [key for key in plans if key not in skipped]
    parts = [part for key in done for part in table.compute(SCORES[key])]
    result = pd.concat(parts, axis=1).set_axis(frame.index)
    result.attrs = {"skipped": skipped, "used": {key: plans[key].sources() for key in done}}
    return result


@dataclass
class _Plan:
    """Where each keyword of one score comes from."""

    columns: dict[str, Any] = field(default_factory=dict)
    constants: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, Score] = field(default_factory=dict)
    lacking: list[str] = field(default_factory=list)
    progress: float = 0  # the share of required inputs that are there, if only without a unit

    def sources(self) -> dict[str, str]:
        return (
            {keyword: str(name) for keyword, name in self.columns.items()}
            | {keyword: f"{value} for everyone" for keyword, value in self.constants.items()}
            | {keyword: f"{score.label}, computed" for keyword, score in self.scores.items()}
        )


class _Sources:
    """A frame's columns and the caller's constants, as the sources of scores' inputs."""

    def __init__(
        self, frame: pd.DataFrame, columns: Mapping[str, str], constants: Mapping[str, Any]
    ) -> None:
        self.frame, self.constants = frame.reset_index(drop=True), constants
        self.names: dict[str, list[Any]] = {}
        for name in frame.columns:
            self.names.setdefault(name_key(name), []).append(name)
        for keyword in (*columns, *constants):
            if keyword not in INPUTS:
                cause = f'No score has an input "{keyword}".'
                raise InputError(cause, nearest_keyword(keyword, INPUTS.values()))
        self.mapped = {keyword: self._mapped(keyword, name) for keyword, name in columns.items()}

    def plan(self, score: Score) -> _Plan:
        plan, required = _Plan(), sum(not item.optional for item in score.inputs)
        for item in score.inputs:
            there = self._place(item, plan)
            if not there and not item.optional:
                unitless = self._unitless(item)
                plan.lacking.append(_want(item, unitless))
                there = unitless is not None
            plan.progress += (there and not item.optional) / required
        return plan

    def compute(self, score: Score) -> tuple[pd.Series, pd.Series]:
        plan = self.plan(score)
        earlier = {keyword: self.compute(other) for keyword, other in plan.scores.items()}
        inputs = {keyword: self.frame[name] for keyword, name in plan.columns.items()}
        inputs |= {keyword: values for keyword, (values, _) in earlier.items()}
        for keyword, value in plan.constants.items():
            item = next(item for item in score.inputs if keyword in item.keywords)
            if fault := item.read(keyword, pd.Series([value])).faults[0]:
                raise InputError(f"{fault}.")
            inputs[keyword] = pd.Series(value, self.frame.index)
        values, notes = score.explain(**inputs)
        for keyword, (_, causes) in earlier.items():
            blank, other = f"{keyword} is missing", plan.scores[keyword].key
            notes[:] = [
                note.replace(blank, f"{other} is missing ({cause})")
                for note, cause in zip(notes, causes, strict=True)
            ]
        return values, notes

    def _place(self, item: Input, plan: _Plan) -> bool:
        """Find a source for the input: what the caller said, else a column, else a score."""
        said = [k for k in item.keywords if k in self.mapped or k in self.constants]
        if len(said) > 1 or set(said) & set(self.mapped) & set(self.constants):
            raise InputError(f"{item.name} is given twice, under {listing(said)}.", "Give it once.")
        if said and said[0] in self.mapped:
            plan.columns[said[0]] = self.mapped[said[0]]
        elif said:
            plan.constants[said[0]] = self.constants[said[0]]
        elif found := self._find(item):
            keyword, names = found
            plan.columns[keyword] = names[0]
            if len(names) > 1:
                plan.lacking.append(f"one column for {keyword}, not {listing(names)}")
        elif item.computed_by and not self.plan(SCORES[item.computed_by]).lacking:
            plan.scores[item.keywords[0]] = SCORES[item.computed_by]
        else:
            return False
        return True

    def _find(self, item: Input) -> tuple[str, list[Any]] | None:
        for prefix in ("",) if item.of_donor else ("recipient", ""):
            for keyword in item.keywords:
                # A column called "points" could be any score's.
                name = item.computed_by or keyword
                if names := self.names.get(prefix + name_key(name)):
                    return keyword, names
        return None

    def _unitless(self, item: Input) -> Any:
        """A column that seems to hold the input, under a name that is not one of its keywords."""
        if names := self.names.get(name_key(item.name)):
            return names[0]
        if isinstance(item, Measure):
            for name in self.frame.columns:
                donors = "donor" in name_key(name)
                if donors == item.of_donor and match_analyte(name) == item.analyte:
                    return name
        return None

    def _mapped(self, keyword: str, name: str) -> Any:
        found = [c for c in self.frame.columns if c == name] or self.names.get(name_key(name), [])
        if not found:
            cause = f'There is no column "{name}".'
            raise InputError(cause, suggestion(name, self.frame.columns), column=name)
        if len(found) > 1:
            cause = f'Several columns are called "{name}".'
            raise InputError(cause, "Rename all but one.", column=name)
        if isinstance(item := INPUTS[keyword], Measure):
            unit = unit_in_name(found[0], item.analyte)
            if item.contradicts(keyword, unit):
                meant = item.units[keyword]
                cause = f'"{name}" says that it is in {unit}, but {keyword} means {meant}.'
                raise InputError(cause, column=name)
        return found[0]


def _want(item: Input, unitless: Any) -> str:
    if item.name == "points":
        return str(item.computed_by)
    if unitless is None:
        return either(item)
    if item.name in item.keywords:
        return f'{either(item)} (if that is "{unitless}", rename the column)'
    return f'{either(item)} (if that is "{unitless}", rename the column so as to state its unit)'

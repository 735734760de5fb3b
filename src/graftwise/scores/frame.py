"""Every score by its key, and computing all those that a table has the columns for.

A column is matched to a keyword whatever its case and punctuation. A bare `bilirubin` matches
nothing, since it has no unit. If several keywords of one input have columns, the first is used. A
recipient's column may start with `recipient_`, and is then preferred. In the donor risk indices, a
bare `height_cm`, `race` or `ggt_u_l` is the donor's, unless a column starts with `donor_`.

D-MELD, SOFT and BAR take a column `meld`, or else the computed MELD. It must be the laboratory
MELD, without exception points. With `graftwise scores`, a bound such as `<0.3` gives a score only
if the score is the same at each end of the bound.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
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
"""Every published score, by its key."""
INPUTS = {k: item for score in SCORES.values() for item in score.inputs for k in item.keywords}


def score_frame(
    frame: pd.DataFrame,
    keys: Iterable[str] | None = None,
    columns: Mapping[str, str] | None = None,
    constants: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """Compute every published score that a table has the columns for.

    Columns are matched to the scores' keywords, whatever their case and punctuation. A frame holds
    a number in place of a bound such as `<0.3`, so bounds are not allowed for here.

    Args:
        frame: A row for each patient or pair.
        keys: The scores to compute. By default they are all that can be, but the unrounded.
        columns: For a keyword, the column that gives it, as in `{"bilirubin_umol_l": "bili"}`.
        constants: For a keyword, one value for everyone, as in `{"dialysis": "no"}`.

    Returns:
        A column for each score, and a column `<key>_note` with the reason where it is missing.
        Its `attrs["used"]` says where each input came from, and `attrs["skipped"]` what each
        other score lacks.

    Raises:
        InputError: If one of `keys` cannot be computed, or if no score can.

    Examples:
        >>> table = pd.DataFrame({"Donor age": [64, None], "MELD": [25, 30]})
        >>> score_frame(table, ["d_meld"]).to_dict("list")
        {'d_meld': [1600.0, nan], 'd_meld_note': ['', 'donor_age is missing']}
    """
    plans, skipped = plan_scores(frame.columns, keys, columns or {}, constants or {})
    parts = [part for plan in plans for part in plan.compute(frame.reset_index(drop=True))]
    result = pd.concat(parts, axis=1).set_axis(frame.index)
    result.attrs = {"skipped": skipped, "used": {plan.score.key: plan.sources() for plan in plans}}
    return result


def plan_scores(
    names: Collection[Any],
    keys: Iterable[str] | None,
    columns: Mapping[str, str],
    constants: Mapping[str, Any],
) -> tuple[list["Plan"], dict[str, str]]:
    """For a table with these columns: how to compute each score, and what the others lack."""
    asked = list(dict.fromkeys([keys] if isinstance(keys, str) else keys or ()))
    for key in asked:
        check_known("score", key, SCORES)
    table = _Sources(names, columns, constants)
    wanted = asked or [key for key in SCORES if not key.endswith("_raw")]
    plans = {key: table.plan(SCORES[key]) for key in wanted}
    skipped = {key: "needs " + "; ".join(p.lacking) for key, p in plans.items() if p.lacking}
    if asked and skipped:
        raise InputError(" ".join(f"{key} {why}." for key, why in skipped.items()))
    if len(skipped) == len(plans):
        nearest = sorted(plans, key=lambda key: -plans[key].progress)[:3]
        details = "".join(f"\n  {key} {skipped[key]}." for key in nearest)
        raise InputError(f"No score has all its inputs among the columns. The nearest:{details}")
    return [plan for plan in plans.values() if not plan.lacking], skipped


@dataclass
class Plan:
    """Where each keyword of one score comes from."""

    score: Score
    columns: dict[str, Any] = field(default_factory=dict)
    constants: dict[str, Any] = field(default_factory=dict)
    earlier: dict[str, "Plan"] = field(default_factory=dict)  # scores that are computed for it
    lacking: list[str] = field(default_factory=list)
    progress: float = 0  # the share of required inputs that are there, if only without a unit

    def sources(self) -> dict[str, str]:
        return (
            {keyword: str(name) for keyword, name in self.columns.items()}
            | {keyword: f"{value} for everyone" for keyword, value in self.constants.items()}
            | {keyword: f"{plan.score.label}, computed" for keyword, plan in self.earlier.items()}
        )

    def all_columns(self) -> Iterator[tuple[Any, str, Input]]:
        """Each column that it or an earlier score reads, with its keyword and its input."""
        for keyword, name in self.columns.items():
            yield name, keyword, self.score.input_for(keyword)
        for plan in self.earlier.values():
            yield from plan.all_columns()

    def compute(self, frame: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
        """The scores, and the reason for each missing one."""
        earlier = {keyword: plan.compute(frame) for keyword, plan in self.earlier.items()}
        inputs = {keyword: frame[name] for keyword, name in self.columns.items()}
        inputs |= {keyword: values for keyword, (values, _) in earlier.items()}
        for keyword, value in self.constants.items():
            _, [fault] = self.score.input_for(keyword).read(keyword, pd.Series([value]))
            if fault:
                raise InputError(f"{fault}.")
            inputs[keyword] = pd.Series(value, frame.index)
        values, notes = self.score.explain(**inputs)
        for keyword, (other, causes) in earlier.items():
            notes[:] = [
                note.replace(f"{keyword} is missing", f"{other.name} is missing ({cause})")
                for note, cause in zip(notes, causes, strict=True)
            ]
        return values, notes


class _Sources:
    """A table's columns and the caller's constants, as the sources of scores' inputs."""

    def __init__(
        self, names: Collection[Any], columns: Mapping[str, str], constants: Mapping[str, Any]
    ) -> None:
        self.columns, self.constants = names, constants
        self.names: dict[str, list[Any]] = {}
        for name in names:
            self.names.setdefault(name_key(name), []).append(name)
        for keyword in (*columns, *constants):
            if keyword not in INPUTS:
                cause = f'No score has an input "{keyword}".'
                raise InputError(cause, nearest_keyword(keyword, INPUTS.values()))
        self.mapped = {keyword: self._mapped(keyword, name) for keyword, name in columns.items()}

    def plan(self, score: Score) -> Plan:
        plan, required = Plan(score), sum(not item.optional for item in score.inputs)
        for item in score.inputs:
            there = self._place(item, plan)
            if not there and not item.optional:
                unitless = self._unitless(item)
                plan.lacking.append(_want(item, unitless))
                there = unitless is not None
            plan.progress += (there and not item.optional) / required
        return plan

    def _place(self, item: Input, plan: Plan) -> bool:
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
        elif item.computed_by and not (earlier := self.plan(SCORES[item.computed_by])).lacking:
            plan.earlier[item.keywords[0]] = earlier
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
            for name in self.columns:
                donors = "donor" in name_key(name)
                if donors == item.of_donor and match_analyte(name) == item.analyte:
                    return name
        return None

    def _mapped(self, keyword: str, name: str) -> Any:
        found = [c for c in self.columns if c == name] or self.names.get(name_key(name), [])
        if not found:
            cause = f'There is no column "{name}".'
            raise InputError(cause, suggestion(name, self.columns), column=name)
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

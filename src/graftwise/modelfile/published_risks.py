"""The risks of a typed model, as publications give them: for one horizon, several, or grades.

This invented points table has three horizons:

```toml
title = "An invented score over time"

[outcome]
label = "death"
competing_label = "transplant"     # the risks are then "before any transplant"
horizon = [1, 3, 5]
time_unit = "years"

[columns]
age = { unit = "years", cut_points = [50, 65], points = [0, 1, 3] }
dialysis = { points = { no = 0, yes = 2 } }

[risks]
"0 to 1" = [0.01, 0.04, 0.09]
2 = [0.05, 0.16, 0.28]
"3 or more" = [0.18, 0.42, 0.61]
```

This is an invented Cox model:

```toml
title = "An invented Cox model"
baseline_score = 2.5
outcome = { label = "death", time_unit = "years" }
terms = { age = 0.04, "log(bilirubin)" = 0.9 }
baseline_survival = { 1 = 0.97, 3 = 0.88, 5 = 0.77 }
```
"""

import math
import re
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field
from scipy.special import expit

from graftwise._records import Record
from graftwise._types import Floats
from graftwise._words import plain
from graftwise.errors import InputError, listing
from graftwise.modelfile.card import LogisticMap, RiskMap, TableMap
from graftwise.modelfile.lines import RiskLines, linked
from graftwise.modelfile.targets import MOST_TARGETS, Share, TargetName, Targets, grade_words
from graftwise.settings.outcome import OutcomeSettings
from graftwise.tables.settings import as_list

SHORT = 25  # a last horizon below this is more likely in years or months than in days
_TOTALS = re.compile(r"(-?\d+)(?:\s*(?:to|-|–)\s*(-?\d+)|\s*(\+|or more))?")
Numbers = Annotated[tuple[float, ...], BeforeValidator(as_list)]  # one, or one for each target
Shares = Annotated[tuple[Share, ...], BeforeValidator(as_list)]


class PublishedRisks(Record):
    """The keys of a typed model that turn a total, or a sum of terms, into risks."""

    outcome: OutcomeSettings = OutcomeSettings()
    """What the model predicts. It needs a `label`. If it also defines the outcome as a study does,
    with `column` or `time`, a validation need not be told where the outcome is. List any horizons
    from the earliest, or any `grades` from the mildest. If a list of horizons, or a baseline, ends
    below 25, `time_unit` must be stated, since years would otherwise be read as days.
    """
    intercept: Numbers = ()
    """The log-odds at a total of 0, or the constant of an equation. With several horizons or
    grades, it is a list with one for each. An equation with such a list is a proportional-odds
    model.
    """
    scale: Numbers = ()
    """The log-odds of one point, or in a Cox model its log hazard ratio. With a list of intercepts,
    it can be a list too.
    """
    risks: dict[str, Shares] = Field(default_factory=dict)
    """The risk for each total, which must cover every possible total. A key is a total or a run of
    them, such as `2`, `"0 to 1"` or `"3 or more"`. With several horizons, each value is a list with
    a risk for each, and risks between horizons are joined by straight lines. With grades, it lists
    the risk of each grade or worse, for every grade but the mildest. Risks may dip as totals rise,
    but cannot fall with time or rise with the grade.
    """
    survival: dict[str, Shares] = Field(default_factory=dict)
    """In place of `risks`, the chance of being free of the event, written in the same way."""
    baseline_survival: dict[str, Share] = Field(default_factory=dict)
    """A Cox model's baseline survival at each time, as in `365 = 0.97`. It cannot rise. The risk by
    time t is `1 - baseline(t) ^ exp(score - baseline_score)`, where the score is the sum of the
    terms. For a card, the exponent is `exp(scale * (total - baseline_score))`. Each time is a
    horizon, up to 12, unless `horizon` under `[outcome]` chooses some of them.
    """
    baseline_risk: dict[str, Share] = Field(default_factory=dict)
    """In place of `baseline_survival`, the baseline risk at each time, such as a Fine-Gray model's
    cumulative incidence.
    """
    baseline_score: float | None = None
    """The score of the patient whose baseline is given, which the publication subtracts from each
    patient's score. It is often the cohort's mean, or 0. For a card it is a total, in points. A
    baseline needs it.
    """

    @property
    def by_totals(self) -> bool:
        return bool(self.risks or self.survival)

    @property
    def is_cox(self) -> bool:
        return bool(self.baseline_survival or self.baseline_risk)

    def check_one_way(self) -> None:
        ways = ("intercept", "risks", "survival", "baseline_survival", "baseline_risk")
        if len(given := [way for way in ways if getattr(self, way)]) > 1:
            raise InputError(f"{given[0]} and {given[1]} each give its risks.", "Keep one.")
        if self.is_cox and self.baseline_score is None:
            raise InputError(
                "say whom the baseline is for, with baseline_score = ... above the first heading.",
                "It is what the publication subtracts from a patient's score, often the cohort's "
                "mean, or 0 if it subtracts nothing.",
            )
        if self.baseline_score is not None and not self.is_cox:
            raise InputError("baseline_score needs [baseline_survival] or [baseline_risk].")

    def resolved(self) -> OutcomeSettings:
        """The outcome, with the times of a baseline as its horizons unless it lists its own."""
        own = self.outcome
        if self.is_cox and own.grades:
            raise InputError("grades have no baseline over time.", "Give an intercept for each.")
        if self.is_cox and not own.horizon:
            times = list(self._baseline())
            if len(times) > MOST_TARGETS:
                mend = f"List up to {MOST_TARGETS} of them, with horizon = [...] under [outcome]."
                raise InputError("the baseline's times cannot all be horizons.", mend)
            content = own.model_dump(exclude_unset=True)
            content["horizon"] = times if len(times) > 1 else times[0]
            own = OutcomeSettings.checked(content, "under [outcome]")
        is_listed = self.is_cox or len(own.horizons) > 1
        if is_listed and max(own.horizons) < SHORT and "time_unit" not in own.model_fields_set:
            cause = f"are its times ({listing(map(plain, sorted(own.horizons)))}) in days?"
            raise InputError(cause, 'Say so with time_unit = "days" or "years" under [outcome].')
        return own

    def card_risks(self, totals: list[int]) -> tuple[RiskMap | None, Targets | None]:
        """The map from a total to the main target's risk, and what gives any other's."""
        if bool(self.scale) != (bool(self.intercept) or self.is_cox):
            raise InputError(
                "give scale with an intercept or a baseline, or give [risks], or neither."
                if self.is_cox
                else "give both intercept and scale, or [risks], or neither."
            )
        (names, main), ends = self._names(), np.array(totals, float)
        if self.intercept:
            intercepts, scales = self._each(self.intercept, "intercept"), self._scales(len(names))
            for total in ends[[0, -1]]:
                self._check_order(expit(intercepts + scales * total), f"the total {total:g}")
            lines = self._lines(intercepts, scales)
            return LogisticMap(float(intercepts[main]), float(scales[main])), self._targets(lines)
        if self.is_cox:
            index = self._scales(1) * (ends - (self.baseline_score or 0.0))
            table = self._baseline_lines().risk(index, [name.at for name in names])
        elif self.by_totals:
            table = self._table(totals)
        else:
            return None, None
        rows = [(total, tuple(risks)) for total, risks in zip(totals, table.tolist(), strict=True)]
        own = TableMap(tuple((total, risks[main]) for total, risks in rows))
        return own, self._targets(None, by_total=rows)

    def equation_risks(self) -> tuple[dict[str, Any], Targets | None]:
        """The main target's intercept and link, and what gives any other target's risk."""
        names, main = self._names()
        if self.is_cox:
            lines = self._baseline_lines()
            intercept = lines.lines(names[main].at)[0].item() - (self.baseline_score or 0.0)
            return {"intercept": intercept, "link": "cloglog"}, self._targets(lines)
        if not self.intercept:
            raise InputError(
                "an equation needs intercept = ..., above the first [heading].",
                "A Cox model needs [baseline_survival] instead.",
            )
        intercepts = self._each(self.intercept, "intercept")
        self._check_order(expit(intercepts), "the intercepts")
        parallel = self._lines(intercepts, np.ones(len(intercepts)))
        return {"intercept": float(intercepts[main])}, self._targets(parallel)

    def _names(self) -> tuple[list[TargetName], int]:
        """In order, with the place of the main one. A yes/no outcome has none."""
        own = self.resolved()
        if own.grades:
            grades = [grade[0] for grade in own.grades]
            names = [TargetName.grade(place, grades) for place in range(1, len(grades))]
            return names, own.main_grade - 1
        times = sorted(own.horizons)
        main = times.index(own.horizons[0]) if times else 0
        return [TargetName.horizon(time, own.time_unit) for time in times], main

    def _targets(self, lines: RiskLines | None, **table: Any) -> Targets | None:
        (names, main), own = self._names(), self.resolved()
        if len(names) < 2:
            return None
        return Targets(
            names=names,
            main=names[main].key,
            unit=None if own.grades else own.time_unit,
            mildest=grade_words(own.grades[0][0]) if own.grades else None,
            lines=lines and lines.relative_to(names[main].at),
            **table,
        )

    def _each(self, numbers: tuple[float, ...], what: str) -> Floats:
        """One number for each target."""
        names, listed = self._names()[0], list(as_list(self.outcome.horizon or ()))
        if listed != sorted(set(listed)):
            mend = "List them from the earliest, and each line's numbers in the same order."
            raise InputError("the horizons do not rise.", mend)
        if len(numbers) == max(len(names), 1):
            return np.array(numbers)
        cause = f"{what} has {len(numbers)} {'number' if len(numbers) == 1 else 'numbers'}."
        if len(names) < 2:
            mend = "Give one, or list what they are for with horizon = [...] or grades = [...]."
            raise InputError(cause, mend)
        labels = listing((name.label for name in names), MOST_TARGETS)
        raise InputError(cause, f"Give a list, with one for each of {labels}.")

    def _scales(self, most: int) -> Floats:
        if len(self.scale) == 1:
            return np.repeat(self.scale, max(most, 1))
        if self.is_cox:
            raise InputError("a Cox model has one scale: the log hazard ratio of a point.")
        if min(self.scale) <= 0:
            raise InputError("several scales must all be above 0.", "Or give [risks].")
        return self._each(self.scale, "scale")

    def _lines(self, intercepts: Floats, slopes: Floats) -> RiskLines | None:
        if len(knots := [name.at for name in self._names()[0]]) < 2:
            return None
        return RiskLines(knots=knots, intercepts=intercepts.tolist(), slopes=slopes.tolist())

    def _check_order(self, risks: Floats, whose: str) -> None:
        names, is_graded = self._names()[0], bool(self.outcome.grades)
        steps = np.diff(risks) * (-1 if is_graded else 1)
        if not len(wrong := np.flatnonzero(steps < -1e-12)):
            return
        one, other = (
            f"{100 * risks[k]:.3g}% for {names[k].label}" for k in (wrong[0], wrong[0] + 1)
        )
        if is_graded:
            mend = "Give the risk of each grade or worse, and not of exactly that grade."
        elif self.survival:
            mend = "Check them. If they are risks, put them under [risks]."
        else:
            mend = "Check them. If they are chances of survival, put them under [survival]."
        raise InputError(f"the risks of {whose} contradict each other: {one}, but {other}.", mend)

    def _table(self, totals: list[int]) -> Floats:
        """Totals x targets."""
        found: dict[int, Floats] = {}
        heading = "[risks]" if self.risks else "[survival]"
        for text, shares in (self.risks or self.survival).items():
            if not (span := _TOTALS.fullmatch(text.strip())):
                raise InputError(f'under {heading}, write "{text}" as 3, "4 to 6" or "7 or more".')
            first, last = float(span[1]), math.inf if span[3] else float(span[2] or span[1])
            if not (covered := [total for total in totals if first <= total <= last]):
                raise InputError(f'no patient can have the total "{text}".', "Check the points.")
            if twice := found.keys() & covered:
                cause = f"{heading} has the total {min(twice)} twice."
                raise InputError(cause, "Give it one risk.")
            given = self._each(shares, f'the total "{text}"')
            risks = given if self.risks else (1 - given).round(12)
            self._check_order(risks, f'the total "{text}"')
            found |= dict.fromkeys(covered, risks)
        if lacking := [total for total in totals if total not in found]:
            raise InputError(f"{heading} lacks the total {listing(lacking)}.", "Give each a risk.")
        return np.array([found[total] for total in totals])

    def _baseline(self) -> dict[float, float]:
        """The baseline's risk at each time, from the earliest."""
        given, found = self.baseline_survival or self.baseline_risk, dict[float, float]()
        heading = "[baseline_survival]" if self.baseline_survival else "[baseline_risk]"
        for text, share in given.items():
            time = float(text) if re.fullmatch(r"\d+(\.\d+)?", text) else 0.0
            if not 0 < time < 1e9 or time in found or not 0 < share < 1:
                mend = "Give each time once, above 0, with a share between 0 and 1: 365 = 0.97."
                raise InputError(f"{heading} cannot have {text} = {plain(share)}.", mend)
            found[time] = share if self.baseline_risk else 1 - share
        times = sorted(found)
        if len(wrong := np.flatnonzero(np.diff([found[time] for time in times]) < 0)):
            way, other = ("falls", "survival") if self.baseline_risk else ("rises", "risk")
            start, end = (plain(times[k]) for k in (wrong[0], wrong[0] + 1))
            raise InputError(
                f"{heading} {way} between the times {start} and {end}, which it cannot.",
                f"Check its numbers, and whether they belong under [baseline_{other}].",
            )
        return {time: found[time] for time in times}

    def _baseline_lines(self) -> RiskLines:
        """Up to the last horizon, for a patient's score less the baseline's."""
        baseline, horizons = self._baseline(), self.resolved().horizons
        if lacking := [plain(time) for time in horizons if time not in baseline]:
            cause = f"the baseline lacks the horizon {listing(lacking)}."
            raise InputError(cause, "Give its times in the same unit as the horizons.")
        knots = [time for time in baseline if time <= max(horizons)]
        intercepts = linked(np.array([baseline[time] for time in knots]), "cloglog").tolist()
        return RiskLines(
            link="cloglog", knots=knots, intercepts=intercepts, slopes=[1] * len(knots)
        )

"""A model's several horizons or grades, and how the main one's risk gives all the others."""

from collections.abc import Sequence
from itertools import pairwise
from numbers import Real
from typing import Annotated, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from graftwise._records import Record
from graftwise._types import Floats
from graftwise._words import in_series, plain, time_words
from graftwise.errors import InputError, listing
from graftwise.modelfile.columns import Column, require
from graftwise.modelfile.lines import Link, RiskLines, linked
from graftwise.modelfile.parameters import Parameters
from graftwise.modelfile.parameters.card import CardParameters
from graftwise.modelfile.risks import Recalibration, Risks

MOST_TARGETS = 12
SLACK = 1e-6  # for rounding error, on the scale of the link
Share = Annotated[float, Field(ge=0, le=1)]


class TargetName(Record):
    """One horizon, or one grade or worse."""

    at: float = Field(gt=0)
    """The time, or the grade's place counted from the mildest at 0."""
    key: str = Field(min_length=1)
    """The time or the grade as the study wrote it, such as `"1826"` or `"3"`."""
    label: str
    """Its name, such as "5 years" or "grade 3 or worse"."""

    @classmethod
    def horizon(cls, time: float, unit: str) -> Self:
        return cls(at=time, key=plain(time), label=time_words(time, unit))

    @classmethod
    def grade(cls, place: int, grades: Sequence[str]) -> Self:
        """`grades` run from the mildest. None is worse than the last."""
        key, is_worst = grades[place], place == len(grades) - 1
        return cls(at=place, key=key, label=grade_words(key) + ("" if is_worst else " or worse"))


def grade_words(grade: str) -> str:
    """A grade that is only a number or a numeral needs its noun, and a word does not.

    >>> [grade_words(grade) for grade in ("3", "IIIb", "B", "severe", "stage 2")]
    ['grade 3', 'grade IIIb', 'grade B', 'severe', 'stage 2']
    """
    bare = grade.rstrip("abc+").strip("0123456789.-IV")
    return f"grade {grade}" if not bare or len(grade) == 1 else grade


def listed_times(labels: Sequence[str]) -> str:
    """The last label has the unit for all those just before it that share it.

    >>> listed_times(["30 days", "90 days", "1 year", "3 years"])
    '30 days, 90 days, 1 and 3 years'
    """
    units = [label.partition(" ")[2].removesuffix("s") for label in labels]
    repeated = [set(units[place + 1 :]) == {unit} for place, unit in enumerate(units)]
    return in_series([w.split()[0] if r else w for w, r in zip(labels, repeated, strict=True)])


def last_link(parameters: Parameters) -> Link:
    """The scale on which they arrive at a risk. A recalibration always ends in log-odds."""
    own = dict(parameters)
    return "logit" if own.get("recalibration") else own.get("link", "logit")


class TargetRisks(NamedTuple):
    """Rows x targets, as `Risks` has them for one."""

    filled: Floats
    low: Floats
    high: Floats


class Targets(Record):
    """The targets of a model that has several. Its `parameters` give the risk of the `main` one.

    The others come from that risk by `lines`, or from a card's total by a published table.
    """

    names: tuple[TargetName, ...] = Field(min_length=2, max_length=MOST_TARGETS)
    """The horizons or grades, in order."""
    main: str
    """The key of the main one."""
    unit: str | None = None
    """The unit of time, if they are horizons."""
    mildest: str | None = None
    """The name of the mildest grade, if they are grades."""
    lines: RiskLines | None = None
    """The lines that give every target's risk. Their index is the main target's risk, on the scale
    of the link. The knots are the horizons and some times between them. Such a time is stored only
    if at least `suppress_below` patients had the event on each side of it, before the next knot,
    and if it is not the time of a few patients. So the curve equals the estimator's at every knot,
    and is a little smoother between them.
    """
    by_total: tuple[tuple[int, tuple[Share, ...]], ...] = ()
    """In place of `lines`, a published table's risk of each target for each total."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        keys, places = [name.key for name in self.names], self.places
        sound = len(set(keys)) == len(keys) and all(a < b for a, b in pairwise(places))
        sound &= (self.unit is None) != (self.mildest is None)
        if self.unit:
            sound &= keys == [plain(time) for time in places]
        else:
            sound &= places == list(range(1, len(keys) + 1))
        require(sound, "the horizons or grades")
        if self.main not in keys:
            raise ValueError(f'the main target, "{self.main}", is not one of {listing(keys)}.')
        require(bool(self.lines) != bool(self.by_total), "the risks of the other targets")
        require(all(len(risks) == len(keys) for _, risks in self.by_total), "the table's risks")
        if lines := self.lines:
            own = np.ravel(lines.lines(self.main_name.at))
            sound = bool(np.abs(own - [0, 1]).max() <= SLACK) and min(lines.slopes) >= 0
            spanned = set(places) <= set(lines.knots) and lines.knots[-1] == places[-1]
            require(sound and spanned, "the lines")
        return self

    def check(self, parameters: Parameters, columns: Sequence[Column]) -> None:
        """Raise `ValueError` if some patient's risks would contradict each other."""
        is_card = isinstance(parameters, CardParameters)
        if not self.lines:
            ours = tuple((total, risks[self.main_place]) for total, risks in self.by_total)
            require(getattr(parameters, "by_total", ()) == ours, "the table's risks")
            steps = np.diff([risks for _, risks in self.by_total])
        else:
            require(self.lines.link == last_link(parameters), "the lines")
            if isinstance(parameters, CardParameters):
                require(parameters.scale is not None, "the lines")
                ends = parameters.ends(columns)
            else:  # its index has no limits, so only parallel lines never cross
                require(np.ptp(self.lines.slopes) <= SLACK, "the lines' slopes")
                ends = np.zeros(1)
            steps = np.diff(self.lines.intercepts + np.multiply.outer(ends, self.lines.slopes))
        if ((steps if self.unit else -steps) < -SLACK).any():
            fault = "fall with time" if self.unit else "rise with the grade"
            raise ValueError(f"the risks {'of some total ' * is_card}{fault}, which none can.")

    @property
    def places(self) -> list[float]:
        return [name.at for name in self.names]

    @property
    def main_name(self) -> TargetName:
        return self.named(self.main)

    @property
    def main_place(self) -> int:
        return self.names.index(self.main_name)

    @property
    def grades(self) -> list[str]:
        """The name of each grade itself, from the mildest; empty if the targets are horizons."""
        if self.mildest is None:
            return []
        *milder, worst = (name.label for name in self.names)
        return [self.mildest, *(label.removesuffix(" or worse") for label in milder), worst]

    def words(self, *names: TargetName) -> str:
        """What follows "the risk": "within 5 years", or "of grade 3 or worse"."""
        labels = [name.label for name in names or [self.main_name]]
        return f"within {listed_times(labels)}" if self.unit else f"of {in_series(labels)}"

    def at_times(self, times: ArrayLike) -> list[TargetName]:
        """Any times up to the last horizon; or some of the grades."""
        asked = np.atleast_1d(np.asarray(times, object)).ravel().tolist()
        if not self.unit:
            return [self.named(grade) for grade in asked]
        found, last = [], self.names[-1]
        for time in asked:
            if (
                isinstance(time, bool)
                or not isinstance(time, Real)
                or not 0 <= float(time) <= last.at
            ):
                raise InputError(
                    f"This model gives no risk at a time of {time}.",
                    f"Give numbers of {self.unit} from 0 to {last.key}, its last horizon.",
                )
            at, label = float(time), time_words(float(time), self.unit)
            found.append(TargetName.model_construct(at=at, key=plain(at), label=label))  # even 0
        return found

    def named(self, target: TargetName | str | float) -> TargetName:
        """From its time, its grade or its label."""
        asked = target.key if isinstance(target, TargetName) else target
        asked = asked if isinstance(asked, str) else plain(asked)
        found = [own for own in self.names if own.key == asked]
        if not (found := found or [own for own in self.names if own.label == asked]):
            what = f"the horizon {asked}" if self.unit else f'"{asked}" or worse'
            keys = listing([own.key for own in self.names], MOST_TARGETS)
            raise InputError(f"This model gives no risk for {what}.", f"Give one of {keys}.")
        return found[0]

    def column(self, name: TargetName) -> str:
        """Its risk's heading in a table of predictions."""
        return f"risk_{name.key}" if self.unit else f"risk_{name.key}_or_worse"

    def risks(self, found: Risks, at: ArrayLike | None = None) -> TargetRisks:
        """From what the parameters `found`: the risks of every target, or at these times."""
        places = np.atleast_1d(np.asarray(self.places if at is None else at, float))
        if not self.lines:
            return self._from_table(found, places)
        main = found.filled, found.low, found.high
        indices = found.indices or [linked(risk, self.lines.link) for risk in main]
        risks = TargetRisks(*(self.lines.risk(index, places) for index in indices))
        for own, risk in zip(risks, main, strict=True):
            own[:, places == self.main_name.at] = risk[:, None]
        if found.undefined is not None:
            risks.low[found.undefined], risks.high[found.undefined] = 0.0, places > 0
        return risks

    def table_at(self, places: Sequence[float] | Floats) -> Floats:
        """Totals x places, from a published table. Between its times, risks are joined."""
        return np.array([np.interp(places, [0, *self.places], [0, *r]) for _, r in self.by_total])

    def _from_table(self, found: Risks, places: Floats) -> TargetRisks:
        """A published table's risks can dip as totals rise."""
        assert found.points is not None and found.totals
        totals, (least, most) = [total for total, _ in self.by_total], found.totals
        table = self.table_at(places)
        filled = np.column_stack([np.interp(found.points, totals, own) for own in table.T])
        low, high = np.ones_like(filled), np.zeros_like(filled)
        for total, risks in zip(totals, table, strict=True):
            within = (least <= total) & (total <= most)
            low[within], high[within] = low[within].clip(max=risks), high[within].clip(min=risks)
        return TargetRisks(filled, low, high)

    def parameters_at(self, name: TargetName, parameters: Parameters) -> Parameters:
        """The main target's `parameters`, changed to give this one's risk."""
        if name == self.main_name:
            return parameters
        if not self.lines:
            place = self.names.index(name)
            own = tuple((total, risks[place]) for total, risks in self.by_total)
            return parameters.model_copy(update={"by_total": own})
        intercept, slope = (part.item() for part in self.lines.lines(name.at))
        if self.lines.link == "logit":  # a card's line may be flat, which no update's is
            return parameters.recalibrated(
                Recalibration.model_construct(intercept=intercept, slope=slope)
            )
        return parameters.model_copy(
            update={"intercept": dict(parameters)["intercept"] + intercept}
        )

"""The model file: a fitted model as plain JSON, and the risks that it gives."""

import os
from collections.abc import Mapping
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field, InstanceOf, model_validator

from graftwise._records import FORMAT, Format, Record
from graftwise._types import Floats
from graftwise._words import risk_words
from graftwise.errors import InputError, Message, Setting
from graftwise.modelfile.card import Card
from graftwise.modelfile.check import open_for
from graftwise.modelfile.columns import Column
from graftwise.modelfile.development import Development, Parent
from graftwise.modelfile.edits import EDITED, EditRecord
from graftwise.modelfile.groups import RiskGroups
from graftwise.modelfile.inputs import enter
from graftwise.modelfile.mapping import MappingSource, read_mapping
from graftwise.modelfile.own_rows import OwnRows
from graftwise.modelfile.parameters import Parameters
from graftwise.modelfile.parameters.card import CardParameters
from graftwise.modelfile.prediction import Prediction, score_patients
from graftwise.modelfile.raw_rows import raw_rows
from graftwise.modelfile.reduced import reduced
from graftwise.modelfile.selection import Selection
from graftwise.modelfile.soundness import check_sound
from graftwise.modelfile.targets import TargetName, Targets
from graftwise.modelfile.translation import translated
from graftwise.modelfile.typed_origin import origin_at
from graftwise.modelfile.validated import TargetFigures, Validated, held_against
from graftwise.settings.models import ModelKey
from graftwise.tables import ReadOptions, load_table

NOTICE = "Research use only. Not a medical device."
UNVALIDATED = "This model was typed in from a publication, and has not been validated here."
CHANGED = "This model was typed in as a changed copy of another, and has not itself been validated."
RANKS_ONLY = Message(
    "This table gives points but no risk. Validating it with ",
    Setting(("update",), "slope", words="an update of its slope"),
    " gives it risks.",
)
DAMAGED = "The file is damaged, and gives no risks. Get a fresh copy from the run that made it."


class IntendedUse(Record):
    """Whom the risk is for."""

    population: str
    """The patients for whom it is meant."""
    moment: str
    """When it is used."""
    outcome: str
    """The event whose risk it gives."""
    horizon: str | None
    """The time within which the event is counted. An outcome such as a diagnosis has none."""
    notice: str = NOTICE
    """The statement that it is for research only."""

    def stated(self, key: str) -> str | None:
        """The population, moment or horizon, unless it only says that the study gave none."""
        text: str | None = getattr(self, key)
        return None if not text or text.startswith(("Not stated", "Patients like the ")) else text


class Model(Record):
    """A fitted model as plain data, which `model.json` stores and `load_model` opens.

    It holds all that is needed to check a new table, to give risks, and to be validated elsewhere.
    """

    format: Format = FORMAT
    """The number of the file format. A file of format 1 gives the risks that it always gave for
    ordinary values. Its plausible ranges are narrowed where a column is a known scale, a percentage
    or a grade. Its card shows no sensitivity or specificity until it is validated again, since the
    stored ones belong to other thresholds.
    """
    graftwise: str
    """The version that wrote the file."""
    key: ModelKey = "score"
    """The key under which `results.json` lists this model."""
    title: str
    """The model's name."""
    source: str | None = None
    """The publication, if this model or one that it came from was typed in."""
    parent: Parent | None = None
    """The model that this one updates, if any."""
    edits: tuple[EditRecord, ...] = ()
    """The edits that were made to its card after the search, the earliest first."""
    simulated: bool
    """Whether it was built or validated on simulated patients."""
    use: IntendedUse
    """For whom and for what the risk is meant."""
    columns: list[Column]
    """The predictors that it needs from a new patient."""
    parameters: Parameters = Field(discriminator="kind")
    """The numbers that give the risk of the main target. Their `kind` says which keys they have."""
    targets: Targets | None = None
    """Its horizons or grades, if it has several. Everything else is then about the main one."""
    threshold: float | None = Field(ge=0, le=1)
    """A risk at or above this is called positive."""
    groups: RiskGroups | None = None
    """Its risk groups, if it has any."""
    selection: Selection | None = None
    """How often bootstrap refits chose each of its variables."""
    performance: Validated | None
    """The figures of its latest validation. A typed-in model has none at first."""
    earlier: tuple[Validated, ...] = ()
    """The figures of earlier validations, of this model and of those that it came from, the
    earliest first.
    """
    origin: Development = Development()
    """What another hospital needs to know of the study that built it."""
    own_rows: InstanceOf[OwnRows] = Field(OwnRows(), exclude=True, repr=False)

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        self.parameters.check(self.columns)
        check_sound(self.parameters, self.columns, bool(self.source), bool(self.parent))
        if self.targets:
            self.targets.check(self.parameters, self.columns)
        if self.groups:
            self.groups.check(self.card if self.kind == "score" else None)
        return self

    @property
    def kind(self) -> str:
        """One of `"score"`, `"linear"`, `"equation"`, `"trees"` and `"network"`."""
        return self.parameters.kind

    @property
    def gives_risk(self) -> bool:
        """False for a published table that only ranks patients."""
        return not isinstance(self.parameters, CardParameters) or bool(self.parameters.risk_map)

    @property
    def fair_figures(self) -> Validated | None:
        """The latest, its own or a forebear's, from patients who are known to have been new."""
        history = (self.performance, *reversed(self.earlier))
        return next((own for own in history if own and own.overlap == "none"), None)

    @property
    def figures_are_inherited(self) -> bool:
        """Whether its `fair_figures` may be those of a model that it was typed or updated from."""
        return self.fair_figures is not self.performance and bool(self.source or self.parent)

    @property
    def target_figures(self) -> list[TargetFigures]:
        """The latest at each of its several targets, in their order."""
        if not (own := self.targets) or not self.performance:
            return []
        return [self.performance.figures(name, name.key == own.main) for name in own.names]

    @property
    def threshold_is_validated(self) -> bool:
        """Whether the stored sensitivity and specificity are those of this model's threshold.

        A fit of format 1 stored those of its folds' own thresholds.
        """
        if not self.performance or self.threshold is None:
            return False
        if self.performance.threshold is None:
            return self.performance.external
        return self.performance.threshold == self.threshold

    @property
    def seldom_chosen(self) -> list[str]:
        """The columns of a card's items that few refits kept, and that are marked on it."""
        own = self.selection if self.kind == "score" else None
        return [column.name for column in self.columns if own and own.seldom(column.name)]

    @property
    def card(self) -> Card:
        """The points card, which only a score has."""
        if not isinstance(self.parameters, CardParameters):
            raise AttributeError(f'A model of the kind "{self.kind}" has no card.')
        return self.parameters.card(self.columns)

    def risk_by_total(self) -> pd.DataFrame:
        """Give a card's table of risks.

        Returns:
            A row for each possible total, and a column for each target, headed as in `predict`.
        """
        totals = pd.Index(self.card.possible_totals(), name="points")
        own = self.targets
        cards = {own.column(name): self.at(name).card for name in own.names} if own else {}
        points = totals.to_numpy(float)
        risks = {key: card.risk(points) for key, card in (cards or {"risk": self.card}).items()}
        return pd.DataFrame(risks, index=totals)

    def at(self, target: TargetName | str | float) -> Self:
        """Take one horizon, or one grade or worse, as an ordinary model, as in
        `model.at(365).card`.

        Args:
            target: The horizon, the grade, or its label.

        Returns:
            A model with that target's validated figures. Only the main target's has the threshold
            and the risk groups.
        """
        name = (own := self._several()).named(target)
        main = name == own.main_name
        groups = self.groups if main else None
        grade = f"{self.origin.outcome.label or self.use.outcome}: {name.label}"
        changes = {
            "targets": None,
            "title": self.title if main else f"{self.title} (risk {own.words(name)})",
            "use": self.use.model_copy(
                update={"horizon": name.label} if own.unit else {"outcome": grade}
            ),
            "parameters": own.parameters_at(name, self.parameters),
            "threshold": self.threshold if main else None,
            "groups": groups and groups.model_copy(update={"by_target": ()}),
            "performance": self.performance and self.performance.at(name, main),
            "earlier": tuple(figures.at(name, main) for figures in self.earlier),
            "origin": origin_at(self.origin, name, main),
        }
        return self.model_copy(update=changes)

    def _several(self) -> Targets:
        if not self.targets:
            within = f", within {self.use.horizon}" if self.use.stated("horizon") else ""
            raise InputError(
                f"This model gives one risk only: of {self.use.outcome}{within}.",
                "For other times, fit a study whose horizon is a list.",
            )
        return self.targets

    def assess(
        self,
        data: pd.DataFrame | str | os.PathLike[str],
        options: ReadOptions | None = None,
        units: Mapping[str, str] | None = None,
        mapping: MappingSource = None,
        times: ArrayLike | None = None,
    ) -> Prediction:
        """`predict`, with the table as it was read and a summary of what was flagged."""
        names = None if times is None else self._several().at_times(times)
        asked, read = read_mapping(mapping, units), partial(load_table, data)
        raw = raw_rows(self.columns, self.origin.repeated_rows, asked, data, options)
        if each := reduced(raw, self.columns) if raw and raw.values else None:
            table, check = each.table, each.check
        else:
            table, check = open_for(self.columns, asked, options, read, lambda own: own.records)
        needed = check.needed()
        ours = translated(self.columns, check.mapping, table, needed)
        check.judge(needed, ours)
        entries = enter(self.columns, ours, check.settled())
        found = score_patients(
            self.parameters, self.columns, table, entries, None, self.groups, self.targets, names
        )
        return each.explained(found) if each else found

    def predict(
        self,
        data: pd.DataFrame | str | os.PathLike[str],
        units: Mapping[str, str] | None = None,
        *,
        mapping: MappingSource = None,
        times: ArrayLike | None = None,
    ) -> pd.DataFrame:
        """Give each row its risk, or the range of risks that its blanks and flagged values allow.

        A model that was built from repeated rows reduces such a table in the same way. There is
        then a row for each patient, with their identifier as the index.

        Args:
            data: A data frame, or the path of a table.
            units: Your unit for any column to convert, such as `{"bilirubin": "µmol/L"}`.
            mapping: A mapping file, or its content, for other names and codes.
            times: For a model with several horizons, any times up to the last one. For a model with
                grades, some of them.

        Returns:
            A row for each row. A card's total is in `points`. `risk` is NaN unless every value
            could be scored. `risk_low` and `risk_high` give the possible range, which is not a
            confidence interval, and equal `risk` where there is one. `note` says what was blank or
            flagged. `group` names the risk group, or the run of groups that the range touches. With
            several targets, the three columns of risk come for each, as `risk_365`, `risk_365_low`
            and `risk_365_high`, or as `risk_3_or_worse` and so on for a grade.

        Raises:
            InputError: If a column is unlike the model's as a whole. The answers to its `questions`
                are the settings to add to a mapping.
        """
        found = self.assess(data, units=units, mapping=mapping, times=times)
        if name := found.patient:
            ids = found.table.text(name)
            if isinstance(data, pd.DataFrame) and name in data:
                ids = data[name].iloc[found.table.rows - 1]
            return found.risks.set_axis(pd.Index(ids))
        risks = found.risks
        return risks.set_axis(data.index) if isinstance(data, pd.DataFrame) else risks

    def predict_risk(
        self, data: pd.DataFrame | str | os.PathLike[str], times: ArrayLike | None = None
    ) -> Floats:
        """Give the risks as an array, at any times up to the last horizon, or by grade.

        Args:
            data: A data frame, or the path of a table.
            times: The times or the grades. By default there is a column for each of the model's
                own.

        Returns:
            Rows by times, or rows by grades. A row that cannot be scored in full is NaN, and
            `predict` gives its range.
        """
        if not self.gives_risk:
            raise InputError(RANKS_ONLY)
        if not self.targets and times is not None:
            horizon = self.origin.outcome.main_horizon
            times = None if np.ravel(times).tolist() == [horizon] else times
        at = None if times is None else [name.at for name in self._several().at_times(times)]
        own = self.assess(data)
        risks = self.targets.risks(own.found, at).filled if self.targets else own.filled[:, None]
        return np.where(own.exact[:, None], risks, np.nan)

    def predict_proba(self, data: pd.DataFrame | str | os.PathLike[str]) -> Floats:
        """Give a number for every row, as scikit-learn expects.

        What cannot be scored counts as typical, and a bound as a number just beyond its limit. For
        plausible values, the result equals the fitted estimator's. A typed-in model knows no
        typical patient, and so refuses a row that it cannot score in full.

        Args:
            data: A data frame, or the path of a table.

        Returns:
            Rows by classes. The columns are no event and the event, by the main horizon if there
            are several. For grades, they are the probabilities of exactly each grade, from the
            mildest.
        """
        if not self.gives_risk:
            raise InputError(RANKS_ONLY)
        found = self.assess(data)
        if self.source and not found.exact.all():
            raise InputError(
                f"{(~found.exact).sum():,} rows cannot be scored in full, and a published model "
                "has no typical patient to stand in.",
                "Use predict, which gives them a range.",
            )
        if self.targets and self.targets.grades:
            worse = self.targets.risks(found.found).filled
            return np.maximum(-np.diff(worse, prepend=1.0, append=0.0), 0.0)
        return np.column_stack([1 - found.filled, found.filled])

    @property
    def lacks_signal(self) -> bool:
        """By its latest figures or, if it has none, by those of the model that it came from."""
        latest = self.performance or self.fair_figures
        return bool(latest and not latest.signal)

    def cautions(self) -> list[str]:
        """Say what must be said wherever this model's risks are shown.

        Returns:
            Sentences on what its validation holds against it, and the notice of research use.
        """
        lines = ["This model was built on simulated patients."] if self.simulated else []
        if self.lacks_signal:
            lines.append("No signal was found in validation: these risks should not be relied on.")
        lines += [EDITED] if self.edits else []
        return [*lines, *self.shortcomings(), *self.warnings(), self.use.notice]

    def shortcomings(self) -> list[str]:
        """What the report's verdict holds against it, for those who never see the report."""
        if not (latest := self.performance) or not latest.signal:
            return []
        return held_against(latest, self.earlier, self.targets, self.target_figures)

    def warnings(self) -> list[str]:
        lines = self.performance.warnings if self.performance else [self._unvalidated]
        if not self.performance and self.earlier:
            lines += self.earlier[-1].warnings
        return lines if self.gives_risk else [*lines, RANKS_ONLY]

    @property
    def _unvalidated(self) -> str:
        return CHANGED if self.earlier else UNVALIDATED

    def to_json(self) -> str:
        return self.model_dump_json(indent=None if self.kind == "trees" else 1) + "\n"

    def __str__(self) -> str:
        names = ", ".join(column.name for column in self.columns) or "no variable"
        body = str(self.card) if self.kind == "score" else f'A "{self.kind}" model of {names}'
        if own := self.targets:
            what = f"Risk of {self.use.outcome}"
            if self.kind == "score":
                table = self.risk_by_total().map(risk_words).rename_axis("Total")
                table = table.set_axis([name.label for name in own.names], axis=1).reset_index()
                body = f"{self.card.with_risks(None)}\n{what}\n{table.to_string(index=False)}"
            else:
                body += f"\n{what}: {', '.join(name.label for name in own.names)}"
        taken = self.origin.repeated_rows.taken if self.origin.repeated_rows else {}
        body += "".join(f"\n{c.name}: {c.label}" for c in self.columns if c.name in taken)
        status = "" if self.performance else f"{self._unvalidated} "
        return f"{self.title}\n{body}\n{status}{self.use.notice}"

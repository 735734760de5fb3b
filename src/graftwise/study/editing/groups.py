"""The risk groups of an edited card: those of the study, unless an edit sets others."""

from collections.abc import Sequence
from dataclasses import replace

from graftwise.errors import InputError, Message, Setting
from graftwise.intake.cohort import Cohort
from graftwise.modelfile.card import Points
from graftwise.modelfile.groups import given_groups
from graftwise.settings.edits import CardEdit
from graftwise.settings.groups import GroupSettings
from graftwise.study.editing.bands import numbers

GROUPS = Setting(("edits", "groups"), placeholder="[...]")


def _stated(cohort: Cohort, edits: Sequence[CardEdit]) -> tuple[GroupSettings, int]:
    """The groups, and the round that set them. Names stay for as many groups as before."""
    asked, number = cohort.rows.settings.groups, 0
    for edit in edits:
        if edit.groups is not None:
            fits = len(asked.names) == len(edit.groups or (0, 0)) + 1
            names = edit.names or (asked.names if fits else ())
            asked = GroupSettings.checked(
                {"totals": edit.groups, "names": names}, "The risk groups"
            )
            number = edit.round
    return asked, number


def stated_totals(cohort: Cohort, edits: Sequence[CardEdit]) -> tuple[int, ...]:
    return _stated(cohort, edits)[0].totals


def regrouped(cohort: Cohort, edits: Sequence[CardEdit]) -> Cohort:
    settings, (groups, number) = cohort.rows.settings, _stated(cohort, edits)
    if number and settings.analyses.get("risk_groups") is False:
        settings = settings.updated({"analyses": {"risk_groups": True}})
    settings = settings.model_copy(update={"groups": groups})
    return replace(cohort, rows=replace(cohort.rows, settings=settings))


def check_groups(cohort: Cohort, edits: Sequence[CardEdit], cards: dict[int, Points]) -> None:
    """Refuse totals that do not suit the last card. `cards` has the one after each round."""
    asked, number = _stated(cohort, edits)
    last = cards[max(cards)]
    if not asked.totals:
        return
    if (most := cards[number].most) != last.most:
        raise InputError(
            f"The risk groups start at totals of {numbers(asked.totals)}, out of {most}. The "
            f"edited card's highest total is {last.most}, so those mean something else.",
            Message("Set them again with ", GROUPS, "."),
        )
    try:
        given_groups(asked, last.with_risks(None))
    except InputError:
        totals = last.possible_totals()
        raise InputError(
            f"No total would fall in one of the risk groups: they run from {totals[0]} to "
            f"{totals[-1]}.",
            "Give the total at which each group after the first starts.",
            setting=GROUPS,
        ) from None

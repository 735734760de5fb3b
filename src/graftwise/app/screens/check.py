"""The check of a study: its questions, what was decided, and the answers given so far."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import Response

from graftwise._stored import read_text
from graftwise.api.study import Study
from graftwise.app.answers import answers_of, give, take_back
from graftwise.app.forms import Form, Posted
from graftwise.app.keys import key_for
from graftwise.app.pages import TheStudy, go_to, page
from graftwise.app.questions import FIELD, Reply, posted_answers
from graftwise.app.readings import check_of
from graftwise.app.words import WORDS, instruction, screen_of, worded
from graftwise.app.workspace import StudyFolder
from graftwise.errors import InputError, Message, listing
from graftwise.intake.check import Check, WordedDecision, notable, wrong_way
from graftwise.intake.decisions import DROP, LEAKS, Kind, keeping
from graftwise.questions import Answer, Question
from graftwise.report.intake_summary import study_size
from graftwise.tables.load import unreadable_summary

router = APIRouter(prefix="/studies/{study_key}/check")
WAIT = 0.2  # seconds, after which the page is sent and the check is fetched into it


@dataclass(frozen=True)
class Decided:
    """A decision, with the click that undoes it or else the screen on which it is changed."""

    decision: WordedDecision

    @property
    def undoing(self) -> Answer | None:
        setting = self.decision.setting
        if not setting or setting.value is None:
            return None
        told = instruction(setting)
        if setting == keeping(self.decision.column or ""):
            told += ", and use it as a predictor"
        return Answer(told[0].upper() + told[1:], (setting,))

    @property
    def button(self) -> str:
        return str(WORDS["undo"].get(self.decision.kind.name, "Undo"))

    @property
    def screen(self) -> str | None:
        return screen_of(self.decision.setting)

    @property
    def key(self) -> str:
        own = self.decision
        return key_for(
            own.kind.name, own.column, own.setting and (own.setting.path, own.setting.value)
        )


@router.get("")
def show(request: Request, study: TheStudy) -> Response:
    return _page(request, study, Form(), WAIT)


@router.post("/answer")
def answer(request: Request, study: TheStudy, form: Posted) -> Response:
    with form.field():
        shown, check = read_text(study.file, "study file"), check_of(study)
        replies = posted_answers(form, check.questions if check else [])
        for reply in replies:
            if reply.typed_in:
                with form.field(reply.typed_in):
                    _try(study.study(), reply)
        if check and not form.errors and (rest := _would_lapse(check, replies)):
            held = {f"{FIELD}-held-{place}": own.key for place, own in enumerate(replies)}
            return page(request, "check_rest.html", study=study, questions=rest, held=held)
        if not form.errors:
            give(study, [(worded(own.question.text), _said(own)) for own in replies], shown)
    return _after(request, study, form)


@router.post("/undo")
def undo(request: Request, study: TheStudy, form: Posted) -> Response:
    with form.field():
        shown, check = read_text(study.file, "study file"), check_of(study)
        listed = map(Decided, check.decisions if check else [])
        chosen = next((own for own in listed if own.key == form.text("decision")), None)
        if not chosen or not chosen.undoing:
            raise InputError("That decision has changed since the page was shown.")
        give(study, [(worded(chosen.decision.text), chosen.undoing)], shown)
    return _after(request, study, form)


@router.post("/take-back")
def withdraw(request: Request, study: TheStudy, form: Posted) -> Response:
    with form.field():
        take_back(study, form.text("given"))
    return _after(request, study, form)


def _would_lapse(check: Check, replies: Sequence[Reply]) -> list[Question]:
    """The rest of a table is doubted only while its leaks are in it, so the two go together."""
    topics = {own.question.topic for own in replies}
    answered = [own.question for own in replies]
    return [
        question
        for question in check.questions
        if question.topic == "later columns"
        and "leak" in topics
        and all(
            own not in answered
            for own in (question, *(part for a in question.answers for part in a.questions))
        )
    ]


def _try(study: Study, reply: Reply) -> None:
    """A typed value may not suit the table, which is best said beside its field."""
    study.answer(reply.answer)
    study.check()


def _said(reply: Reply) -> Answer:
    """A question about several columns does not name them, so its answer must."""
    label, settings = reply.label, reply.answer.settings
    names = [own.path[1] for own in settings if own.path[0] == "columns"]
    names += [name for own in settings if own.path == DROP for name in own.value]
    if not reply.question.column and names:
        label += f": {listing(names, 30)}"
    return Answer(label, settings)


def _after(request: Request, study: StudyFolder, form: Form) -> Response:
    return _page(request, study, form, None) if form.errors else go_to(f"{study.url}/check")


def _page(request: Request, study: StudyFolder, form: Form, wait: float | None) -> Response:
    values: dict[str, Any] = {"check": None, "faults": [], "given": answers_of(study)}
    try:
        if check := check_of(study, wait):
            values |= _findings(check)
    except InputError as error:
        values["faults"] = [(own.message, _mended_on(own)) for own in error.each]
        values["has_outcome"] = "outcome" in study.content()
    return page(request, "check.html", form, study=study, **values)


def _mended_on(error: InputError) -> str | None:
    """None for a setting that only the study file has."""
    if error.setting:
        return screen_of(error.setting)
    return "columns" if error.column else "table"


def _findings(check: Check) -> dict[str, Any]:
    # What the user said on the Columns screen is no news.
    main = [own for own in notable(check.decisions) if own.kind is not Kind.KNOWN_LATER]
    main.sort(key=lambda own: own.kind not in LEAKS)
    lesser = [own for own in check.decisions if own not in main]
    warnings: list[str] = []
    if cohort := check.cohort:
        # One that names a setting is about a leak, which is among the decisions with its Undo.
        warnings += [own for own in cohort.warnings if not Message(own).settings]
        warnings += [*cohort.cautions, *wrong_way(cohort).values()]
    if any(record.unreadable for record in check.table.records.values()):
        warnings.append(unreadable_summary(check.table.records))
    return {
        "check": check,
        # The evidence of the others supposes an answer to the one about the event.
        "questions": sorted(check.questions, key=lambda own: own.topic != "event"),
        "size": study_size(cohort) if cohort else "",
        "warnings": warnings,
        "decided": [*map(Decided, main)],
        "lesser": [*map(Decided, lesser)],
    }

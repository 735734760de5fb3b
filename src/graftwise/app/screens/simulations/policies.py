"""The screen on which the policies and the replays are chosen, and a simulation is started."""

import re
from collections.abc import Callable
from datetime import date
from itertools import count
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import Response
from tomlkit import TOMLDocument

from graftwise.api.model_copies import copy_model, model_file
from graftwise.app import made
from graftwise.app.forms import Form, Posted
from graftwise.app.jobs import Order
from graftwise.app.pages import TheRunner, go_to
from graftwise.app.screens.models.shelf import ModelFolder, models_of, sent_models
from graftwise.app.screens.simulations.folders import WORDS, TheList, WaitingList
from graftwise.app.screens.simulations.trial import Trial, for_the_screen, known_trial, trial_of
from graftwise.app.settings_files import put
from graftwise.app.typed import number, share, title
from graftwise.errors import InputError
from graftwise.matching.policies.names import built_in, built_ins
from graftwise.saving import moves

router = APIRouter(prefix="/lists/{list_key}")
# A policy is sent as a built-in's key, or as the name of one of the user's own after this.
OWN = "own:"
LONGEST_POLICY_NAME = 40


def _tolerance(text: str) -> float:
    if (value := share(text)) > 0.5:
        raise InputError("Give a percentage up to 50.")
    return value


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise InputError("Write the date as in 2019-03-28.") from None


_OPTIONS: dict[str, Callable[[str], Any]] = {
    "title": title,
    "replays": number,
    "seed": number,
    "acceptance": share,
    "tolerance": _tolerance,
    "horizons": lambda text: [number(own) for own in re.split(r",? +|; *", text) if own],
    "start": _day,
    "end": _day,
    "abo": str,
}


def _chosen(own: WaitingList) -> dict[str, tuple[str, str]]:
    """Each policy's name and text, by what a form sends for it. The first is the baseline."""
    found: dict[str, tuple[str, str]] = {}
    for name, text in own.settings.policies.items():
        usual = built_in(text)
        found[usual.key if usual and usual.key not in found else OWN + name] = name, text
    return found


def _put_policies(content: TOMLDocument, policies: list[tuple[str, str]]) -> None:
    if len(dict(policies)) < len(policies):
        raise InputError(f'There is already a policy called "{policies[-1][0]}".')
    content["policies"] = dict(policies)


@router.get("/policies")
def policies(request: Request, own: TheList) -> Response:
    return _screen(request, own)


@router.get("/policies/tried")
def tried(request: Request, own: TheList) -> Response:
    if own.files:
        trial_of(own)
    return _screen(request, own)


@router.post("/policies")
def choose(request: Request, own: TheList, runner: TheRunner, form: Posted) -> Response:
    for key in filter(form.changed, _OPTIONS):
        with form.field(key), own.changing() as content:
            put(content, (key,), _OPTIONS[key](text) if (text := form.text(key).strip()) else None)
    if form.changed("baseline", "compared") or form.has("remove"):
        with form.field("compared"), own.changing() as content:
            _put_policies(content, _picked(form, _chosen(own)))
    if form.has("start-run") and not form.errors and own.files and _is_ready(own, trial_of(own)):
        job = runner.submit(own.path, Order("simulate", "run-#", settings=own.content()))
        assert job.out
        return go_to(own.run_url(job.out))
    return _screen(request, own, form) if form.errors else go_to(f"{own.url}/policies")


def _picked(form: Form, chosen: dict[str, tuple[str, str]]) -> list[tuple[str, str]]:
    """An earlier baseline stays, to be compared with the new one."""
    known = {key: (usual.title, key) for key, usual in built_ins().items()} | chosen
    baseline, *others = chosen
    added, dropped = form.ticks_changed("compared")
    keys = [baseline, *(key for key in others if key not in (*dropped, form.text("remove")))]
    first = [form.text("baseline")] * form.changed("baseline")
    return [known[key] for key in dict.fromkeys([*first, *keys, *added]) if key in known]


def _is_ready(own: WaitingList, trial: Trial) -> bool:
    texts = own.settings.policies.values()
    return bool(trial.history and len(texts) > 1 and not any(trial.refusal(own, t) for t in texts))


def _add(own: WaitingList, name: str, policy: str) -> None:
    if not own.files or not (trial := trial_of(own)).history:
        raise InputError("The files must be read first.", "Go back to the columns.")
    if error := trial.refusal(own, policy):
        raise error
    with own.changing() as content:
        _put_policies(content, [*_chosen(own).values(), (name, policy)])


@router.post("/policies/formula")
def add_formula(request: Request, own: TheList, form: Posted) -> Response:
    name, formula = " ".join(form.text("name").split()), form.text("formula").strip()
    if not 0 < len(name) <= LONGEST_POLICY_NAME:
        form.errors["name"] = f"Give it a name of up to {LONGEST_POLICY_NAME} letters."
    elif name in own.settings.policies:
        form.errors["name"] = "There is already a policy of that name."
    if not formula:
        form.errors["formula"] = "Write the formula."
    if not form.errors:
        with form.field("formula"):
            _add(own, name, formula)
    return _screen(request, own, form) if form.errors else go_to(f"{own.url}/policies#own")


@router.post("/policies/model")
def add_model(request: Request, own: TheList, form: Posted) -> Response:
    """It is copied, so that the simulation outlives the run that the model came from."""
    source, way = _models(own).get(form.text("model")), form.text("way")
    if not source:
        form.errors["model"] = "Choose a model."
    if way not in WORDS["ways"]:
        form.errors["way"] = "Say who goes first."
    if source and not form.errors:
        with form.field("model"):
            _add_model(own, source, way)
    return _screen(request, own, form) if form.errors else go_to(f"{own.url}/policies#own")


def _add_model(own: WaitingList, source: ModelFolder, way: str) -> None:
    shelf, name = own.workspace.within(own.path / "models"), source.model.title
    folder = next(path for n in count(1) if not (path := shelf / f"model-{n}").exists())
    stem = name if len(name) <= LONGEST_POLICY_NAME else f"{name[: LONGEST_POLICY_NAME - 1]}…"
    names = (stem if n == 1 else f"{stem} ({n})" for n in count(1))
    copy_model(source.path, folder, with_rows=True)  # so that it knows its own patients
    policy = f"{way}: models/{folder.name}/{model_file(folder).name}"
    try:
        _add(own, next(name for name in names if name not in own.settings.policies), policy)
    except InputError:
        moves.remove(folder)
        raise
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        made.note(own.path, file, "file")


def _models(own: WaitingList) -> dict[str, ModelFolder]:
    runs = (model for study in own.workspace.studies() for model in models_of(study))
    return {model.key: model for model in (*runs, *sent_models(own.workspace))}


def _described(text: str) -> str:
    way, colon, _ = text.partition(":")
    return f"A model. {WORDS['ways'][way][0]}." if colon and way in WORDS["ways"] else text


def _screen(request: Request, own: WaitingList, form: Form | None = None) -> Response:
    if not own.files:
        return go_to(f"{own.url}/files")
    trial, chosen = known_trial(own), _chosen(own)
    texts = {key: key for key in built_ins()} | {key: text for key, (_, text) in chosen.items()}
    refusals = (
        {k: trial.refusal(own, t) for k, t in texts.items()} if trial and trial.history else {}
    )
    models = [
        (key, f"{m.title} ({m.path.name.replace('-', ' ') if m.study else 'sent to you'})")
        for key, m in _models(own).items()
    ]
    return own.page(
        request,
        "policies",
        form,
        settings=own.settings,
        trial=trial,
        fault=trial and trial.error and for_the_screen(trial.error),
        built_ins=built_ins(),
        chosen=chosen,
        refusals={key: for_the_screen(error) for key, error in refusals.items() if error},
        is_ready=bool(trial and _is_ready(own, trial)),
        described=_described,
        models=models,
    )

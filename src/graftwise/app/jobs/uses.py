"""The jobs that use a model: a validation, the risks of new patients, and an offer.

Each reads its `model` folder and its `table`, and has the content of a mapping under `mapping`.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graftwise._records import FORMAT
from graftwise._words import name_key
from graftwise.app.jobs.store import as_json
from graftwise.app.jobs.work import Work
from graftwise.app.words import worded
from graftwise.errors import InputError
from graftwise.saving import staged

if TYPE_CHECKING:
    from graftwise.modelfile.model import Model

RISKS, SHOWN, OFFER, CONTENT = "risks.csv", "shown.parquet", "offer", "offer.json"


def model_in(folder: Path) -> Path:
    """The model's file. A folder may have come from anyone, and must lead nowhere else."""
    from graftwise.api.model_copies import is_self_contained, model_file

    if not is_self_contained(folder):
        raise InputError(
            "This model refers to a file outside its own folder, and the app opens nothing there.",
            "Add the model again, with the files that belong to it.",
        )
    return model_file(folder)


def _file(work: Work, role: str) -> Path:
    # The library would take a folder for raw exports, whose mapping can name files anywhere.
    if role not in work.files or not work.files[role].is_file():
        raise InputError("A file that this needs is no longer there.", "Add it again.")
    return work.files[role]


def validate(work: Work) -> dict[str, Any]:
    from graftwise.api.validate import Validation

    said: list[str] = []
    work.progress("Measuring the model in these patients")
    results = Validation(
        model_in(work.files["model"]),
        _file(work, "table"),
        mapping=work.settings["mapping"],
        update=work.arguments["update"],
    ).run(say=said.append)
    work.progress("Drawing the figures, and writing the report and manuscript")
    results.save(work.out)
    return {"notes": [*map(worded, said)]}


def score(work: Work) -> dict[str, Any]:
    from graftwise.api.predict import predict_file
    from graftwise.modelfile.loading import load_model

    model, mapping = load_model(model_in(work.files["model"])), work.settings["mapping"]
    work.progress("Working out each patient's risk")
    with staged(work.out) as draft:
        draft.mkdir()
        notes = predict_file(model, _file(work, "table"), draft / RISKS, mapping=mapping)
        patient = mapping.get("data", {}).get("patient") or model.origin.patient
        heading = _for_the_screen(model, draft, patient)
    return {"notes": [*map(for_readers(model), map(worded, notes))], "identifier": heading}


def for_readers(model: "Model") -> Callable[[str], str]:
    """Rewords a note with the model's labels, and rounds a long decimal. The file keeps both."""
    from graftwise.modelfile.columns import with_sources

    labels = {name: own.bare_label() for name, own in with_sources(model.columns).items()}
    named = re.compile(rf'(?:^|(?<=; ))(?:{"|".join(map(re.escape, labels))})(?=:? "| is blank)')

    def rounded(found: re.Match[str]) -> str:
        value = float(found[0])
        return f"{value:.1f}" if abs(value) >= 1000 else f"{value:#.4g}"

    def reworded(note: str) -> str:
        note = named.sub(lambda found: labels.get(found[0], ""), note)
        return re.sub(r'(?<=")-?\d+\.\d{6,}(?=")', rounded, note)

    return reworded


def risk_columns(model: "Model") -> dict[str, str]:
    """The heading of each risk in the file, and its target in words."""
    if not (targets := model.targets):
        return {"risk": ""}
    return {targets.column(name): name.label for name in targets.names}


def _for_the_screen(model: "Model", folder: Path, patient: str | None) -> str:
    """Keep the few columns that a page shows where it can reach any row at once."""
    import pandas as pd

    headings = pd.read_csv(folder / RISKS, nrows=0).columns
    who = next((own for own in headings if name_key(own) == name_key(patient or "")), headings[0])
    risks = [f"{name}{end}" for name in risk_columns(model) for end in ("", "_low", "_high")]
    words = ["note", *["points"] * (model.kind == "score"), *["group"] * bool(model.groups)]
    shown = pd.read_csv(
        folder / RISKS,
        usecols=[who, *words, *risks],
        dtype=dict.fromkeys([who, *words], str) | dict.fromkeys(risks, float),
        keep_default_na=False,
        na_values={name: [""] for name in risks},
        float_precision="round_trip",
    )
    shown["note"] = shown["note"].map(for_readers(model))
    shown[[*words, *risks]].assign(who=shown[who]).to_parquet(folder / SHOWN)
    return str(who)


def rank(work: Work) -> None:
    from graftwise.api.match import match

    work.progress("Ranking the waiting list")
    files = model_in(work.files["model"]), _file(work, "donor"), _file(work, "table")
    found = match(*files, mapping=work.settings["mapping"], **offer_options(work.settings["match"]))
    content = found.to_dict()
    for key in ("alarms", "cautions", "notes"):
        content[key] = [*map(worded, content[key])]
    with staged(work.out) as draft:
        found.save(draft / OFFER)
        content |= {"format": FORMAT, "standing": worded(content["standing"])}
        (draft / CONTENT).write_text(as_json(content), "utf-8")


def offer_options(content: dict[str, Any]) -> dict[str, Any]:
    """Checked before they become keywords, or one called `settings` could name any file."""
    from graftwise.matching.settings import MatchSettings

    MatchSettings.checked(content, "The offer's settings")
    return content

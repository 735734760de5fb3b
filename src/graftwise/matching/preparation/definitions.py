"""What each entry of a simulation's `policies` means, and whether this history can support it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from graftwise._paths import user_path
from graftwise._words import name_key
from graftwise.errors import InputError, Message, Setting, listing, suggestion
from graftwise.formulas import Formula, parse
from graftwise.matching.evidence.stored import Evidence, load_run
from graftwise.matching.history.records import History
from graftwise.matching.policies.names import BuiltIn, built_in, built_ins
from graftwise.matching.preparation import formulas, graft_model
from graftwise.matching.preparation.given_models import GivenModel
from graftwise.matching.preparation.values import Values
from graftwise.modelfile.model import Model

FITTED_MODEL = "a fitted model"  # as a rule, which may name no file
PUBLISHED = ("unguarded", "guarded")
_DIRECTIONS = {"highestrisk": "highest_risk", "lowestrisk": "lowest_risk"}
_OWN_MODEL = " Its model, of graft loss or death by 90 days, was fitted to this registry."
_NO_EXCEPTIONS = " It gives nothing for an exception."


@dataclass(frozen=True)
class Definition:
    name: str
    kind: str  # a built-in's key; or "formula", "highest_risk" or "lowest_risk"
    rule: str  # a built-in's key, the formula, or "a fitted model". It names no file.
    description: str  # in whole sentences, for a report
    score: Formula | None  # of the usual order; None where a model gives it
    model: Model | None = None  # from a file
    evidence: Evidence | None = None

    @property
    def needs_benefit(self) -> bool:
        return self.kind == "benefit"

    def described(self, trusted: Sequence[bool | None]) -> str:
        """With what the guard of the registry's own model earned in each refit."""
        if self.kind != "guarded" or self.model:
            return self.description
        if not (earned := trusted.count(True)):
            return (
                f"{self.description} The guard earned no trust: donor and recipient were not shown "
                "to interact, so the order stayed MELD's."
            )
        rest = " In the others the order stayed MELD's." * (earned < len(trusted))
        return (
            f"{self.description} Donor and recipient were shown to interact in {earned} of "
            f"{len(trusted)} refits.{rest}"
        )


def define(policies: Mapping[str, str], history: History, folder: Path) -> list[Definition]:
    """Files are relative to `folder`. One error names every policy that cannot be used."""
    values, found, errors = Values(history), [], []
    for name, text in policies.items():
        try:
            found.append(_define(name, text.strip(), values, folder))
        except InputError as error:
            cause = Message(f'The policy "{name}" cannot be used: ', error.cause)
            errors.append(error.replace(cause=cause, setting=Setting(("policies", name))))
    if errors:
        raise errors[0].replace(others=[*errors[0].others, *errors[1:]])
    return found


def model_file(text: str, folder: Path) -> Path | None:
    """The model's file or run folder that a policy names, if it names one."""
    head, colon, rest = text.strip().partition(":")
    if colon and (built_in(head) or name_key(head) in _DIRECTIONS):
        return folder / user_path(rest.strip())
    if built_in(text) or len(text) > 250 or "\0" in text:
        return None
    path = folder / user_path(text.strip())
    return path if path.suffix.lower() in (".json", ".toml") or path.is_dir() else None


def _define(name: str, text: str, values: Values, folder: Path) -> Definition:
    if own := built_in(text):
        found = _built_in(name, own, values)
        if own.key in PUBLISHED:
            graft_model.check(values.history)
            return replace(found, description=found.description + _OWN_MODEL)
        return found
    steps = re.split(r"[/\\]", text)
    if (steps[1:] or not values.find(text)) and (file := model_file(text, folder)):
        return _given(name, text, file, values)
    if steps[1:] and re.fullmatch(r"[\w./\\~:-]+", text) and not any(map(values.find, steps)):
        raise InputError(
            f'there is no folder "{text}".', "Start from the simulation file's folder."
        )
    formula = _formula(text, values)
    formulas.check(formula, values)
    used = {values.require(column).name for column in formula.columns}
    description = "The highest value of this formula goes first."
    if values.history.updates.exception.any() and not used & {"exception", "allocation_score"}:
        description += _NO_EXCEPTIONS
    return Definition(name, "formula", text, description, formula)


def _formula(text: str, values: Values) -> Formula:
    """Words that are no column are more likely a misspelt name than a formula."""
    if re.fullmatch(r"[^\W\d][\w.']*(?:[ -][\w.']+)*", text) and not values.is_later(text):
        words = re.split("[ -]", text)
        if not any(map(values.find, [text, *words[1:]])):
            mend = suggestion(text.lower(), built_ins())
            raise InputError(
                f'"{text}" is not a built-in policy, a column of the history or a model\'s file.',
                mend
                if mend.startswith("Did")
                else f"The built-in ones are {listing(built_ins())}.",
            )
    return parse(text, "its formula", [text] if values.find(text) and text.isidentifier() else ())


def _built_in(name: str, own: BuiltIn, values: Values) -> Definition:
    text = own.score
    if own.key in (*PUBLISHED, "benefit"):  # they start from whichever MELD the history has
        text = text.replace("meld", values.history.score or "meld")
    score = parse(text, own.title)
    for column in score.columns:
        values.require(column)
    return Definition(name, own.key, own.key, own.description, score)


def _given(name: str, text: str, file: Path, values: Values) -> Definition:
    head = text.partition(":")[0] if ":" in text else ""
    own = built_in(head) if head else None
    if own and own.key not in PUBLISHED:
        mend = 'Write the file alone, or after "paper:", "guarded:" or "lowest risk:".'
        raise InputError(f"{own.title} takes no model from a file.", mend)
    model, evidence = load_run(file)
    if not model.gives_risk:
        raise InputError("its model gives points but no risk.", "Write its points as a formula.")
    given = GivenModel(model, evidence, values, guarded=bool(own and own.key == "guarded"))
    uses = f' It uses the model "{model.title}", of {model.use.outcome}.{given.remark}'
    if own:
        found = _built_in(name, own, values)
        if own.key == "guarded" and not evidence.may_reorder:
            uses += f" The guard has earned no trust, so the order stays MELD's. {evidence.reason}"
        return replace(found, description=found.description + uses, model=model, evidence=evidence)
    # A model that knows the donor is of the graft; any other is taken to be of waiting.
    kind = _DIRECTIONS.get(name_key(head), "lowest_risk" if given.knows_donor else "highest_risk")
    description = f"The {kind.replace('_', ' ')} goes first.{uses}"
    description += _NO_EXCEPTIONS * bool(values.history.updates.exception.any())
    return Definition(name, kind, FITTED_MODEL, description, None, model, evidence)

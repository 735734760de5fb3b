"""A new study's folder, from uploads or from an example; and further files for a study."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import tomlkit
from starlette.datastructures import UploadFile
from tomlkit import TOMLDocument

from graftwise._records import FORMAT
from graftwise._stored import read_text, read_toml
from graftwise.api import examples
from graftwise.api.cohort import is_cohort_file
from graftwise.app import made
from graftwise.app.settings_files import put
from graftwise.app.uploads import keep_upload, plain_name
from graftwise.app.workspace import StudyFolder, Workspace
from graftwise.errors import InputError, check_known
from graftwise.intake.dictionary.redcap import is_redcap
from graftwise.intake.dictionary.sheet import read_sheet
from graftwise.saving import staged
from graftwise.settings.study import Settings, section

Role = Literal["file", "dictionary"]  # the keys under [data]
ROLES: tuple[Role, ...] = ("file", "dictionary")
LONGEST_STUDY = 2_000_000  # bytes
LONGEST_DICTIONARY = 5_000_000  # bytes of a file that may be taken for one without being told


def from_example(workspace: Workspace, key: str) -> StudyFolder:
    check_known("example", key, examples.examples())
    with _new_study(workspace, f"simulated {key}") as study:
        examples.write_example(key, study.path)
        made.note(study.path, study.path / examples.TABLE, "file")
    return study


def from_uploads(workspace: Workspace, uploads: Sequence[UploadFile]) -> StudyFolder:
    """A table, alone or with its dictionary, its study file or both."""
    written = [own for own in uploads if _name(own).lower().endswith(".toml")]
    tables = [own for own in uploads if own not in written]
    if not uploads:
        raise InputError("No file was chosen.", "Choose your table, or drop it here.")
    if len(written) > 1 or len(tables) > 2:
        raise _too_many()
    for table in tables:
        _check_upload(table)
    largest = max(tables or written, key=lambda own: own.size or 0)
    with _new_study(workspace, Path(_name(largest)).stem) as study:
        document = _study_file(written[0], study) if written else tomlkit.document()
        if not written:
            document["format"] = FORMAT
        paths = {_name(own): keep_upload(own, study.path / "data") for own in tables}
        if len(paths) < len(tables):
            raise _too_many()
        data = section(document.unwrap(), "data")
        # Only the last step of a path counts, so an uploaded study leads nowhere but its folder.
        named = {role: plain_name(str(data[role])) for role in ROLES if data.get(role)}
        given = _roles(paths, named)
        for role, path in given.items():
            made.note(study.path, path, role)
        for role, name in (named | {role: path.name for role, path in given.items()}).items():
            put(document, ("data", role), f"data/{name}")
        with staged(study.file) as draft:
            draft.write_text(tomlkit.dumps(document), encoding="utf-8")
    return study


def add_file(study: StudyFolder, role: Role, uploads: Sequence[UploadFile]) -> None:
    """The file that it replaces stays, since earlier runs rest on it."""
    if len(uploads) != 1:
        raise InputError("Choose one file.")
    _check_upload(uploads[0])
    # A run finds its table by name, and one that was put there by hand lies beside the study file.
    taken = [own.name for own in study.path.iterdir()]
    study.content()  # one that cannot be edited is refused before anything is copied
    path = keep_upload(uploads[0], study.path / "data", taken)
    made.note(study.path, path, role)
    with study.editing() as document:
        put(document, ("data", role), f"data/{path.name}")


@contextmanager
def _new_study(workspace: Workspace, name: str) -> Iterator[StudyFolder]:
    study = StudyFolder(workspace.new_folder(name), workspace)
    try:
        made.note(study.path, study.file, "study")
        yield study
    except BaseException:
        shutil.rmtree(study.path, ignore_errors=True)
        raise


def _name(upload: UploadFile) -> str:
    return plain_name(upload.filename or "")


def _check_upload(upload: UploadFile) -> None:
    name = _name(upload)
    if not upload.size:
        raise InputError(f'"{name}" is empty, or is a folder.', "Choose the table's own file.")
    if name.lower().endswith((".pdf", ".doc", ".docx")):
        raise InputError(
            f'"{name}" is a document, and not a table.', "Choose the spreadsheet that it came from."
        )
    if name.lower().endswith((".json", ".zip", ".toml")):
        raise InputError(
            f'"{name}" is not a table.',
            'Unpack a zip file first. If you were sent a model, choose "Use a model" above.',
        )


def _too_many() -> InputError:
    return InputError(
        "A study has one table, and it is not clear which of these that is.",
        "Give the table alone. Its data dictionary can be added on the next screen.",
    )


def _study_file(upload: UploadFile, study: StudyFolder) -> TOMLDocument:
    if (upload.size or 0) > LONGEST_STUDY:
        raise InputError(f'"{_name(upload)}" is far too long to be a study file.')
    file = keep_upload(upload, study.path / "data")
    content = read_toml(file, "study file")
    if is_cohort_file(file):
        raise InputError(
            f'"{file.name}" builds a table from a hospital\'s exports, which the app cannot do.',
            'Have it built with "graftwise cohort", and give the table and study file from that.',
        )
    if "data" not in content and content.keys() - Settings.model_fields.keys():
        mend = 'If it is a model, choose "Use a model" above.'
        raise InputError(f'"{file.name}" is not a study file.', mend)
    document = tomlkit.parse(read_text(file, "study file"))
    file.unlink()
    return document


def _roles(paths: dict[str, Path], named: dict[Role, str]) -> dict[Role, Path]:
    """The table and its dictionary, as the study file names them or else as they show."""
    roles = {role: paths[name] for role, name in named.items() if name in paths}
    rest = [path for path in paths.values() if path not in roles.values()]
    if len(paths) == 2 and "dictionary" not in roles:
        for path in filter(_is_dictionary, rest):
            roles["dictionary"] = path
        rest = [path for path in rest if path not in roles.values()]
    free = [role for role in ROLES if role not in roles]
    if len(rest) > 1 or (rest and "file" in roles and "dictionary" not in named):
        raise _too_many()
    return roles | dict(zip(free, rest, strict=False))


def _is_dictionary(path: Path) -> bool:
    with suppress(InputError):
        return path.stat().st_size <= LONGEST_DICTIONARY and is_redcap(read_sheet(path))
    return False

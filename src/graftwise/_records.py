"""The base of everything that is stored as JSON or TOML."""

import typing
from collections.abc import Mapping
from typing import Any, Final, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from graftwise.errors import FileWords, InputError, Message, Setting, suggestion

Format = Literal[1, 2]  # a file that is opened keeps its number, which says how to read it
FORMAT: Final = 2  # of the files that are written now


class Record(BaseModel):
    """Frozen, equal by value, and strict about unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def model_rebuild(cls, **options: Any) -> bool | None:
        """Without a look at the locals of whoever first uses it, which can crash Python 3.13.0."""
        options["_parent_namespace_depth"] = 0
        return super().model_rebuild(**options)

    @classmethod
    def checked(cls, content: Any, source: str) -> Self:
        """A record from what a user may have typed. `source` starts each message."""
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            # A union reports a fault for each of its members, and the first of them is enough.
            faults: dict[tuple[Any, ...], Mapping[str, Any]] = {}
            for fault in error.errors():
                faults.setdefault(fault["loc"][:3], fault)
            first, *others = (_as_error(cls, fault, source) for fault in list(faults.values())[:5])
            raise first.replace(others=others) from None


def _as_error(root: type[Record], fault: Mapping[str, Any], source: str) -> InputError:
    path, keys = _follow(root, fault["loc"])
    setting = Setting(tuple(path)) if path else None
    where = FileWords(".".join(path), setting or "")
    cause: str
    if fault["type"] == "extra_forbidden":
        section = f" under [{'.'.join(path[:-1])}]" if path[:-1] else ""
        plainly = f'the file has a setting, "{path[-1]}", that is not known.'
        cause = FileWords(f'there is no setting "{path[-1]}"{section}.', plainly)
        mend = suggestion(path[-1], keys)
    elif fault["type"] == "missing":
        cause, mend = Message(where, " is missing."), "Add it."
    elif fault["type"] == "value_error":
        error = fault["ctx"]["error"]
        said = error.message if isinstance(error, InputError) else next(iter(error.args), "")
        said = said if said == str(error) else str(error)
        cause, mend = Message(where, ": " if where else "", said), ""
    else:
        cause = Message(where or "the content", f" cannot be {str(fault['input'])[:60]!r}.")
        mend = (
            fault["msg"].replace("Input should", "It should").replace("valid tuple", "list") + "."
        )
    return InputError(Message(f"{source}: ", cause), mend, setting=setting)


def _follow(kind: Any, location: tuple[Any, ...]) -> tuple[list[str], list[str]]:
    """The keys along a fault's location, and those that are allowed at its last record."""
    path: list[str] = []
    keys: list[str] = []
    for step in location:
        if typing.get_origin(kind) in (dict, list):
            kind = typing.get_args(kind)[-1]
        elif typing.get_origin(kind) is tuple and _is_record(typing.get_args(kind)[0]):
            kind = typing.get_args(kind)[0]
        elif record := next((k for k in (kind, *typing.get_args(kind)) if _is_record(k)), None):
            fields = {field.alias or name: field for name, field in record.model_fields.items()}
            keys, kind = list(fields), fields[step].annotation if step in fields else None
        else:  # what follows names the members of a union
            break
        path.append(str(step))
    return path, keys


def _is_record(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Record)

"""The content of a cohort file."""

import tomllib
from importlib.resources import files
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from graftwise._records import FORMAT, Format, Record
from graftwise.cohort.rules import Rules
from graftwise.errors import InputError, suggestion
from graftwise.tables.settings import FileSettings, Values, as_list

MAPPINGS = ("mimic-iii", "mimic-iv")
SITES = ("respiratory", "urinary", "gastrointestinal")
Summary = Literal["nearest", "first", "last", "min", "max", "change"]
_LONGEST = 36_525  # days


class File(FileSettings):
    file: str
    patient: str
    exclude: dict[str, Values] = Field(default_factory=dict)  # column: the values to leave out


class Timed(File):
    time: str
    date: str | None = None  # stands in for a blank time, or completes a time of day


class Cultures(Timed):
    organism: str
    specimen: str | None = None
    reported: str | None = None
    admission: str | None = None
    age: str | None = None
    type: str | None = None
    blood: Values = ()
    respiratory: Values = ()
    urinary: Values = ()
    gastrointestinal: Values = ()

    @model_validator(mode="after")
    def _types_have_a_column(self) -> Self:
        if self.type and not self.blood:
            raise ValueError("list the specimen types that are blood cultures: blood = [...].")
        if not self.type and any(getattr(self, site) for site in ("blood", *SITES)):
            raise ValueError('name the column of specimen types: type = "...".')
        return self


class Labs(Timed):
    test: str
    value: Values = Field(min_length=1)  # the first that is filled
    unit: str | None = None
    reported: str | None = None


class Patients(File):
    sex: str | None = None
    birth: str | None = None
    age: str | None = None
    age_year: str | None = None  # the year in which the patient had that age
    oldest: float | None = Field(None, gt=0)  # greater ages are read as this
    death: str | None = None
    last_seen: str | None = None


class Stays(File):
    start: str
    end: str | None = None


class Wards(Stays):
    ward: str


class Index(Timed):
    age: str | None = None
    death: str | None = None
    last_seen: str | None = None
    study_end: Annotated[str, BeforeValidator(str)] | None = None
    horizon: float | None = Field(None, gt=0, le=_LONGEST)
    keep: Values = ()


class Test(Record):
    names: Values = Field(min_length=1)
    label: str | None = None
    analyte: str | None = None
    unit: str | None = None
    factors: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    ignore_units: Values = ()

    @model_validator(mode="before")
    @classmethod
    def _names_alone(cls, given: Any) -> Any:
        return {"names": given} if isinstance(given, str | int | list) else given

    @model_validator(mode="after")
    def _factors_lead_somewhere(self) -> Self:
        if self.factors and not self.unit:
            raise ValueError('factors need the unit that they convert to: add unit = "...".')
        return self


class Window(Record):
    days: float = Field(2, ge=0, le=_LONGEST)  # before the anchor
    days_after: float = Field(0, ge=0, le=_LONGEST)
    around: str | None = None  # the name of an event; by default, the origin
    take: Annotated[tuple[Summary, ...], BeforeValidator(as_list)] = ("nearest",)

    @model_validator(mode="after")
    def _never_after_the_origin(self) -> Self:
        if self.days_after and not self.around:
            raise ValueError("nothing after the origin is used. days_after needs around = EVENT.")
        return self


class Features(Window):
    daily: Annotated[int, BeforeValidator(lambda v: 7 if v is True else v)] = Field(0, ge=0, le=31)
    colonisation_days: float = Field(30, gt=0, le=_LONGEST)


class CohortFile(FileSettings):
    format: Format = FORMAT
    title: str | None = None
    simulated: bool = False
    mapping: str | None = None
    folder: str = "."
    organisms: str | None = None
    rows: Literal["episodes", "draws", "index"] | None = None
    rules: Rules = Rules()
    cultures: Cultures
    labs: Labs | None = None
    patients: Patients | None = None
    wards: Wards | None = None
    index: Index | None = None
    events: dict[str, Stays] = Field(default_factory=dict)
    tests: dict[str, Test] = Field(default_factory=dict)
    features: Features = Features()
    windows: dict[str, Window] = Field(default_factory=dict)

    @classmethod
    def load(cls, content: dict[str, Any], source: str = "The cohort file") -> Self:
        """Check a cohort file's content, laid over the shipped mapping that it names."""
        if (name := content.get("mapping")) is not None:
            if name not in MAPPINGS:
                known = suggestion(str(name), MAPPINGS)
                raise InputError(f'{source}: there is no mapping "{name}". {known}')
            text = (files("graftwise.cohort") / "mappings" / f"{name}.toml").read_text("utf-8")
            content = _over(tomllib.loads(text), content)
        return cls.checked(content, source)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if bool(self.labs) != bool(self.tests):
            raise ValueError('[labs] and [tests] go together. A test is a line like crp = ["CRP"].')
        if self.unit == "index" and not self.index:
            raise ValueError('rows = "index" needs an [index] table, such as of transplants.')
        for window in (self.features, *self.windows.values()):
            if window.around and window.around not in self.events:
                raise ValueError(
                    f"a window is around an unknown event. Add [events.{window.around}]."
                )
        if self.index and self.unit == "index":
            seen = self.index.last_seen or (self.patients and self.patients.last_seen)
            if not seen and not self.index.study_end:
                raise ValueError(
                    'say when follow-up ends, under [index]: last_seen = "COLUMN", or study_end = '
                    '"2024-12-31" if everyone alive was followed until then.'
                )
        return self

    @property
    def unit(self) -> str:
        """What a row of the table is."""
        return self.rows or ("index" if self.index else "episodes")

    @property
    def files(self) -> dict[str, File]:
        """The tables, by their heading."""
        named = {key: value for key, value in self if isinstance(value, File)}
        return named | {f"events.{name}": table for name, table in self.events.items()}


def _over(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`changes` over `base`, where false removes a table or a key of the mapping."""
    result = dict(base)
    for key, value in changes.items():
        if value is False and key in base:
            del result[key]
        elif isinstance(value, dict) and isinstance(base.get(key), dict):
            result[key] = _over(base[key], value)
        else:
            result[key] = value
    return result

"""The cohort file as a whole: its general sections, and those of infection."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from graftwise._paths import data_file
from graftwise._records import FORMAT, Format
from graftwise.cohort import sections
from graftwise.cohort.infection.cultures import CultureSection
from graftwise.cohort.infection.rules import RuleSet
from graftwise.errors import InputError, Setting, suggestion
from graftwise.tables.settings import FileSettings

MAPPINGS = ("mimic-iii", "mimic-iv")


class FeatureSection(sections.Window):
    """The window whose columns bear their test's own name, and the spans of the other features."""

    daily: Annotated[int, BeforeValidator(lambda v: 7 if v is True else v)] = Field(0, ge=0, le=31)
    colonisation_days: float = Field(30, gt=0, le=sections.MOST_DAYS)


class CohortFile(FileSettings):
    """Which exports to read, what a row of the table is, and which columns describe it."""

    format: Format = FORMAT
    title: str | None = None
    simulated: bool = False
    mapping: str | None = None
    folder: str = "."
    organisms: str | None = None
    rows: Literal["episodes", "draws", "index"] | None = None
    rules: RuleSet = RuleSet()
    cultures: CultureSection
    labs: sections.LabSection | None = None
    patients: sections.PatientSection | None = None
    wards: sections.WardSection | None = None
    index: sections.IndexSection | None = None
    events: dict[str, sections.StaySection] = Field(default_factory=dict)
    tests: dict[str, sections.LabTest] = Field(default_factory=dict)
    features: FeatureSection = FeatureSection()
    windows: dict[str, sections.Window] = Field(default_factory=dict)

    @classmethod
    def load(cls, content: dict[str, Any], source: str = "The cohort file") -> Self:
        """Check a cohort file's content, laid over the shipped mapping that it names."""
        if (name := content.get("mapping")) is not None:
            if name not in MAPPINGS:
                cause = f'{source}: there is no mapping "{name}".'
                setting = Setting(("mapping",), choices=MAPPINGS)
                raise InputError(cause, suggestion(str(name), MAPPINGS), setting=setting)
            content = _over(data_file(f"cohort/mappings/{name}.toml"), content)
        return cls.checked(content, source)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if bool(self.labs) != bool(self.tests):
            raise ValueError('[labs] and [tests] go together. A test is a line like crp = ["CRP"].')
        if self.row_kind == "index" and not self.index:
            raise ValueError('rows = "index" needs an [index] table, such as of transplants.')
        for window in (self.features, *self.windows.values()):
            if window.around and window.around not in self.events:
                raise ValueError(
                    f"a window is around an unknown event. Add [events.{window.around}]."
                )
        if self.index and self.row_kind == "index":
            seen = self.index.last_seen or (self.patients and self.patients.last_seen)
            if not seen and not self.index.study_end:
                raise ValueError(
                    'say when follow-up ends, under [index]: last_seen = "COLUMN", or study_end = '
                    '"2024-12-31" if everyone alive was followed until then.'
                )
        return self

    @property
    def row_kind(self) -> str:
        """What a row of the table is."""
        return self.rows or ("index" if self.index else "episodes")

    @property
    def labels(self) -> dict[str, str]:
        """The constant columns that end every output."""
        return {"rules": self.rules.label} | ({"data": "simulated"} if self.simulated else {})

    @property
    def files(self) -> dict[str, sections.TableSection]:
        """The tables, by their heading."""
        named = {key: value for key, value in self if isinstance(value, sections.TableSection)}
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

"""The cohort file as a whole: its general sections, and those of infection."""

from typing import Any, Literal, Self

from pydantic import model_validator

from graftwise._paths import data_file
from graftwise._records import FORMAT, Format
from graftwise.cohort import sections
from graftwise.cohort.feature_sections import FeatureSettings
from graftwise.cohort.infection.cultures import CultureSection
from graftwise.cohort.infection.rules import RuleSet
from graftwise.errors import InputError, Setting, suggestion

MAPPINGS = ("mimic-iii", "mimic-iv")


class CohortFile(FeatureSettings):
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
    patients: sections.PatientSection | None = None
    wards: sections.WardSection | None = None
    index: sections.IndexSection | None = None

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
        if self.row_kind == "index" and not self.index:
            raise ValueError('rows = "index" needs an [index] table, such as of transplants.')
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
    def files(self) -> dict[str, sections.ExportSection]:
        """The tables, by their heading."""
        named = {key: value for key, value in self if isinstance(value, sections.TableSection)}
        return named | self.feature_files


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

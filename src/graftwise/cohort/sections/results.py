"""The tables of results, and the tests that are taken from them."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from graftwise.cohort.sections.tables import (
    Aliased,
    TimedSection,
)
from graftwise.tables.settings import Value, Values


class MeasurementSection(TimedSection):
    """A table of timed numbers, such as laboratory results or vital signs. A *long* table has a row
    for each result, and needs `test` and `value`. A *wide* table has a column for each test, and
    needs `columns`.

    ```toml
    [labs]
    file = "results.csv.gz"
    patient = "MRN"
    time = "Collected"
    reported = "Verified"
    test = "Test"
    value = "Result"
    unit = "Unit"

    [measurements.vitals]
    file = "vitals.xlsx"
    patient = "MRN"
    time = "When"
    columns = ["pulse", "Temp (°C)"]
    ```
    """

    test: str | None = None
    """In a long table, the column that names the test."""
    value: Values = ()
    """In a long table, the column of results. If several are listed, the first that is filled is
    read."""
    unit: Values = ()
    """In a long table, the column of units, or several as for `value`. A unit that is written in
    the result's own cell comes first."""
    columns: Values = ()
    """In a wide table, the columns that are tests. Each is a test of its own name, unless `[tests]`
    gives it another. Its unit is the one in brackets in its heading."""
    column_units: dict[str, str] = Field(default_factory=dict)
    """The units of such columns, where their headings give none, as in `{ pulse = "/min" }`."""
    reported: str | None = None
    """The column of the times at which results could first be seen. Without it, a result counts as
    known once it is collected."""
    lookup: str | None = None
    """The name of a lookup for the `test` column. A test's names may then be numbers or looked-up
    names. A name that stands for several numbers in the data is refused, since glucose in blood and
    in urine must not be pooled."""
    unit_lookup: str | None = None
    """The name of a lookup for the first column of `unit`. Where it has no name, the next column is
    read."""
    sign: str | None = None
    """A column that makes the value a bound. It holds `<`, `<=`, `=`, `>=` or `>`. Any other sign
    leaves the result out."""
    signs: dict[Value, Literal["<", "<=", "=", ">=", ">"]] = Field(default_factory=dict)
    """What the codes of that column mean, as in `{ 4171756 = "<" }`."""

    @model_validator(mode="after")
    def _is_long_or_wide(self) -> Self:
        long = self.test or self.value or self.unit or self.lookup or self.sign
        if (self.columns and long) or not (self.columns or (self.test and self.value)):
            raise ValueError(
                'a table with a row for each result needs test = "COLUMN" and value = "COLUMN". '
                "One with a column for each test needs columns = [...] in their place."
            )
        if strays := [name for name in self.column_units if name not in self.columns]:
            raise ValueError(f'column_units has "{strays[0]}", which is not among columns = [...].')
        if self.unit_lookup and not self.unit:
            raise ValueError('unit_lookup needs unit = "COLUMN".')
        return self


class LabTest(Aliased):
    """A test, under the name that its columns will bear. A plain list stands for `names`. A test
    that has no results gets no column, and a warning gives the nearest names in the files.

    ```toml
    [tests]
    platelets = ["PLT", "Platelet count"]
    crp = { names = ["CRP"], unit = "mg/L" }
    ```
    """

    names: Values = Field(min_length=1)
    """The test's names in the files."""
    table: str | None = Field(None, alias="in")
    """The one table to take it from: `"labs"`, or a name under `[measurements]`. Otherwise its
    results are pooled from all of them."""
    label: str | None = None
    """Its name in reports."""
    analyte: str | None = None
    """The known analyte that it measures, if its own name does not show that."""
    unit: str | None = None
    """The unit to give it in. Otherwise it takes its commonest. Known units are converted, and any
    other mixture is refused. A result without a unit takes that of its test's other results if they
    have only one, with a warning."""
    factors: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    """The number by which to multiply results in each other unit, as in `{ "nmol/L" = 0.105 }`. It
    needs `unit`."""
    ignore_units: Values = ()
    """Units whose results are left out, such as `["%"]`."""

    @model_validator(mode="before")
    @classmethod
    def _names_alone(cls, given: Any) -> Any:
        return {"names": given} if isinstance(given, str | int | list) else given

    @model_validator(mode="after")
    def _factors_lead_somewhere(self) -> Self:
        if self.factors and not self.unit:
            raise ValueError('factors need the unit that they convert to: add unit = "...".')
        return self

"""What only an external validation finds: the `external` part of `results.json`."""

from graftwise._records import Record
from graftwise.modelfile.development import Mix, UpdateMethod
from graftwise.modelfile.model import Validated
from graftwise.stats.performance import StoredEstimate

UPDATED = "updated"  # the updated model's key


class Compared(Record):
    """A predictor where the model was built, and here."""

    label: str
    unit: str | None
    levels: list[str]
    there: Mix | None
    here: Mix
    difference: float | None  # standardised, here less there; unsigned for over two levels


class Update(Record):
    how: UpdateMethod
    intercept: float | None  # of the line through the old log-odds, where there is one
    slope: float | None
    freedom: float | None  # a refit's prior SD, in log-odds, for each term's own change


class External(Record):
    title: str  # the judged model's
    checksum: str  # of its file
    source: str | None
    gives_risk: bool
    same_file: bool  # whether the model has learned from this very table,
    same_patients: bool  # and, for all that is known, from some of these rows
    earlier: Validated | None  # its latest figures before these
    rows_there: int | None
    rate_there: float | None
    observed: StoredEstimate
    predicted: float | None  # the mean risk
    case_mix: list[Compared]
    ranged: int | None  # rows with only a range of risks, which a published model leaves out
    auc_in_full: StoredEstimate | None  # without them, where they were kept
    update: Update | None

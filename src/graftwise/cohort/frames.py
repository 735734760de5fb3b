"""Episodes from a frame of blood cultures."""

import warnings
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from graftwise.clinical.organisms import Organisms, shipped_organisms
from graftwise.cohort.blood import UNPLACED, Blood, drop_young, episode_frame, moments, read_blood
from graftwise.cohort.people import Register
from graftwise.cohort.rules import Rules
from graftwise.cohort.verdicts import UNRESOLVED, find_episodes
from graftwise.errors import CellWarning, InputError, suggestion
from graftwise.tables import ColumnOptions, read_column
from graftwise.tables.cells import Cells

RulesLike = str | Rules | Mapping[str, Any]


def episodes(
    cultures: pd.DataFrame,
    rules: RulesLike = "auto-cand",
    organisms: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """Infection episodes, with their patient, origin, kind and organisms.

    >>> cultures = pd.DataFrame({"patient": "A", "specimen": [1, 2],
    ...     "time": ["2024-03-01 08:00", "2024-03-02 09:00"], "organism": ["E. coli", "cgl"]})
    >>> episodes(cultures)[["kind", "organisms"]].to_numpy().tolist()
    [['mixed', 'Candida glabrata; Escherichia coli']]

    `cultures` holds blood cultures, and may also have `age` and `admission`. `rules` is a name,
    or a mapping with `name` and the settings to change. `organisms` extends the known names.
    """
    blood, found, patients = _judge(cultures, rules, organisms)
    if lost := [one for one in blood.isolates if one.verdict == UNPLACED]:
        row = blood.written[lost[0].culture, lost[0].organism.name][1]
        raise InputError(
            f"Row {row} is a positive culture. {lost[0].reason} Correct it, or drop the row. "
            f"Such rows: {len(lost):,}."
        )
    unresolved = Counter(
        blood.written[one.culture, one.organism.name][0]
        for one in blood.isolates
        if one.verdict == UNRESOLVED
    )
    if unresolved:
        listed = ", ".join(f'"{text[:60]}" ({n})' for text, n in unresolved.most_common(20))
        message = f"These names are unknown or vague, and open no episode: {listed}."
        warnings.warn(f"{message} audit() lists their cultures.", CellWarning, stacklevel=2)
    return found.assign(patient=patients[found["patient"]], origin=moments(found["origin"]))


def audit(
    cultures: pd.DataFrame,
    rules: RulesLike = "auto-cand",
    organisms: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """The verdict and reason for each organism of each positive culture. See `episodes`."""
    blood, _, patients = _judge(cultures, rules, organisms)
    return blood.audit(patients)


def _judge(
    cultures: pd.DataFrame, given: RulesLike, organisms: Mapping[str, Any] | None
) -> tuple[Blood, pd.DataFrame, np.ndarray]:
    rules = Rules.checked(dict(given) if isinstance(given, Mapping) else given, "rules")
    for name in ("patient", "time", "organism"):
        if name not in cultures:
            raise InputError(f'The cultures need a column "{name}". {suggestion(name, cultures)}')
    if "specimen" not in cultures:
        message = "There is no specimen column, so cultures at different times count as two."
        warnings.warn(message, CellWarning, stacklevel=3)

    def texts(name: str) -> pd.Categorical:
        cells = Cells.from_values(cultures[name]).written() if name in cultures else None
        return pd.Categorical([""] * len(cultures) if cells is None else cells)

    def typed(name: str, kind: str) -> pd.Series:
        return read_column(cultures[name], ColumnOptions(type=kind))[0]

    register = Register((who := texts("patient")).categories)
    time = typed("time", "date").to_numpy("datetime64[us]") if len(cultures) else moments([])
    rows = pd.DataFrame(
        {
            "row": np.arange(1, len(cultures) + 1),
            "patient": register.of(who),
            "time": time.view(np.int64),
            "dated": False,
            "age": typed("age", "number").to_numpy() if "age" in cultures else np.nan,
            **{name: texts(name) for name in ("specimen", "organism", "admission")},
        }
    )
    blood = read_blood(rows, rules, Organisms(organisms) if organisms else shipped_organisms())
    found = [one for _, own in blood.by_patient() for one in find_episodes(own, rules)]
    ages = blood.cultures["age"].to_numpy()[[one.first.culture for one in found]]
    frame = episode_frame(found)[drop_young(blood, found, ages)].reset_index(drop=True)
    # Identifiers go back as they came, so that the result joins to the user's other frames.
    numbers, first = np.unique(rows["patient"], return_index=True)
    return blood, frame, cultures["patient"].to_numpy()[first[numbers >= 0]]

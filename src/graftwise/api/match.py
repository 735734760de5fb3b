"""Rank a waiting list for some donors, and save the offer."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from graftwise._paths import MANIFEST, user_path
from graftwise._stored import read_toml
from graftwise.api.destinations import bad_output, check_destination, replacing
from graftwise.errors import InputError, Message, Setting
from graftwise.intake.reading import table_source
from graftwise.matching.benefit import model as benefit
from graftwise.matching.evidence.stored import load_run
from graftwise.matching.offer.ranking import GraftRun, Ranking, rank
from graftwise.matching.settings import MatchSettings
from graftwise.modelfile.mapping import Mapping, MappingSource, read_mapping
from graftwise.report.offer.page import offer_content, offer_page, offer_summary
from graftwise.saving import clear_leftovers, is_vacant
from graftwise.settings.study import merged
from graftwise.tables import write_csv
from graftwise.tables.settings import FileSettings

Location = str | os.PathLike[str]
CSV, PAGE = "offer.csv", "offer.html"


class Match:
    """A ranked offer, as `match` gives it. It holds patients' data.

    Attributes:
        chosen: For each donor, the candidate who is chosen, or None.
        table: A row for each donor and candidate, as in `offer.csv`.
        warnings: The alarms and cautions to read before acting on it.
        notes: How the two files were read.
    """

    def __init__(self, ranking: Ranking, inputs: list[Path]) -> None:
        self._ranking, self._inputs = ranking, inputs
        self.table: pd.DataFrame = ranking.table
        self.warnings: list[str] = [*ranking.alarms, *ranking.warnings]
        self.notes: list[str] = ranking.notes
        first = self.table[self.table.decision == "chosen"]
        self.chosen: dict[str, str | None] = {donor.name: None for donor in ranking.donors}
        self.chosen |= dict(zip(first.donor, first.candidate, strict=True))

    def to_html(self) -> str:
        """The offer's page, which works offline."""
        return offer_page(self._ranking)

    def to_dict(self) -> dict[str, Any]:
        """What the page says, as plain data."""
        return offer_content(self._ranking)

    def save(self, folder: Location) -> Path:
        """Write `offer.csv` and `offer.html`.

        Args:
            folder: A new folder, or that of an earlier offer, which is replaced. Within a run
                folder it must be under `private/`.

        Returns:
            The folder's full path.
        """
        out = _destination(folder, self._inputs)
        with replacing(out) as new:
            write_csv(self.table, new / CSV)
            (new / PAGE).write_text(self.to_html(), "utf-8")
        return out

    def summary(self) -> list[str]:
        """The offer in a few lines, for a terminal."""
        return offer_summary(self._ranking)

    def __repr__(self) -> str:
        return "\n".join(self.summary())


def match(
    run: Location,
    donors: pd.DataFrame | Location,
    waitlist: pd.DataFrame | Location,
    settings: Location | None = None,
    *,
    mapping: MappingSource = None,
    **options: Any,
) -> Match:
    """Rank a waiting list for each donor, and give every candidate a reason.

    A study's run ranks by the guarded rule of Briceño et al. (2014), and a simulation's by
    transplant benefit. Donors are taken in the file's order, and nobody is chosen twice.

    ```python
    offer = match("run", "donor.csv", "list.xlsx", abo="identical")
    offer.chosen  # {"D1": "C042"}
    offer.save("offer")
    ```

    Args:
        run: The run folder of a study or a simulation, or a model file.
        donors: A file or a frame with a row for each donor.
        waitlist: A file or a frame with a row for each candidate.
        settings: A TOML file with the settings of an offer.
        mapping: A mapping file, or its content, for the model's columns in either file.
        **options: Keys of the settings, such as `policy`. They overrule the file.

    Returns:
        The choice for each donor, the whole table and the page.

    Raises:
        InputError: If a file or a setting needs mending.
    """
    file = None if settings is None else user_path(settings)
    content = merged(read_toml(file, "settings file") if file else {}, options)
    source, folder = file.name if file else "The options", user_path(run)
    if _is_simulation(folder) and content.get("guard") is not False:
        content.setdefault("policy", "benefit")
    mapped = read_mapping(mapping, MatchSettings.checked(content, source).units)
    reading = mapped.data.model_dump(include=set(FileSettings.model_fields), exclude_defaults=True)
    asked = MatchSettings.checked(merged({"data": reading}, content), source)
    first, second = table_source(donors), table_source(waitlist)
    ranking = rank(_load(folder, asked, mapped), first, second, asked, mapped)
    map_file = user_path(mapping) if isinstance(mapping, str | os.PathLike) else None
    inputs = file, map_file, first, second
    return Match(ranking, [path for path in inputs if isinstance(path, Path)])


def _is_simulation(run: Path) -> bool:
    """Whether it is a simulation's folder, or the model of benefit from one."""
    return run.name == benefit.FILE or (run / benefit.FILE).is_file()


def _load(run: Path, settings: MatchSettings, mapping: Mapping) -> GraftRun | benefit.BenefitModel:
    if not _is_simulation(run) and settings.policy != "benefit":
        return GraftRun(*load_run(run))
    if settings.policy in ("guarded", "unguarded"):
        raise InputError(
            f"The published rule needs a study of graft survival, and {run} is a simulation.",
            Message("Give that study's run folder, or ", Setting(("policy",), "benefit"), "."),
        )
    if mapping.derived or any(own.model_fields_set - {"unit"} for own in mapping.columns.values()):
        mend = "Give the columns the names that they had in the simulation's files."
        raise InputError("A mapping does not apply to a model of benefit.", mend)
    return benefit.load_benefit(run)


def _destination(folder: Location, inputs: list[Path]) -> Path:
    out = user_path(folder).resolve()
    clear_leftovers(out)
    for run in out.parents:
        is_run = (run / MANIFEST).is_file() and (run / "results.json").is_file()
        if is_run and not out.is_relative_to(run / "private"):
            raise bad_output(
                f"{folder} is inside a run folder, which may be sent on, and an offer holds "
                "patient data.",
                f"a folder elsewhere, or in {run / 'private'}",
            )
    if not out.is_dir() or is_vacant(out):
        return check_destination(out)
    manifest = out / MANIFEST
    if not manifest.is_file() or manifest.read_bytes().split() != [CSV.encode(), PAGE.encode()]:
        cause = f"{folder} is not an earlier offer, and is not empty, so it is left as it is."
        raise bad_output(cause, "a new folder")
    if any(path.resolve().is_relative_to(out) for path in (Path.cwd(), *inputs)):
        raise bad_output(
            f"An offer replaces its whole folder, and {folder} holds an input or is where you are "
            "working.",
            "another folder",
        )
    return out

"""An invented liver registry with a known truth. None of its patients is real.

    registry = invented_registry(candidates=600, seed=1)
    registry.write(folder)                  # four files and their simulation.toml
    registry.history()                      # the same, as the simulator reads it
    registry.truth("meld_na").life_years    # repeats x horizons

Its numbers are in `registry.toml`. Livers went by MELD and exceptions, the urgent first.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graftwise._records import FORMAT
from graftwise._types import Floats, Ints
from graftwise._words import toml_value
from graftwise.errors import InputError
from graftwise.matching.history.read import read_history
from graftwise.matching.history.records import History
from graftwise.matching.history.settings import SimulationSettings
from graftwise.study.simulated import registry_tables as tables
from graftwise.study.simulated.registry_courses import STEP, state_of, untreated_years
from graftwise.study.simulated.registry_grafts import grafted_years
from graftwise.study.simulated.registry_offers import (
    RULES,
    Allocation,
    Known,
    Rule,
    World,
    allocate,
    last_days,
)
from graftwise.study.simulated.registry_people import (
    FACTS,
    YEAR,
    Columns,
    draw_candidates,
    draw_donors,
    rows_of,
)
from graftwise.tables import write_csv

FLOWS = FACTS["flows"]
FEWEST, MOST = 50, 50_000


class Truth(NamedTuple):
    """Totals, with a row for each repeat. Rules share their luck, so subtract before averaging.

    Everyone on the list at any time counts once, from the later of their first listing and day
    0, for the length of a horizon. Removal as too sick is death. No liver comes after the last day.
    """

    life_years: Floats  # repeats x horizons
    deaths_waiting: Floats  # by the last day, with those who were waiting again
    deaths_relisted: Floats  # those of them whose lost graft was given since the first day
    transplants: Floats


@dataclass(frozen=True, eq=False)
class Registry:
    world: World
    donors: Columns  # with those before the first day
    done: Allocation
    end: int  # the last day; the first is 0
    seed: int
    abo: str

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The listings, updates, donors and transplants."""
        followed = self.end + round(FLOWS["follow_up"] * YEAR)
        return tables.registry_tables(self.world, self.donors, self.done, self.end, followed)

    def settings(self, **more: Any) -> dict[str, Any]:
        """The content of its `simulation.toml`, with `more` keys."""
        first = FLOWS["first_day"]
        return {
            "format": FORMAT,
            "title": "A simulated liver registry",
            "simulated": True,
            **{name: f"simulated_{name}.csv" for name in self.tables},
            "start": first.isoformat(),
            "end": (first + timedelta(self.end)).isoformat(),
            "abo": self.abo,
        } | more

    def history(self) -> History:
        """The tables, read as a user's would be."""
        return read_history(SimulationSettings(**self.settings()), frames=self.tables)

    def write(self, folder: Path, **more: Any) -> Path:
        """Save the four files and their settings, and give the path of those."""
        settings, path = self.settings(**more), folder / "simulation.toml"
        folder.mkdir(parents=True, exist_ok=True)
        for name, table in self.tables.items():
            write_csv(table, folder / settings[name])
        lines = (f"{key} = {toml_value(value)}\n" for key, value in settings.items())
        path.write_text("".join(lines), "utf-8")
        return path

    def truth(
        self, rule: Rule | str, horizons: Sequence[float] = (5, 1, 10), repeats: int = 20
    ) -> Truth:
        """What a rule would give these candidates and donors, over fresh draws of all their luck.

        Each starts from their hidden state on entry. A rule is one of `RULES`, or like them.
        """
        donors = rows_of(self.donors, self.donors["day"] >= 0)
        chosen, totals = RULES[rule] if isinstance(rule, str) else rule, []
        for repeat in range(repeats):
            if repeat == len(self._worlds):
                random = np.random.default_rng([self.seed, 1, repeat])
                self._worlds.append(World(self._entrants, self.end, random))
            world = self._worlds[repeat]
            done = allocate(world, donors, chosen, self.abo)
            totals.append(self._totals(world, done, np.arange(world.entrants), horizons))
        return Truth(*map(np.array, zip(*totals, strict=True)))

    def happened(self, horizons: Sequence[float] = (5, 1, 10)) -> Truth:
        """The same totals for the history that the tables record, as one repeat."""
        totals = self._totals(self.world, self.done, self._entering, horizons)
        return Truth(*(np.array([total]) for total in totals))

    def waiting_list(self, day: int | None = None) -> pd.DataFrame:
        """Those waiting at the end of a day, by default the last, as `match` takes them."""
        known = self._known(day, 0)
        return pd.DataFrame(
            {
                "id": tables.listing_ids(self.world, known.listings),
                **tables.person_columns(rows_of(self.world.people, known.listings), known.day),
                "waiting_days": known["waiting_days"],
                **tables.visit_columns(rows_of(self.world.courses.visits, known.visits)),
            }
        )

    def donor(self, number: int = 0) -> pd.DataFrame:
        """A new donor, as `match` takes one. Each number gives another."""
        columns = tables.donor_columns(self._new_donor(number))
        return pd.DataFrame({"donor_id": tables.named("N", np.array([number])), **columns})

    def expected_years(
        self, horizon: float, donor: int = 0, day: int | None = None
    ) -> pd.DataFrame:
        """The truth for each row of `waiting_list(day)`, to the nearest week of the horizon.

        `without` is with no liver ever, and `with_graft` with that of `donor(number)` and no other
        after it. `graft_lasts` stops at the graft's loss.
        """
        known, steps = self._known(day, donor), round(horizon / STEP)
        people = rows_of(self.world.people, known.listings)
        visits = rows_of(self.world.courses.visits, known.visits)
        state = state_of(visits["severity"], visits["inactive"])
        without = untreated_years(people["kind"], state, people["frailty"], steps)[:, -1]
        lasts, lived = grafted_years(known.donor, people | known.recipients(), steps)
        years = {"without": without, "with_graft": lived, "graft_lasts": lasts}
        return pd.DataFrame({"id": tables.listing_ids(self.world, known.listings), **years})

    def _new_donor(self, number: int) -> Columns:
        drawn = draw_donors(100, 0, 365, np.random.default_rng([self.seed, 2, number]))
        return rows_of(drawn, np.flatnonzero(drawn["usable"])[:1])

    def _known(self, day: int | None, donor: int) -> Known:
        day, done = self.end if day is None else day, self.done
        on = np.flatnonzero((done.listed <= day) & (done.left > day))
        visits = self.world.courses.visit_at(on, day - done.listed[on])
        own = {name: values[0] for name, values in self._new_donor(donor).items()}
        return Known(self.world, on, done.listed[on], visits, own, day)

    @cached_property
    def _worlds(self) -> list[World]:
        return []

    @cached_property
    def _entering(self) -> Ints:
        """Each patient's first listing in the tables."""
        on = np.flatnonzero((self.done.listed <= self.end) & (self.done.left >= 0))
        return on[~np.isin(on, self.done.follows[on])]

    @cached_property
    def _entrants(self) -> Columns:
        own, courses = self._entering, self.world.courses
        listed = self.done.listed[own]
        begun = np.maximum(-listed, 0)
        visits = courses.visit_at(own, begun)
        state = {name: courses.visits[name][visits] for name in ("severity", "inactive")}
        return rows_of(self.world.people, own) | state | {"listed": listed, "begun": begun}

    def _totals(
        self, world: World, done: Allocation, entering: Ints, horizons: Sequence[float]
    ) -> tuple[Floats, int, int, int]:
        entry = np.maximum(done.listed[entering], 0)
        lived = (last_days(world, done, world.courses.ends)[entering] - entry) / YEAR
        within, grafted = (done.left >= 0) & (done.left <= self.end), done.donor >= 0
        died = within & ~grafted & world.courses.reason["counts"]
        years = np.minimum.outer(np.asarray(horizons, float), lived).sum(1)
        return years, died.sum(), died.sum() - died[entering].sum(), (within & grafted).sum()


def invented_registry(
    candidates: int = 9_000, seed: int = 0, *, years: float = 4, abo: str = "compatible"
) -> Registry:
    """A registry of about so many listings in four years. Other `years` keep its yearly flows."""
    if not FEWEST <= candidates <= MOST or not 0.5 <= years <= 20:
        raise InputError(
            f"A registry of {candidates:,} candidates over {years:g} years cannot be invented.",
            f"Ask for {FEWEST} to {MOST:,} candidates, and 0.5 to 20 years.",
        )
    random = np.random.default_rng([seed, 0])
    first, end = -round(FLOWS["warm_up"] * YEAR), round(years * YEAR) - 1
    entrants = draw_candidates(FLOWS["arrivals"] * candidates, first, end, random)
    early = draw_donors(FLOWS["warm_up_donors"] * candidates, first, -1, random)
    later = draw_donors(FLOWS["donors"] * candidates, 0, end, random)
    donors = {name: np.concatenate([early[name], later[name]]) for name in early}
    world = World(entrants, end - first, random)
    return Registry(world, donors, allocate(world, donors, RULES["meld"], abo), end, seed, abo)

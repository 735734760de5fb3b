"""Does the check of a new table stop wrong columns, and let sicker patients through?

    python benchmarks/new_tables.py [--seed N] [--show KIND]...

Each real table is split in two. Up to 1,000 patients of one half describe the columns as a model
file would, once under their own names and once as v1, v2 and so on. Cohorts from the other half are
then checked, a column at a time: as they are, for false alarms, and with a change planted. A change
is caught if the run stops, and "mended" if one of the answers gives the true values back. `--show`
lists the false alarms or misses of the kinds whose names start so.

Needs the folder `shared` beside the checkout, with `benchmarks/protocol.py` and the public data.
"""

import argparse
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from real_tables import SHARED, Real, other_tables, protocol_tables
from sklearn.linear_model import LogisticRegression

from graftwise import Study
from graftwise.errors import InputError
from graftwise.intake.model_columns import describe
from graftwise.modelfile.check import Check
from graftwise.modelfile.columns import Column
from graftwise.modelfile.inputs import enter
from graftwise.modelfile.mapping import read_mapping
from graftwise.modelfile.translation import read_options, translated
from graftwise.modelfile.units import factor, possible_units
from graftwise.prepare.variables import learn_variables
from graftwise.tables import ReadOptions, load_table

SIZES = (5, 20, 100)


def described(real: Real) -> list[Column]:
    study = Study(real.X.assign(outcome=real.y), "outcome", event=1)
    for question in study.check().questions:
        study.answer(next(answer for answer in question.answers if answer.settings))
    cohort = study.check().cohort
    return [describe(variable, cohort) for variable in learn_variables(cohort.sample.frame)]


def entered(column: Column, values: pd.Series, content: dict[str, Any] | None = None) -> Any:
    """The error that stops these values; or, with a mapping, the values as they are scored."""
    check = Check([column], read_mapping(content), [column.name])
    options = read_options([column], check.mapping, [column.name], ReadOptions())
    table = load_table(values.to_frame(column.name), options)
    table = translated([column], check.mapping, table, [column])
    check.judge([column], table)
    try:
        conversions = check.settled()
    except InputError as error:
        return error
    return enter([column], table, conversions)[0].values if content else None


def is_mended(column: Column, true: pd.Series, changed: pd.Series, error: InputError) -> bool:
    wanted = entered(column, true, {"columns": {column.name: {"as_is": True}}})
    for answer in (answer for question in error.questions for answer in question.answers):
        answer.write_to(content := {})
        found = entered(column, changed, content)
        if isinstance(found, np.ndarray):
            both = ~np.isnan(found)
            if both.mean() > 0.7 and np.allclose(found[both], wanted[both], rtol=0.01):
                return True
    return False


def cohorts(old: Real, new: Real, rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray]]:
    numbers = old.X.select_dtypes("number").dropna(axis=1, how="all")
    ranks = pd.concat([numbers, new.X[numbers.columns]]).rank(pct=True).fillna(0.5).to_numpy()
    if numbers.shape[1]:
        fit = LogisticRegression(max_iter=500).fit(ranks[: len(old.y)], old.y)
        sickest = np.argsort(-fit.decision_function(ranks[len(old.y) :]))
        yield "The sickest tenth, by predicted risk", sickest[: max(len(sickest) // 10, 5)]
        yield "The 8 sickest", sickest[:8]
    yield "The other half", np.arange(len(new.y))
    yield "Those with the event alone", np.flatnonzero(new.y)
    for size in (1, 5, 20):
        yield f"{size} at random", rng.permutation(len(new.y))[:size]


def changes(column: Column, values: pd.Series, rng: np.random.Generator) -> Iterator[tuple]:
    """Each change that suits a column: its kind, and the changed values."""
    if column.levels:
        if set(column.levels) == {"0", "1"} and values.nunique() == 2:
            yield "1/2 for 0/1", values + 1
        yield "Other words for the levels", values.astype(str) + "x"
        return
    if values.dtype.kind not in "if":
        return
    if column.whole and column.seen and column.seen[0] == 0 and values.max() == column.seen[1]:
        yield "Grades from 1, for grades from 0", values + 1
    yield "999 in a fifth of the rows", values.mask(np.arange(len(values)) % 5 == 0, 999)
    if column.whole or np.count_nonzero(values) < len(values) / 2:
        return
    if known := column.known_analyte():
        ours = next(iter(possible_units(column)), None)
        for unit in known.units:
            if (times := factor(column, unit, ours)) and times != 1:
                size = "fourfold or more" if not 1 / 4 < times < 4 else "less than fourfold"
                yield f"An analyte's other unit, {size}", values * times
                yield (
                    "Another unit, stated in the cells",
                    (values * times).round(4).astype(str) + f" {unit}",
                )
    else:
        for times in (10, 100, 365.25):
            yield f"Unknown quantity, {times:g}-fold", values * times ** rng.choice([-1.0, 1.0])


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="append", default=[])
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)
    alarms: dict[str, Counter[str]] = defaultdict(Counter)
    caught: dict[tuple[str, int], Counter[str]] = defaultdict(Counter)

    def as_it_is(kind: str, source: str, column: Column, values: pd.Series) -> None:
        stopped = isinstance(found := entered(column, values), InputError)
        alarms[kind].update(columns=1, stopped=stopped)
        if stopped and kind.startswith(tuple(args.show)):
            print(f"{kind}, {source}, {len(values)} rows: {found.questions[0]}".split("\n")[0])

    for whole in (*protocol_tables(), *other_tables()):
        for real in (whole, whole.neutral()):
            order = rng.permutation(len(real.y))
            half = min(len(order) // 2, 1000)
            old, new = real.take(order[:half]), real.take(order[half:][:1000])
            chosen = list(cohorts(old, new, rng))
            for column in described(old):
                values = new.X[column.name]
                for kind, rows in chosen:
                    as_it_is(kind, real.name, column, values.iloc[rows])
                values = values.dropna()
                if not column.levels and values.dtype.kind in "if" and len(values) >= 50:
                    top = values.nlargest(len(values) // 10)
                    as_it_is("The highest tenth of the column itself", real.name, column, top)
                for size in (size for size in SIZES if size <= len(values)):
                    true = values.sample(size, random_state=rng)
                    for kind, changed in changes(column, true, rng):
                        stopped = isinstance(found := entered(column, changed), InputError)
                        mended = (
                            stopped
                            and size == SIZES[-1]
                            and is_mended(column, true, changed, found)
                        )
                        caught[kind, size].update(planted=1, stopped=stopped, mended=mended)
                        if not stopped and size == SIZES[-1] and kind.startswith(tuple(args.show)):
                            print(
                                kind,
                                real.name,
                                column.name,
                                column.sizes,
                                changed.iloc[:6].tolist(),
                            )
    pair = [pd.read_csv(SHARED / f"data/breast_pair/{name}.csv") for name in ("rotterdam", "gbsg")]
    shared = ["age", "meno", "grade", "nodes", "pgr", "er", "hormon"]
    events = pair[0].death, pair[1].status
    for old, new, y in ((*pair, events[0]), (*pair[::-1], events[1])):
        for column in described(Real("", old[shared], y.to_numpy())):
            as_it_is("Rotterdam to GBSG, and back", "", column, new[column.name])

    print("\n| Cohort | Columns | Stopped |\n| --- | --- | --- |")
    for kind, own in alarms.items():
        print(f"| {kind} | {own['columns']:,} | {own['stopped']} |")
    print(f"\n| Change | {' | '.join(f'{size} rows' for size in SIZES)} | Mended |")
    for kind in sorted({kind for kind, _ in caught}):
        own = [caught[kind, size] for size in SIZES]
        shares = [f"{n['stopped'] / max(n['planted'], 1):.0%} of {n['planted']}" for n in own]
        mended = own[-1]["mended"] / max(own[-1]["stopped"], 1)
        print(f"| {kind} | {' | '.join(shares)} | {mended:.0%} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()

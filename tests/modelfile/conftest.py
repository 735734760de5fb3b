import numpy as np
import pandas as pd
import pytest

from graftwise.report.pages import calculator_page

FILL = """(rows) => rows.map((row) => {
    row.forEach((text, n) => {
        const field = document.getElementById(`value-${n}`);
        field.value = [...(field.options ?? [])].find((own) => own.text === text)?.value ?? text;
    });
    document.getElementById("patient").dispatchEvent(new Event("input"));
    return [...document.querySelectorAll("#targets td")].flatMap(({ dataset }) => (
        [dataset.low, dataset.high].map((text) => (text === "" ? null : Number(text)))));
})"""


@pytest.fixture(scope="session")
def followed():
    """Simulated patients with a time to an event, a competing event and a grade."""

    def simulate(per_year=0.04, others=4000, no_age=0, n=500):
        rng = np.random.default_rng(0)
        frame = pd.DataFrame({"age": rng.integers(20, 90, n), "meld": rng.integers(6, 41, n)})
        index = per_year * (frame.age - 55) + 2 * per_year * (frame.meld - 23)
        ends = rng.exponential([np.full(n, others), 900 * np.exp(-index), np.full(n, others)])
        return frame.assign(
            age=frame.age.mask(frame.index < no_age),
            days=np.ceil(ends.min(axis=0)),
            status=ends.argmin(axis=0),
            stage=np.digitize(index + rng.logistic(size=n), [-1, 0.5, 2]),
        )

    return simulate


@pytest.fixture
def agrees_at_targets(open_page):
    """Check that a calculator gives the library's range at every target, for these rows."""

    def check(model, frame):
        cells = frame[[column.name for column in model.columns]]
        rows = cells.astype(object).map(lambda cell: "" if pd.isna(cell) else str(cell))
        page = open_page(calculator_page(model), width=360)
        shown = np.array(page.evaluate(FILL, rows.to_numpy().tolist()), float)
        np.testing.assert_allclose(
            shown, model.predict(frame).filter(regex="_low|_high"), atol=1e-9
        )
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        return page

    return check

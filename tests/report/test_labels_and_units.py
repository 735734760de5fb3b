"""A column's unit is shown once, even where its heading holds it."""

import numpy as np
import pandas as pd

from graftwise.report.pages import card_page


def test_a_unit_in_a_heading_is_not_repeated(quick):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "Bilirubin (mg/dl)": rng.lognormal(0.7, 0.8, 200).round(1),
            "Creatinine [mg/dL]": rng.lognormal(4.5, 0.4, 200).round(),
            "Cold time (donor)": rng.normal(8, 2, 200).round(1),
        }
    )
    ill = ((frame - frame.mean()) / frame.std()).sum(axis=1) + rng.normal(size=200)
    columns = {name: {"required": True} for name in frame}
    columns["Creatinine [mg/dL]"]["unit"] = "µmol/L"
    columns["Cold time (donor)"]["unit"] = "h"
    model = quick(frame.assign(died=ill > 0.5), settings={"columns": columns}).model
    assert {column.label: column.unit for column in model.columns} == {
        "Bilirubin": "mg/dL",
        "Creatinine": "µmol/L",
        "Cold time (donor)": "h",
    }
    assert card_page(model).lower().count("mg/dl") == 1
    assert model.predict(frame).risk.notna().all()

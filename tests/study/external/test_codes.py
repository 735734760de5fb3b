"""Codes for "missing" in the outcome of another hospital's table."""

import pytest

from graftwise import InputError


def test_a_code_is_no_outcome_unless_the_mapping_says_so(validate, results, patients):
    frame = patients(300, 1)
    frame["loss"] = (300 + 500 * (frame.died == "yes") + frame.index).where(
        frame.index >= 20, 99999
    )
    mapping = {"outcome": {"expression": "loss >= 800"}}
    found = validate(results.model, frame, mapping=mapping)
    assert found.rows == 280 and any('"loss", 20 values' in note for note in found.findings.notes)
    real = mapping | {"columns": {"loss": {"real_values": [99999]}}}
    assert validate(results.model, frame, mapping=real).rows == 300
    with pytest.raises(InputError, match='Does 1000000 mean "missing" in "loss"'):
        validate(results.model, frame.replace({"loss": {99999: 10**6}}), mapping=mapping)

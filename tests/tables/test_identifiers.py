import pytest

from graftwise.tables.levels import identifier_keys


@pytest.mark.parametrize(
    "spellings",
    [["Strauß", "STRAUSS"], ["ΝΙΚΟΣ", "νικος"], ["007", "7", "7.0", '="007"', "'007", " 7 "]],
)
def test_spellings_of_one_patient_share_a_key(spellings):
    keys = identifier_keys([*spellings, "70", "n/a"]).tolist()
    assert len(set(keys[:-2])) == 1
    assert len(set(keys)) == 3
    assert keys[-1] == ""

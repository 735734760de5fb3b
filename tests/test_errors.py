import pickle

import pytest

from graftwise.errors import InputError, Message, Setting, TooRare
from graftwise.settings.study import Settings

EVENT = Setting(("outcome", "event"), choices=("{0}", "b"))


def test_an_error_may_be_plain_text():
    error = InputError("No {such} file.")
    assert str(error) == error.cause == "No {such} file."
    assert (error.mend, error.column, error.row, error.setting) == ("", None, None, None)


def test_an_error_keeps_its_fields_between_processes():
    sent = TooRare("{x} is odd.", Message("Set ", EVENT, "."), column="{x}", row=4, file="a.csv")
    error = pickle.loads(pickle.dumps(sent))
    assert type(error) is TooRare
    assert str(error) == '{x} is odd. Set event = "{0}" or "b" under [outcome].'
    assert (error.column, error.row, error.file, error.setting) == ("{x}", 4, "a.csv", EVENT)
    assert error.message.reworded(lambda own: own.key) == "{x} is odd. Set outcome.event."


def test_a_setting_is_worded_as_toml_whatever_the_column_is_called():
    setting = Setting(("columns", 'a.b "c"', "known_at_prediction"), True)
    assert str(setting) == r'known_at_prediction = true under [columns."a.b \"c\""]'


def test_a_reading_setting_moves_to_the_table_that_holds_it():
    error = InputError("Bad.", Message("Set ", Setting(("data", "encoding")), ".")).under("labs")
    assert str(error) == 'Bad. Set encoding = "..." under [labs].'
    assert error.setting.key == "labs.encoding"


def test_each_fault_in_a_settings_file_names_its_setting():
    content = {"seed": -1, "outcome": {"column": "died"}, "columns": {"a.b": {"units": "g"}}}
    with pytest.raises(InputError) as raised:
        Settings.checked(content, "study.toml")
    first, (second,) = raised.value, raised.value.others
    assert (first.setting.key, second.setting.path) == ("seed", ("columns", "a.b", "units"))
    assert second.mend == 'Did you mean "unit"?'
    assert len(str(first).splitlines()) == 2

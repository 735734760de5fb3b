import pytest

from graftwise.app.typed import number, share
from graftwise.errors import InputError


@pytest.mark.parametrize(
    ("text", "value"),
    [(" 90 ", 90), ("2,5", 2.5), ("0,125", 0.125), ("−1.5", -1.5), (".5", 0.5), ("1e5", 100_000)],
)
def test_a_number_is_read_as_it_is_typed_anywhere(text, value):
    assert (number(text), type(number(text))) == (value, type(value))


@pytest.mark.parametrize("text", ["1,500", "1,500.5", "5 mg", "nan", "inf", "1e999", "9" * 400, ""])
def test_what_could_be_misread_is_refused(text):
    with pytest.raises(InputError):
        number(text)


def test_a_percentage_leaves_no_stray_digits():
    assert [share(own) for own in ("7", "12,3 %", "100%")] == [0.07, 0.123, 1]
    for text in ("0", "101"):
        with pytest.raises(InputError, match="percentage"):
            share(text)

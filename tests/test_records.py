import pytest
from pydantic import PydanticUserError

from graftwise._records import Record


def test_a_record_is_built_without_reading_its_first_users_locals():
    """Reading them inside some comprehensions crashes Python 3.13.0."""

    class Late(Record):
        value: "OnlyLocal"  # noqa: F821

    def first_user(OnlyLocal=int):
        return Late(value=1)

    with pytest.raises(PydanticUserError, match="not fully defined"):
        first_user()

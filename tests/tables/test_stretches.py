"""Splitting in bulk gives the rows, or the refusal, that Python's csv module gives."""

import csv
import random

import pytest

from graftwise.errors import InputError
from graftwise.tables.delimited import EvenRows, StrayQuote, joined, lines_of, split_rows
from graftwise.tables.stretches import RowReader, split_blocks

SOUND = ["1.5", "", " ", "NA", "é µ", "#x", "\\", '""', '"a,b;c|d\te"', '"5"" nail"', "\x0b\u2028"]
ODD = ['"', '5"', '"5" x', ' "a"', '"a\nb"', '"a\rb"', "\r", "\n", "\n\r", ",;|\t", "\ufeff"]


def outcome(rows):
    try:
        return list(rows)
    except (InputError, StrayQuote) as error:
        return repr(error)


def random_blocks(rng, separator):
    width, end, odd = rng.randint(1, 4), rng.choice(["\n", "\r\n"]), rng.choice([0, 0.02, 0.1])
    cells = (rng.choice(ODD if rng.random() < odd else SOUND) for _ in range(30 * width))
    text = end.join(map(separator.join, zip(*[cells] * width, strict=True))) + rng.choice(["", end])
    lines = list(lines_of(text))
    return lines, ["".join(lines[i : i + 4]) for i in range(0, len(lines), 4)]


@pytest.mark.parametrize("strict", [True, False])
def test_any_text_is_split_alike(strict):
    rng, in_bulk, refused = random.Random(0), 0, 0
    for _ in range(600):
        separator, padded = rng.choice(",;|\t^"), rng.random() < 0.1
        lines, blocks = random_blocks(rng, separator)
        expected = outcome(split_rows(lines, separator, padded, strict))
        found = outcome(split_blocks(iter(blocks), separator, padded, strict))
        if isinstance(expected, str):
            assert found == expected
            refused += 1
            continue
        in_bulk += sum(isinstance(stretch, EvenRows) for stretch in found)
        reader = RowReader(iter(found))
        assert reader.rows(7) + reader.rows(6) + reader.rows(1000) == expected
        ours, theirs = joined(found, separator), joined([expected], separator)
        assert ours.lines.tolist() == theirs.lines.tolist()
        assert ours.widths.tolist() == theirs.widths.tolist()
        assert [c.written() for c in ours.columns] == [c.written() for c in theirs.columns]
    assert in_bulk > 1000 and refused > 50


def test_a_cell_past_the_limit_is_refused_in_bulk_too():
    blocks = ["a,b\n", "1,2\n" + "x" * (csv.field_size_limit() + 1) + ",2\n"]
    with pytest.raises(InputError, match="Line 3 has a cell past the limit"):
        list(split_blocks(iter(blocks), ",", False, False))

"""The lines of a draft that only its owner can settle, such as the moment and the outcome."""

from collections.abc import Iterator, Sequence

from graftwise._words import toml_value
from graftwise.cohort.draft.reading import spaced
from graftwise.cohort.mapping import CHOOSE

OPENING = "# It runs only once you have stated the moment under [index], and the [outcome]."
ONE_TABLE = "# One table needs no cohort file, even with repeated rows. Try: graftwise check FILE"
MOMENT = (
    "# When will the score be used? Only what is known by then describes a patient.",
    f'moment = "{CHOOSE}"  # "0 hours" is the index itself. Or "24 hours", or ["1 day", "7 days"].',
    '# take = "first"  # for only the first of each patient',
)
STUDY_END = '# study_end = "2024-12-31"  # if everyone alive was followed until this day'
DEATH = "events = [{ death = true }]"
LIMIT = 'events = [{ test = "NAME", above = NUMBER }]'
COLUMN = 'column = "COLUMN"  # of the index table'
FEATURES = (
    "",
    "[features]  # the results that describe each row",
    'days = 2  # back from the moment; or write since = "index"',
    'take = ["nearest"]  # or first, last, min, max, mean, count, change, slope',
)
CODES = ("", "[codes]  # whether each was recorded by the moment. These are the commonest.")


def outcome_lines(choices: Sequence[str], leave: bool) -> Iterator[str]:
    """`leave` says whether the index table shows when patients left."""
    yield from ("", "[outcome]  # What is to be predicted? Take the # from one, or write your own.")
    yield from (f"# {choice}" for choice in choices)
    yield "# With events, say how long they are watched for:"
    yield "# horizon = 30  # days from the moment"
    if leave:
        yield '# until = "left"  # only while the patient stays'


def offer(name: str | None, code: str, value: str, rows: int) -> str:
    """A line that would make a column of a test or a code, with its name if it has one."""
    words = spaced((name or code).split("[")[0]).encode("ascii", "ignore").decode().split()[:4]
    key = "_".join(words if words and not words[0].isdecimal() else ["code", *words])
    return f"{key} = {value}  # {about(name, rows)}"


def about(name: str | None, rows: int) -> str:
    return f"{toml_value(name[:90])[1:-1]}: {rows:,} rows" if name else f"{rows:,} rows"

"""What a laboratory writes in place of an organism, and the outcome that follows."""

import tomllib

from graftwise.clinical.organisms import Organisms
from graftwise.cohort import extract

HEADER = "patient,specimen,time,organism,note\n"


def cultures(*rows):
    return HEADER + "".join(f'{who},{who},2024-03-10 12:00,"{a}","{b}"\n' for who, a, b in rows)


def column(found, name):
    return found.table[name].astype(object).fillna("").tolist()


def test_an_unknown_phrase_is_listed_and_is_no_outcome_until_it_is_settled(build, tmp_path):
    written = ["No growth so far", "Not detected", "Bottle broken", "ingen vækst", "GNR", "E. coli"]
    rows = [(f"p{n}", text, "") for n, text in enumerate(written)]
    rows += [("p6", "No growth", ""), ("p6", "ingen vækst", "")]
    rows += [("p7", "E. coli", ""), ("p7", "ingen vækst", "")]
    found = build('rows = "draws"', cultures=cultures(*rows))
    assert column(found, "positive") == ["no", "no", "", "", "yes", "yes", "", "yes"]
    assert column(found, "result")[2:5] == ["no result", "not understood", "unresolved"]
    assert found.log.number("verdicts", "Unresolved") == 1  # an unknown phrase is no organism
    steps = ("Cancelled or pending", "Result not understood", "No growth", "Positive")
    assert [found.log.number("blood", step) for step in steps] == [1, 2, 2, 3]
    listed = [(own.text, own.rows) for own in found.log.readings if own.read_as == "unknown"]
    assert listed == [("ingen vækst", 3)]
    assert any("not understood: 2." in warning for warning in found.log.warnings)

    mine = Organisms(tomllib.loads('organisms."no growth".names = ["ingen vækst"]'))
    settled = extract(found.settings, tmp_path, mine)
    assert column(settled, "positive") == ["no", "no", "", "no", "yes", "yes", "no", "yes"]


def test_a_comment_cancels_only_a_culture_that_shows_no_result(build):
    rows = [
        ("a", "", "Test cancelled by laboratory.  Received after 48 h."),
        ("b", "", "NO GROWTH.  Susceptibility testing not performed."),
        ("c", "E. coli", "Anaerobic bottle leaked"),
        ("d", "", ""),
        ("e", "", "Drawn from the line. Order canceled."),
    ]
    found = build('rows = "draws"\ncultures.comment = "note"', cultures=cultures(*rows))
    assert column(found, "positive") == ["", "no", "yes", "no", ""]


def test_vague_growth_in_follow_up_is_not_freedom_from_infection(build):
    rows = [("a", "Gram-negative rods", ""), ("b", "Staphylococcus epidermidis", "")]
    index = "patient,time\na,2024-03-01\nb,2024-03-01\n"
    settings = 'index = { time = "time", study_end = "2024-12-31", horizon = 30 }'
    assert column(build(settings, cultures=cultures(*rows), index=index), "infection") == ["", "no"]


def test_an_unknown_phrase_in_follow_up_is_not_freedom_from_infection(build):
    rows = [("a", "see report", ""), ("b", "No growth to date", ""), ("c", "see report", "")]
    rows += [("d", "see report", ""), ("d", "E. coli", ""), ("e", "see report", "")]
    index = "patient,time\na,2024-03-01\nb,2024-03-01\nc,2024-01-01\nd,2024-03-01\ne,2024-04-01\n"
    settings = 'index = { time = "time", study_end = "2024-12-31", horizon = 30 }'
    found = build(settings, cultures=cultures(*rows), index=index)
    assert column(found, "infection") == ["", "no", "no", "yes", "no"]
    assert found.table.days.isna().tolist() == [True, False, False, False, False]

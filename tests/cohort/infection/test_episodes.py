"""The rules, on tiny tables and against a slow and obvious implementation."""

import random
import warnings

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graftwise.cohort import audit, episodes
from graftwise.errors import CellWarning, InputError

START = pd.Timestamp("2024-01-01")
NAMES = {
    "E": "Escherichia coli",
    "K": "Klebsiella pneumoniae",
    "C": "Candida albicans",
    "G": "Candida glabrata",
    "s": "Staphylococcus epidermidis",
    "h": "Staphylococcus hominis",
    "n": "coagulase-negative staphylococci",
    "m": "Staphylococcus haemolyticus",
    "F": "Cryptococcus neoformans",
    "L": "Salmonella enterica",
    "-": "",
}
LETTERS = {name: letter for letter, name in NAMES.items()}


def cultures(script):
    """ "E0 C48": an organism's letter and its hour. After a / comes a shared specimen number."""
    cells = [word.partition("/") for word in script.split()]
    return pd.DataFrame(
        {
            "patient": 7,
            "specimen": [shared or f"own{i}" for i, (_, _, shared) in enumerate(cells)],
            "time": [START + pd.Timedelta(hours=float(cell[1:])) for cell, _, _ in cells],
            "organism": [NAMES[cell[0]] for cell, _, _ in cells],
        }
    )


def hours(time):
    return (time - START) / pd.Timedelta(hours=1)


def letters(organisms):
    return "".join(sorted(LETTERS[name] for name in organisms.split("; ")))


@pytest.mark.parametrize(
    ("rules", "script", "expected"),
    [
        ("auto-cand", "E0 E480 E960", "E0"),
        ("auto-cand", "E0 E719.9", "E0"),
        ("auto-cand", "E0 E720", "E0 E720"),
        ("auto-cand", "E0 C48", "CE0"),
        ("auto-cand", "E0 C48.1", "E0 C48.1"),
        ("auto-cand", "E0 K40 C80", "EK0 C80"),
        ("auto-cand", "E0 K100 E120 C130", "E0 CK100"),
        ("auto-cand", "s0 s47.9", "s0"),
        ("auto-cand", "s0 s48", ""),
        ("auto-cand", "s0/1 s0/1 s2/1", ""),
        ("auto-cand", "s0 s0", "s0"),
        ("auto-cand", "s0 h1", ""),
        ("auto-cand", "n0 s1", "s0"),
        ("auto-cand", "s0 s1 n200 h300 h301", "s0 h300"),
        ("auto-cand", "s0 C5", "C5"),
        ("auto-cand", "s0 s1 s500 s1000 s1001", "s0"),
        ("auto-cand", "s0 s500 s1000 s1001", "s1000"),
        ("auto-cand", "F0 -1", ""),
        ("auto-cand", "E0/1 E800/1", "E0 E800"),
        ("pusan", "s0 s24", "s0"),
        ("pusan", "s0 s24.1", ""),
        ("pusan", "m0", "m0"),
        ("pusan", "n0", "n0"),
        ("pusan", "F0 E5 E2000", "F0"),
        ({"name": "pusan", "skin": "nhsn"}, "m0 n100", ""),
        ("nhsn", "s23.83 s48.17", ""),
        ("nhsn", "s0.25 s47.75", "s0.25"),
        ("nhsn", "E23 C335 K336", "CE23 K336"),
        ("nhsn", "E0 s5 F6 L7", "E0"),
        ("nhsn", "L0", ""),
        ({"repeat_days": 14, "merge_hours": 0}, "E0 C1 E336", "E0 C1 E336"),
        ({"skin_remove": "S. epidermidis", "skin_add": ["E. coli"]}, "E0 s100", "s100"),
        ({"skin_hours": 72}, "s0 s71", "s0"),
    ],
)
def test_the_rules_at_their_limits(rules, script, expected):
    found = episodes(cultures(script), rules)
    assert list(found) == ["patient", "origin", "kind", "organisms"]
    words = [f"{letters(row.organisms)}{hours(row.origin):g}" for row in found.itertuples()]
    assert " ".join(words) == expected


def slow(rows, rules):
    """The reference sheet, read literally. A row is (specimen, hour, letter) of one patient."""
    rows = sorted({row for row in rows if row[2] != "-"}, key=lambda row: row[1])
    skin = "sh" if rules == "pusan" else "shm"
    near = {
        "auto-cand": lambda a, b: abs(a - b) < 48,
        "pusan": lambda a, b: abs(a - b) <= 24,
        "nhsn": lambda a, b: abs(a // 24 - b // 24) <= 1,
    }[rules]
    good = [
        (specimen, hour, letter)
        for specimen, hour, letter in rows
        if letter not in {"auto-cand": "F", "pusan": "", "nhsn": "FL"}[rules]
        and (
            letter not in skin
            or any(s != specimen and x == letter and near(hour, h) for s, h, x in rows)
        )
    ]
    starts = [(hour, letter) for _, hour, letter in good]
    if rules == "auto-cand":
        starts = []
        for letter in {row[2] for row in good}:
            last = None
            for row in (row for row in rows if row[2] == letter):
                if last is not None and row[1] - last < 720:
                    last = row[1]
                elif row in good:
                    starts.append((last := row[1], letter))
    found = []
    while starts:
        first = min(starts)[0]
        limit = {"auto-cand": first + 48, "pusan": first, "nhsn": (first // 24 + 14) * 24 - 1}[
            rules
        ]
        own = {letter for hour, letter in starts if hour <= limit}
        kind = "bacteremia" if own - set("CGF") else "fungemia"
        if own & set("CG"):
            kind = "mixed" if kind == "bacteremia" else "candidemia"
        found.append((first, kind, "".join(sorted(own))))
        starts = [] if rules == "pusan" else [start for start in starts if start[0] > limit]
    return found


GAPS = st.sampled_from([0, 1, 23, 24, 25, 47, 48, 49, 311, 335, 336, 400, 719, 720, 721])
SPECIMENS = st.tuples(st.integers(0, 1), GAPS, st.text("EKCGssshmFL-", min_size=1, max_size=3))


@pytest.mark.parametrize("rules", ["auto-cand", "pusan", "nhsn"])
@settings(max_examples=25)
@given(st.lists(SPECIMENS, min_size=20, max_size=60), st.integers(0, 99))
def test_agrees_with_the_obvious_implementation(rules, specimens, seed):
    rows, clock = [], [0, 0]
    for number, (patient, gap, grown) in enumerate(specimens):
        clock[patient] += gap
        rows += [(patient, number, clock[patient], letter) for letter in grown]
    random.Random(seed).shuffle(rows)
    frame = pd.DataFrame(
        [(p, s, START + pd.Timedelta(hours=h), NAMES[x]) for p, s, h, x in rows],
        columns=["patient", "specimen", "time", "organism"],
    )
    found = episodes(frame, rules).itertuples()
    expected = [(p, *e) for p in (0, 1) for e in slow([r[1:] for r in rows if r[0] == p], rules)]
    assert [(r.patient, hours(r.origin), r.kind, letters(r.organisms)) for r in found] == expected
    verdicts = audit(frame, rules)
    assert len(verdicts) == len({row for row in rows if row[3] != "-"})
    assert all(verdicts.verdict) and all(verdicts.reason)


def test_the_audit_explains_each_culture():
    found = audit(cultures("E0/1 E0/1 C3 s10 E100 F200"))
    assert found.verdict.tolist() == [
        "opens an episode", "joins an episode", "likely contaminant", "repeat", "not counted",
    ]  # fmt: skip
    assert found.row.tolist() == [1, 3, 4, 5, 6] and "2024-01-01 00:00" in found.reason[3]
    assert found.origin.notna().tolist() == [True, True, False, True, False]
    assert set(audit(cultures("E0"), "nhsn").rules) == {"NHSN culture criteria only"}


def test_a_label_that_patients_share_is_no_specimen_number():
    frame = cultures("s0/1 s0.5/1 E10/1 C70/1")
    found = episodes(pd.concat([frame, frame.assign(patient=8)]))
    assert found.origin.map(hours).tolist() == [10, 70] * 2
    assert episodes(frame.assign(specimen="Blood")).origin.map(hours).tolist() == [10, 70]


def test_only_adults_and_one_admission():
    frame = cultures("E0 E100").assign(age=17, admission=["first", "second"])
    assert episodes(frame).empty and set(audit(frame).verdict) == {"under age"}
    assert len(episodes(frame.assign(age=18))) == 1
    assert len(episodes(frame.assign(age=-1))) == 1  # impossible, so unknown
    assert len(episodes(frame, "nhsn")) == 2


def test_unresolved_names_are_listed_with_counts():
    frame = cultures("E0 E1 E2").assign(organism=["YEAST", "YEAST", "Klebsiela"])
    with pytest.warns(CellWarning, match=r'"YEAST" \(2\), "Klebsiela" \(1\)'):
        assert episodes(frame).empty
    extra = {"organisms": {"yeast": {"kind": "candida"}, "Klebsiella": {"names": ["Klebsiela"]}}}
    with warnings.catch_warnings(action="error"):
        assert episodes(frame, organisms=extra).kind.tolist() == ["mixed"]


def test_without_specimen_numbers_times_tell_the_sets():
    for script, count in (("s0 s0", 0), ("s0 s1", 1)):
        with pytest.warns(CellWarning, match="no specimen column"):
            assert len(episodes(cultures(script).drop(columns="specimen"))) == count


def test_text_gaps_and_an_empty_frame():
    frame = pd.DataFrame(
        {
            "patient": ["007", "007", None],
            "specimen": [None, None, 3.0],
            "time": ["31/01/2024 10:00", "01/02/2024 09:00", None],
            "organism": pd.Categorical(["cal", "eco", None]),
        },
        index=[5, 5, 2],
    )
    found = episodes(frame)
    assert found.iloc[0, :3].tolist() == ["007", pd.Timestamp("2024-01-31 10:00"), "mixed"]
    assert episodes(frame[:0]).shape == (0, 4)


@pytest.mark.parametrize(
    ("change", "rules", "message"),
    [
        ({"time": ["2024-01-01", "soon"]}, "auto-cand", "Row 2 .* no readable time"),
        ({"patient": ["A", ""]}, "auto-cand", "Row 2 .* no patient"),
        ({"time": ["01/02/2024", "03/04/2024"]}, "auto-cand", "order of day"),
        ({}, "autocand", 'Did you mean "auto-cand"'),
        ({}, {"skin_hour": 3}, 'Did you mean "skin_hours"'),
        ({}, {"skin_add": "Klebsiela"}, "not a known organism"),
        ({}, {"name": "pusan", "repeat_days": 3}, "first infection"),
    ],
)
def test_refusals(change, rules, message):
    with pytest.raises(InputError, match=message):
        episodes(cultures("E0 E1").assign(**change), rules)

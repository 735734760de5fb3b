"""A patient's rows stay together, strangers stay apart, and the user says which rows count."""

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError, Study
from graftwise.intake.decisions import Kind
from graftwise.questions import Answer


def visits(people=120, most=4, seed=0, own_outcomes=False):
    """Simulated noise under neutral names: `a` to `e` are traits, and the rest change."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(people), rng.integers(1, most + 1, people))
    traits = {
        "a": rng.integers(20, 90, people),
        "b": rng.normal(170, 9, people).round(),
        "c": rng.normal(26, 4, people).round(1),
        "d": rng.choice(["x", "y"], people),
        "e": rng.choice(["p", "q", "r"], people),
        "died": rng.integers(2, size=people),
    }
    frame = pd.DataFrame(traits).iloc[who].reset_index(drop=True)
    for k in range(12):
        frame[f"v{k}"] = rng.lognormal(3, 0.6, len(who)).round(1)
    if own_outcomes:
        frame["died"] = rng.integers(2, size=len(who))
    return frame, who


def checked(frame, *answers, **data):
    study = Study(frame, "died", settings={"data": data})
    for answer in answers:
        study.answer(answer)
    return study.check()


def groups(check):
    """The patient that each row of the table was given."""
    assert not check.questions
    return check.cohort.sample.patients[np.argsort(check.cohort.positions)]


def same(found, truth):
    return len(set(zip(found, truth, strict=True))) == len(set(truth)) == len(set(found))


def decision(check, kind):
    (found,) = (own for own in check.decisions if own.kind is kind)
    return found


@pytest.mark.parametrize("own_outcomes", [False, True])
@pytest.mark.parametrize(
    "written", [lambda n: n + 1, lambda n: 40_003 + 397 * n, lambda n: [f"환자{i}" for i in n]]
)
def test_an_identifier_is_found_by_its_values(written, own_outcomes):
    frame, who = visits(own_outcomes=own_outcomes)
    check = checked(frame.assign(z=written(who)))
    assert same(groups(check), who) and check.cohort.identifiers == {"z"}


@pytest.mark.parametrize("own_outcomes", [False, True])
def test_rows_are_grouped_with_no_identifier(own_outcomes):
    frame, who = visits(own_outcomes=own_outcomes)
    check = checked(frame)
    assert same(groups(check), who) and len(check.cohort.positions) == len(frame)
    apart = Answer("", (decision(check, Kind.SIMILAR).setting,))
    assert len(set(groups(checked(frame, apart)))) == len(frame)


@pytest.mark.parametrize(("name", "drop"), [("z", []), ("mrn", ["mrn"])])
def test_an_identifier_with_gaps_still_groups_the_rest(name, drop):
    frame, who = visits()
    known = np.arange(len(who)) % 40 != 0
    frame = frame.drop(columns=list("abcde")).assign(**{name: np.where(known, who + 1, np.nan)})
    assert same(groups(checked(frame, drop=drop))[known], who[known])


def test_the_groups_do_not_depend_on_the_order_of_rows():
    frame, _ = visits(400, seed=1)
    frame = frame.drop(columns="c")  # so that some strangers match
    order = np.random.default_rng(0).permutation(len(frame))
    found = groups(checked(frame))
    assert found.max() < 420 and same(groups(checked(frame.iloc[order])), found[order])


def test_a_slip_in_one_trait_parts_no_rows():
    frame, who = visits()
    rng = np.random.default_rng(1)
    for k in range(5):
        frame[f"t{k}"] = rng.normal(size=120).round(2)[who]
    frame.loc[::20, "a"] += 1
    frame.loc[7::20, "t0"] = np.nan
    assert same(groups(checked(frame)), who)


@pytest.mark.parametrize("seed", range(3))
def test_strangers_are_not_taken_for_patients(seed):
    frame, _ = visits(900, most=1, seed=seed)
    rng = np.random.default_rng(seed)
    weight, centre = rng.normal(75, 12, 900).round(), rng.integers(40, size=900)
    lines = np.arange(900)
    frame = frame.assign(
        weight=weight,
        pounds=(weight * 2.2046).round(1),
        bmi=(weight / (frame.b / 100) ** 2).round(1),
        bsa=np.sqrt(weight * frame.b / 3600).round(2),
        obese=weight / (frame.b / 100) ** 2 > 30,
        band=frame.a // 10,
        born=2020 - frame.a,
        f=centre + 1,
        beds=rng.integers(200, 900, 40)[centre],
        volume=rng.integers(20, 90, 40)[centre],
        region=rng.choice(list("NESW"), 40)[centre],
        surgeon_id=[f"S{i:03}" for i in rng.integers(320, size=900)],
        year=rng.integers(1990, 2020, 900),
        cause=frame.died * rng.integers(1, 4, 900),
    )
    frame.loc[lines % 7 == 0, [f"v{k}" for k in range(12)]] = 20.0  # a panel that was imputed
    check = Study(frame.sort_values(["died", "a"]), "died").check()
    assert check.cohort.grouping.patients is None and check.cohort.identifiers == {"surgeon_id"}


def test_one_measurement_in_many_guises_is_no_evidence():
    frame, _ = visits(400, most=1)
    guises = {f"a{k}": frame.a * k + k for k in range(2, 7)} | {"later": frame.a + frame.died}
    assert len(set(groups(checked(frame[["a", "d", "e", "died"]].assign(**guises))))) == 400


@pytest.mark.parametrize("name", ["z", "patient_id"])
def test_an_identifier_on_first_rows_is_filled_down_before_any_filter(name):
    frame, who = visits()
    frame[name] = pd.Series(who + 1).mask(pd.Series(who).duplicated())
    check = Study(frame, "died", settings={"filters": {"High": "v0 > 15"}}).check()
    assert same(groups(check), who[frame.v0 > 15]) and check.cohort.grouping.column == name
    overruled = checked(frame, Answer("", (decision(check, Kind.FILLED_DOWN).setting,)))
    assert overruled.cohort.grouping.column is None


def test_blank_identifiers_that_nothing_explains_are_asked_about():
    frame, _ = visits(300, most=1)
    frame["mrn"] = np.where(np.arange(300) % 2, np.nan, np.arange(300) + 1000)
    (question,) = checked(frame).questions
    above, others = (groups(checked(frame, answer)) for answer in question.answers)
    assert same(above, np.arange(300) // 2) and len(set(others)) == 300


def test_identifiers_that_cross_are_asked_about_and_those_that_nest_are_not():
    frame, _ = visits(300, most=1)
    lines = np.arange(300)
    assert same(groups(checked(frame.assign(mrn=lines // 2, pid=lines // 4))), lines // 4)
    frame = frame.assign(mrn=lines // 2, pid=lines // 3)
    (question,) = checked(frame).questions
    assert [groups(checked(frame, own)).max() + 1 for own in question.answers] == [100, 150]


def stays(**options):
    """Samples through a stay, shuffled, with half of the results blank."""
    frame, who = visits(most=6, **options)
    rng = np.random.default_rng(2)
    hours = pd.Series(rng.integers(1, 40, len(who))).groupby(who).cumsum() + 100 * who
    frame = frame.assign(z=who + 1, t=pd.Timestamp("2021-01-01") + pd.to_timedelta(hours, "h"))
    frame["v0"] = frame.v0.mask(rng.random(len(who)) < 0.5)
    return frame.sample(frac=1, random_state=0, ignore_index=True)


@pytest.mark.parametrize("data", [{}, {"drop": ["t", "z"]}, {"patient": "z"}])
def test_each_answer_gives_the_rows_that_pandas_does(data):
    frame = stays()
    (question,) = checked(frame, **data).questions
    ordered = frame.sort_values("t")
    expected = [ordered.drop_duplicates("z"), ordered.groupby("z").first(), frame]
    answers = [question.answers[k] for k in (0, 1, -1)]
    for answer, truth in zip(answers, expected, strict=True):
        check = checked(frame, answer, **data)
        sample, left = check.cohort.sample, sum(step.removed for step in check.cohort.rows.flow)
        assert not check.questions and sample.patients.max() + 1 == 120
        assert left == len(frame) - len(truth)
        found = sample.frame.assign(died=sample.y)
        for_sorting = ["v1", "v2", "v0", "died"]
        np.testing.assert_array_equal(
            *(own[for_sorting].sort_values(for_sorting) for own in (found, truth))
        )
    assert "late in the stay" in checked(frame, question.answers[1]).cohort.warnings[0]


def test_episodes_with_their_own_outcomes_are_not_asked_about():
    frame = stays(own_outcomes=True)
    assert same(groups(checked(frame)), frame.z)
    first = checked(frame, rows="first", order="t").cohort
    assert first.sample.y.sum() == frame.sort_values("t").drop_duplicates("z").died.sum()
    with pytest.raises(InputError, match="differ in their outcomes"):
        checked(frame, take="first", order="t")


def test_a_redcap_export_has_its_outcome_on_a_later_event():
    baseline, _ = visits(150, most=1)
    baseline["record_id"] = np.arange(150) + 1
    later = baseline[["record_id", "died"]].assign(
        v0=baseline.v1 + 5, redcap_event_name="a_discharge_arm_1"
    )
    first = baseline.assign(died=np.nan, redcap_event_name="enrolment_arm_1")
    frame = pd.concat([first, later]).sort_values("record_id", kind="stable", ignore_index=True)
    (question,) = checked(frame).questions
    assert "enrolment_arm_1" in question.answers[0].label
    cohort = checked(frame, question.answers[0]).cohort
    truth = baseline.iloc[cohort.positions // 2]
    assert (cohort.sample.y == truth.died).all() and len(truth) == 150
    np.testing.assert_array_equal(cohort.sample.frame.v0, truth.v0)


def test_a_first_known_value_keeps_its_bound():
    frame = stays()
    frame["v0"] = frame.v0.map(lambda v: "<15" if v < 15 else "" if np.isnan(v) else str(v))
    cohort = checked(frame, take="first", order="t").cohort
    truth = frame[frame.v0 != ""].sort_values("t").drop_duplicates("z")
    assert cohort.sample.spans["v0"].wide.sum() == (truth.v0 == "<15").sum() > 0


@pytest.mark.parametrize("name", ["repeated_id", "id_first_row_only", "repeat_no_id"])
def test_repeated_noise_gives_no_signal(shared, quick, name):
    findings = quick(shared / "faults" / f"{name}.csv").findings
    assert findings.patients == (80 if name == "repeated_id" else 120) and not findings.signal


def test_samples_through_a_stay_are_asked_about(shared):
    study = Study(shared / "data/as_saved/tongji_covid_test_110.xlsx", "outcome")
    (question,) = study.check().questions
    study.answer(question.answers[1])
    y = study.check().cohort.sample.y
    assert (question.column, len(y), y.sum()) == ("RE_DATE", 110, 13)


def test_strangers_with_one_pattern_stay_apart(shared):
    check = Study(shared / "data/riskslim/mammo_data.csv", "Malignant").check()
    assert check.cohort.grouping.patients is None

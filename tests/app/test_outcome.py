"""The Outcome and Patients screens, used as a browser would use them."""

import html
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from graftwise.study.recipes import recipe_names

ODD = 'loss `mL` <b>"x"'


@pytest.fixture(scope="module")
def frame():
    rng, size = np.random.default_rng(0), 400
    made = pd.DataFrame({"age": rng.integers(10, 80, size), "weight": rng.integers(40, 99, size)})
    made[ODD] = rng.integers(500, 9000, size)
    made["days"] = rng.integers(1, 2500, size)
    made["wait"] = rng.integers(1, 50, size)
    made["status"] = rng.choice([0, 1, 2, 3], size, p=[0.3, 0.1, 0.5, 0.1])
    made["died"] = np.where(made.status == 2, "yes", "no")
    made["stage"] = rng.choice([0, 1, 2, 3], size)
    made["cause"] = rng.choice(["viral", "alcohol", '5\' "other"'], size)
    listed = pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(0, 900, size), "D")
    ended = listed + pd.to_timedelta(made.days, "D")
    return made.assign(
        listed=listed, died_on=ended.where(made.status == 2), seen=ended.where(made.status != 2)
    )


class Screen(HTMLParser):
    """A page's own form: `set` changes some fields, and sends them all."""

    def __init__(self, served, study, step="outcome"):
        super().__init__()
        self.served, self.study, self.address = served, study, f"{study.url}/{step}"
        self.load(served.get(self.address))

    def load(self, response):
        self.response, self.text, self.fields = response, html.unescape(response.text), {}
        self.feed(response.text)
        return self

    def handle_starttag(self, tag, attributes):
        own = dict(attributes)
        if tag == "select":
            self.list = own["name"]
        elif tag == "option" and ("selected" in own or self.list not in self.fields):
            self.fields[self.list] = [own["value"]]
        elif tag == "input" and "name" in own:
            values = self.fields.setdefault(own["name"], [])
            if own["type"] in ("text", "hidden") or "checked" in own:
                values.append(own["value"])

    def named(self, name):
        name = name.replace("_", "-")
        return name if name in self.fields else next(n for n in self.fields if n.startswith(name))

    def __getitem__(self, name):
        return self.fields[self.named(name)]

    def set(self, **changes):
        """One at a time, since each is saved as it is made."""
        for name, value in changes.items():
            self.send({self.named(name): value})
        return self

    def send(self, changes):
        fields = {name: own for name, own in self.fields.items() if name != "csrf"}
        return self.load(self.served.post(self.address, fields | changes))

    def counts(self):
        while "data-load" in (text := self.served.get(f"{self.study.url}/counts/x").text):
            pass
        self.panel = " ".join(html.unescape(text).split())
        found = re.findall(r'id="count-(\w+)">([\d,]+)', text)
        return {key: int(count.replace(",", "")) for key, count in found}


@pytest.fixture
def opened(served, frame):
    return lambda step="outcome", table=frame, **content: Screen(
        served, served.add_study(table, **content), step
    )


def test_only_a_plain_event_is_ticked_unasked(opened, frame):
    screen = opened().set(label="death", event_column="died")
    assert (screen["event-values"], screen["label"]) == (["yes"], ["death"])
    assert screen.counts()["events"] == (frame.status == 2).sum()
    screen.set(event_column="status")
    assert (screen["event-values"], screen["label"], screen.counts()) == ([], [""], {})
    assert screen.send({"continue": "yes"}).response.status_code == 422
    assert screen.set(event_values=["1", "3"]).counts()["events"] == frame.status.isin([1, 3]).sum()
    assert screen.send({"continue": "yes"}).response.url.path.endswith("/patients")


def test_an_amount_past_a_limit_whatever_its_name(opened, frame):
    screen = opened().set(event_column=ODD, event_per="weight", event_relation=">")
    assert '<b>"x' not in screen.response.text
    assert Screen(screen.served, screen.study)["event-per"] == ["weight"]
    screen.set(event_value="eighty")
    assert ("is not a number" in screen.text, screen["event-value"]) == (True, ["eighty"])
    screen.set(event_value="80,5", prevalence="2.5%")
    assert screen.counts()["events"] == (frame[ODD] / frame.weight > 80.5).sum()
    assert screen.study.study().settings.outcome.prevalence == 0.025


def test_horizons_are_kept_in_the_time_s_unit(opened, frame):
    screen = opened().set(event_column="died", kind="time")
    assert screen.counts() == {}  # and not those of a yes or a no
    screen.set(time="days", horizon0_unit="years", horizon0="5", horizon1="1")
    screen.set(competing0_column="status", competing0_values="1")
    screen.set(competing1_column="status", competing1_values="3")
    screen.send({"competing0.name": "transplant"}).set(horizon_main="horizon0")
    own = screen.study.study().settings.outcome
    assert (own.horizons, own.time_unit) == ((365, 1826), "days")
    assert own.competing == {
        "transplant": "status == 1",
        "competing event (status is 3)": "status == 3",
    }
    early = frame[frame.days <= 365]
    assert screen.counts()["competing"] == early.status.isin([1, 3]).sum()
    before = screen.study.content()
    assert screen.set(kind="grade").set(kind="time").study.content() == before


@pytest.mark.parametrize(("typed", "unit", "second"), [("365", "days", 2), ("1", "years", 730)])
def test_a_horizon_keeps_the_unit_that_was_chosen(opened, typed, unit, second):
    screen = opened().set(event_column="died", kind="time")
    screen.set(time="days", horizon0_unit=unit, horizon0=typed)
    screen = Screen(screen.served, screen.study)
    assert [screen[name] for name in ("horizon0", "horizon0-unit")] == [[typed], [unit]]
    assert {*screen.set(horizon1="2").study.content()["outcome"]["horizon"]} == {365, second}


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("days / weight >= 20", "days per body weight of at least 20"),
        ("status in [1, 3] or age < 18", "status 1 or 3 or age under 18"),
        ('died == "yes"', "death"),
        ("not missing(died_on)", "a recorded died on"),
    ],
)
def test_a_condition_with_no_name_is_given_words(opened, formula, words):
    screen = opened(outcome={"expression": formula}, columns={"weight": {"label": "Body weight"}})
    assert screen.study.study().check().cohort.outcome.label == words


def test_words_for_one_horizon_are_not_printed_for_another(opened):
    screen = opened().set(event_column="died", kind="time").set(time="days", horizon0="365")
    with screen.study.editing() as content:
        content["use"] = {"horizon": "The first year", "moment": "At listing"}
    screen = Screen(screen.served, screen.study).set(label="death")
    assert screen.study.content()["use"]["horizon"] == "The first year"
    screen.set(horizon0_unit="days", horizon0="90")
    assert screen.study.content()["outcome"]["horizon"] == 90
    assert screen.study.content()["use"] == {"moment": "At listing"}


def test_a_unit_that_the_table_does_not_show_is_asked_for(opened):
    screen = opened().set(event_column="died", kind="time", time="wait")
    assert screen["time-unit"] == [""]
    screen.set(horizon0_unit="years", horizon0="2")
    assert ("Say what unit" in screen.text, screen["horizon0"]) == (True, ["2"])
    assert screen.set(time_unit="months").study.content()["outcome"]["horizon"] == 24
    assert screen.set(time_unit="years").study.content()["outcome"]["horizon"] == 2


def test_a_time_from_dates(opened, frame):
    screen = opened().set(event_column="died", kind="time", time="died_on", time_start="listed")
    screen.set(time_otherwise="seen", horizon0="500")
    early = frame[frame.days <= 500]
    assert screen.counts()["events"] == (early.status == 2).sum()
    assert screen.counts()["censored"] == ((early.status != 2) & (early.days < 500)).sum()


def test_a_horizon_that_cannot_be_judged_is_refused_beside_its_field(opened):
    screen = opened().set(event_column="died", kind="time", time="days", horizon0="9000")
    screen.counts()
    assert re.search(r'id="horizon-fault"> <p[^>]*>No patient is still at risk', screen.panel)


def test_grades_are_ordered_and_merged(opened, frame):
    screen = opened().set(kind="grade", graded="stage")
    assert screen.counts() == {}
    screen.set(mildest="highest")
    screen.load(screen.served.post(f"{screen.address}/grades", {"reverse": "yes"}))
    screen.set(merged=["3"], main="1")
    assert screen.study.content()["outcome"]["grades"] == ["0", "1", ["2", "3"]]
    assert screen.counts()["events"] == (frame.stage >= 1).sum()
    assert "fewer than 3 grades" in screen.set(merged=["1", "3"]).text
    screen.served.post(f"{screen.address}/grades", {"up": "1"})
    assert screen.study.content()["outcome"] == {
        "column": "stage",
        "grades": ["1", "0", ["2", "3"]],
    }


def test_a_hand_written_study_loses_nothing(opened):
    outcome = {"time": "days * 1", "event": "status == 2 or stage == 3", "horizon": [1825, 90]}
    content = {
        "outcome": outcome | {"competing": "status==1 and stage<3"},
        "filters": {"Adults": "age>=18", "Either": "age < 70 or weight > 50"},
        "follow_up": {"time": "days", "event": "status>0"},
        "data": {"markers": ["weight"]},
    }
    for step in ("outcome", "patients"):
        screen = opened(step, **content)
        before = screen.study.file.read_text()
        assert screen.send({"continue": "yes"}).response.url.path != screen.address
        assert screen.study.file.read_text() == before
    screen = opened("patients", **content)
    assert (screen["filter0-value"], screen["filter1-formula"]) == (
        ["18"],
        [content["filters"]["Either"]],
    )


def test_a_bad_formula_is_shown_and_not_saved(opened):
    screen = opened(outcome={"column": "died"}).set(event_formula="stage > 1 or sttus == 2")
    assert 'Did you mean "status"' in screen.text
    assert screen["event-formula"] == ["stage > 1 or sttus == 2"]
    assert screen.study.content()["outcome"] == {"column": "died"}


def test_recipes_ask_for_what_they_need(opened):
    screen = opened(outcome={"column": "died"}, analyses={"allocation": True})
    for name in recipe_names():
        assert "What it needs" in screen.set(recipe=name).text
    screen.set(recipe="candidemia", markers=["age"]).set(recipe="graft-survival", donor=["weight"])
    screen.set(later_time="days", later_event_column="status")
    assert "follow_up" not in screen.study.content()
    settings = screen.set(later_event_values="3").study.study().settings
    assert (settings.models.deliver, settings.data.markers) == ("pareto", ("age",))
    assert settings.options("allocation") == {"donor": ["weight"]}
    assert (settings.follow_up.time, settings.follow_up.event) == ("days", "status == 3")


def test_filters_are_built_counted_and_removed(opened, frame):
    screen = opened("patients").set(filter0_column="age", filter0_value="18")
    other_tab = Screen(screen.served, screen.study, "patients")
    screen.set(filter1_column="cause", filter1_relation="is not")
    assert screen.send({"continue": "yes"}).response.status_code == 422
    screen.set(filter1_values=['5\' "other"'])
    other_tab.set(filter0_value="21").counts()
    assert list(screen.study.content()["filters"]) == [
        "age is at least 21",
        'cause is not 5\' "other"',
    ]
    adults = frame[frame.age >= 21]
    for count in (len(frame) - len(adults), adults.cause.str.contains("other").sum()):
        assert f"Leaves out {count}." in other_tab.panel
    screen.served.post(f"{screen.address}/remove", {"filter": "age is at least 21"})
    assert len(screen.study.content()["filters"]) == 1


def test_two_quick_ticks_make_one_filter(opened):
    screen = opened("patients").set(filter0_column="stage")
    name, fields = screen.named("filter0-values"), dict(screen.fields)
    screen.send({name: ["1"]})
    screen.fields = fields  # the page has not been redrawn yet
    screen.send({name: ["1", "2"], f"was:{name}": '["1"]'})
    assert screen.study.content()["filters"] == {"stage is 1 or 2": "stage in [1, 2]"}


def test_the_tongji_workbook_is_counted_as_the_fit_counts_it(opened, shared):
    table = shared / "data/as_saved/tongji_covid_375.xlsx"
    screen = opened("patients", table, outcome={"column": "outcome"})
    screen.counts()
    assert "The 6,120 rows are of 375 patients" in screen.panel
    screen.set(way="until", left=["Discharge time"], take=["last", "max"], until="-1")
    assert screen.response.status_code == 422
    screen.set(until="48")
    data = screen.study.study().settings.data
    assert (data.until, data.start, data.take) == ("48 hours", "Admission time", ("last", "max"))
    y = screen.study.study().check().cohort.sample.y
    assert screen.counts() == {"events": y.sum(), "without": (1 - y).sum()}
    assert screen.set(way="results", left=[]).counts() == {"events": 174, "without": 201}


def test_every_row_is_scored_once_its_time_is_named(opened, frame):
    rows = frame[["age", "days", "died"]].assign(patient_id=range(400))
    rows = rows.merge(pd.DataFrame({"since": [0, 300]}), how="cross")
    outcome = {"column": "died", "time": "days", "horizon": 900, "time_unit": "days"}
    screen = opened("patients", rows, outcome=outcome, data={"rows": "all"}).set(way="again")
    assert (screen["way"], screen.study.content()["data"]["rows"]) == (["again"], "all")
    counts = screen.set(each_moment="since").counts()
    assert screen.study.content()["data"].keys() == {"file", "moment"}
    assert sum(counts.values()) == (rows.days > rows.since).sum()


def test_a_page_of_another_kind_of_outcome_changes_nothing(opened):
    screen = opened(outcome={"column": "died"})
    before = Screen(screen.served, screen.study).set(kind="grade").study.content()
    assert "changed elsewhere" in screen.set(event_column="status").text
    assert screen.study.content() == before


def test_a_choice_made_before_the_script_has_loaded_is_saved(served, frame, tab, settled):
    study, held = served.add_study(frame), []
    tab.route("**/forms.js", lambda route: held.append(route))
    with tab.expect_request("**/forms.js"):
        tab.goto(f"{study.url}/outcome", wait_until="commit")
    tab.select_option("#event-column", "died", force=True)
    held[0].continue_()
    settled(tab)
    assert study.content()["outcome"]["column"] == "died"


def test_in_a_browser(served, frame, tab, settled, accessible):
    study = served.add_study(frame)
    tab.goto(f"{study.url}/outcome")
    for name, value in (
        ("kind", "time"),
        ("event-column", "died"),
        ("time", "days"),
        ("horizon0-unit", "years"),
    ):
        if name == "kind":
            tab.get_by_label("Time to an event").check()
        else:
            tab.select_option(f"#{name}", value)
        settled(tab)
    tab.fill("#horizon0", "2")
    tab.press("#horizon0", "Enter")
    settled(tab)
    assert tab.inner_text("#count-events") == str(((frame.status == 2) & (frame.days <= 730)).sum())
    accessible(tab)
    tab.get_by_role("button", name="Continue").click()
    tab.select_option("#filter0-column", "cause")
    tab.get_by_role("link", name="Columns").click()  # half a condition is not dropped unseen
    tab.get_by_text("Finish the condition first").wait_for()
    assert tab.url.endswith("/patients")
    tab.get_by_label("viral").check()
    settled(tab)
    assert tab.inner_text("#filter0-left") == f"Leaves out {(frame.cause != 'viral').sum()}."
    tab.set_viewport_size({"width": 390, "height": 800})
    accessible(tab)

import pytest

from graftwise.matching.history.read import read_history
from graftwise.matching.history.settings import SimulationSettings

FILES = {
    "listings": """\
listing_id,patient_id,listed,blood_group,age,sex,exit_date,exit_reason,death_date
L1,P1,2019-11-20,A,50,female,2020-01-15,transplanted,
L2,P2,2020-01-20,O,61,male,2020-03-25,died,
L3,P3,2020-02-14,B,44,male,2020-05-18,too sick,2020-06-17
L4,P1,2020-04-13,A,50.4,female,2020-04-23,transplanted,
L5,P4,2020-03-16,AB,58,male,,still waiting,
""",
    "updates": """\
listing_id,date,status,bilirubin_mg_dl,creatinine_mg_dl,inr,dialysis,sodium,albumin_g_dl,ascites
L1,2019-11-20,active,3.5,1.2,1.5,no,131,2.9,slight
L1,2019-12-28,,8.5,,,,,,
L2,2020-01-20,active,2.5,0.9,1.3,no,138,3.6,absent
L2,2020-02-19,inactive,,,,,,,
L3,2020-02-14,active,6.5,2.1,2.2,yes,128,2.4,severe
L4,2020-04-13,urgent,20.5,2.6,3.1,no,135,2.8,absent
L5,2020-03-16,active,1.5,0.8,1.1,no,140,4.1,absent
""",
    "donors": """\
donor_id,date,blood_group,age
D1,2020-01-15,A,40
D2,2020-04-23,O,66
D3,2020-06-28,B,71
""",
    "transplants": """\
listing_id,donor_id,last_seen,death_date,graft_loss_date
L1,D1,2020-04-23,,
L4,D2,2021-04-23,2021-04-23,
""",
}


@pytest.fixture
def read(tmp_path):
    """The small history, with a text in place of a file, or with (old, new, ...) changed in it."""

    def read_(**changes):
        names = {}
        for kind, text in FILES.items():
            change = changes.pop(kind, ())
            if isinstance(change, tuple):
                for old, new in zip(change[::2], change[1::2], strict=True):
                    assert old in text
                    text = text.replace(old, new)
                change = text
            if change is not None:
                names[kind] = f"{kind}.csv"
                (tmp_path / names[kind]).write_text(change, "utf-8")
        return read_history(SimulationSettings.checked(names | changes, "settings"), tmp_path)

    return read_

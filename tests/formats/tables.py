"""The simulated tables that the files in written/ name."""

import numpy as np
import pandas as pd

from graftwise.study.simulated.hospital import write_hospital
from graftwise.study.simulated.registry import invented_registry

DICTIONARY = "name,label,unit,codes\nage,Age,years,\ncrp,C-reactive protein,,999 = not measured\n"
WAITING_LIST = "workspace/simulated-registry"  # in the app's folder, so that one copy serves both
START = pd.Timestamp("2020-01-01 08:00")


def patients(n, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "id": [f"SIM{number:03}" for number in range(n)],
            "centre": rng.choice(["North", "South", "West"], n),
            "transplanted": (START + pd.to_timedelta(rng.integers(0, 1400, n), "D")).date,
            "age": rng.integers(19, 80, n),
            "creatinine": np.exp(rng.normal(0.1, 0.5, n)).round(2),
            "crp": np.where(rng.random(n) < 0.2, np.nan, np.exp(rng.normal(3, 1, n)).round(1)),
            "ward": rng.choice(["ICU", "medical", "surgical"], n),
            "ascites": rng.integers(0, 3, n),
            "donor_age": rng.integers(18, 85, n),
            "meld": rng.integers(6, 41, n),
        }
    )
    ill = 0.04 * (table.age - 50) + 1.1 * np.log(table.creatinine) + 0.9 * (table.ward == "ICU")
    ill += 0.02 * (table.donor_age - 50) + 0.04 * (table.meld - 23)
    ends = [rng.uniform(250, 1200, n), rng.exponential(1100 / np.exp(ill))]
    ends.append(rng.exponential(2500, n))
    table["days"], table["status"] = np.ceil(np.min(ends, 0)).astype(int), np.argmin(ends, 0)
    grade = np.digitize(ill + rng.logistic(size=n), [0, 1.8])
    table["complication"] = np.array(["none", "mild", "severe"])[grade]
    grown = rng.choice(["Escherichia coli", "Candida albicans"], n)
    table["organisms"] = np.where(table.status == 1, grown, None)
    table.loc[1, "creatinine"] = np.nan
    return table


def other_hospital(n, seed):
    table = patients(n, seed)
    return pd.DataFrame(
        {
            "mrn": table.id.str.replace("SIM", "SIMB"),
            "AGE": table.age,
            "KREA": (table.creatinine * 88.4).round().fillna(9999),
            "unit": table.ward.map({"ICU": 1, "medical": 2, "surgical": 3}),
            "followed": table.days,
            "fate": table.status.map({0: "alive", 1: "dead", 2: "retransplanted"}),
        }
    ).join(table[["crp", "ascites", "donor_age", "meld"]])


def samples(rng, n=160):
    ill = rng.normal(size=n)
    rows = pd.DataFrame({"id": range(n), "age": rng.integers(20, 90, n), "ill": ill})
    rows["died"] = np.where(ill + rng.normal(size=n) > 0.5, "yes", "no")
    rows = rows.merge(pd.DataFrame({"hours": [1, 20, 50]}), how="cross")
    rows["lactate"] = np.exp(0.8 + 0.4 * rows.pop("ill") + rng.normal(0, 0.2, len(rows))).round(1)
    return rows


def visits(rng, table):
    rows = table[["id", "age", "creatinine", "days", "status"]]
    rows = rows.merge(pd.DataFrame({"day": [1, 90]}), how="cross").query("day < days")
    return rows.assign(creatinine=(rows.creatinine * rng.lognormal(0, 0.1, len(rows))).round(2))


def pairs(n=600):
    rng = np.random.default_rng(3)
    table = pd.DataFrame({"donor_age": rng.integers(18, 85, n), "age": rng.integers(19, 80, n)})
    log_odds = -0.5 - 0.008 * (table.donor_age - 51) * (table.age - 49)
    return table.assign(graft_lost=np.where(log_odds + rng.logistic(size=n) > 0, "yes", "no"))


def offer(rng, table):
    """Two donors, and candidates with what a card and a model of benefit each need."""
    candidates = table.loc[2:13, ["id", "age", "creatinine", "crp", "ward", "ascites", "meld"]]
    n = len(candidates)
    candidates = candidates.assign(Grupo=rng.choice(["O", "A", "A", "AB"], n), sex="female")
    candidates = candidates.assign(code=[2, 3, 7] * 4, oldest=[60, 90, 90, 90] * 3)
    candidates = candidates.assign(sodium=136, albumin=3.2, cancer=0, retransplant=0, urgent=0)
    donors = {"id": ["SIMD1", "SIMD2"], "blood_group": ["A", "O"], "age": [70, 35], "dcd": [0, 1]}
    return {"candidates": candidates, "donors": pd.DataFrame(donors)}


def exports(rng, n=140):
    """Admissions, with creatinine on the first and third day and a drug that may raise it."""
    ids = [f"SIM{number:03}" for number in range(n)]
    came = pd.Series(START + pd.to_timedelta(rng.integers(0, 300, n), "D"))

    def after(hours):
        return came + pd.to_timedelta(hours, "h")

    first, treated = np.exp(rng.normal(0.1, 0.3, n)).round(2), rng.random(n) < 0.4
    later = (first * rng.lognormal(0.3 + 0.5 * treated, 0.3)).round(2)
    kind = rng.choice(["emergency", "elective"], n, p=[0.9, 0.1])
    stays = {"id": ids, "admitted": came, "discharged": after(rng.integers(16, 400, n))}
    results = (
        pd.DataFrame({"id": ids, "test": "CREA", "drawn": after(h), "result": own, "unit": "mg/dL"})
        for h, own in ((3, first), (60, later))
    )
    drugs = {"id": ids, "started": after(5), "atc": np.where(treated, "J01GB03", "N02BE01")}
    return {
        "admissions": pd.DataFrame(stays | {"kind": kind}),
        "results": pd.concat(results),
        "drugs": pd.DataFrame(drugs),
    }


def other_exports(rng):
    """The same kinds of record, with other names, shapes, units and codes."""
    stays, results, drugs = exports(rng).values()
    stays.columns = ["Nr", "In", "Out", "Route"]
    krea = (results.result * 88.4).round()
    drug = np.where(drugs.atc == "J01GB03", "gentamicin", "paracetamol")
    return {
        "stays": stays.replace({"Route": {"elective": "planned"}}),
        "laboratory": pd.DataFrame({"Nr": results.id, "Drawn": results.drawn, "Krea": krea}),
        "drugs": pd.DataFrame({"Nr": drugs.id, "Given": drugs.started, "Drug": drug}),
    }


def write_tables(root):
    rng, ours = np.random.default_rng(0), patients(260, 1)
    tables = {"patients": ours, "other-hospital": other_hospital(200, 2), "pairs": pairs()}
    tables |= {"samples": samples(rng), "visits": visits(rng, ours), **offer(rng, ours)}
    folders = {"tables": tables, "exports": exports(rng), "other-exports": other_exports(rng)}
    for folder, own in folders.items():
        (root / folder).mkdir()
        for name, table in own.items():
            table.to_csv(root / folder / f"{name}.csv", index=False, lineterminator="\n")
    (root / "tables/dictionary.csv").write_text(DICTIONARY, "utf-8")
    write_hospital(root / "hospital", patients=10)
    policies = {"MELD": "meld", "Benefit": "benefit"}
    invented_registry(candidates=180, seed=1).write(
        root / WAITING_LIST, replays=4, refits=2, horizons=[5, 1], policies=policies
    )

"""The public tables of the folder `shared`, each without its leaks, for `planted.py`."""

import runpy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

SHARED = Path(__file__).resolve().parents[2] / "shared"


@dataclass(frozen=True, eq=False)
class Real:
    """Honest predictors, the event as 0 or 1, and any follow-up in days.

    `faulty` names the columns that truly hold codes, a centre, two units or impossible values. They
    are model-labelled. To question or mend one of those is no false alarm.
    """

    name: str
    X: pd.DataFrame
    y: np.ndarray
    days: np.ndarray | None = None
    faulty: frozenset[str] = frozenset()

    def take(self, rows: np.ndarray) -> "Real":
        days = None if self.days is None else self.days[rows]
        return replace(self, X=self.X.iloc[rows].reset_index(drop=True), y=self.y[rows], days=days)

    def sample(self, size: int, rng: np.random.Generator) -> "Real":
        return self.take(rng.permutation(len(self.y))[:size])

    def neutral(self) -> "Real":
        """With the columns named v1, v2 and so on."""
        names = {name: f"v{place}" for place, name in enumerate(self.X, 1)}
        faulty = frozenset(names[name] for name in self.faulty)
        return replace(self, X=self.X.rename(columns=names), faulty=faulty)


def protocol_tables() -> list[Real]:
    protocol = runpy.run_path(str(SHARED / "benchmarks/protocol.py"))
    impossible = {  # such as a haematocrit of 0, a potassium of 36.6 and a pH of 4.2
        "bacteremia": {"HCT", "POTASS"},
        "support2": {"meanbp", "hrt", "resp", "glucose", "alb"},
        "vitaldb": {"preop_ph", "preop_pao2"},
        "hcc": {"Alkaline phosphatase (U/L)", "Oxygen Saturation (%)"},
    }
    impossible["hcc"] |= {
        "Leukocytes(G/L)",
        "Platelets (G/L)",
        "Total Proteins (g/dL)",
    }  # two units
    return [
        Real(name, *protocol["load"](name), faulty=frozenset(impossible.get(name, ())))
        for name in protocol["TABLES"]
    ]


def other_tables() -> list[Real]:
    def real(file: str, event: str, days: str = "", drop: str = "", faulty: str = "") -> Real:
        table = _read(SHARED / "data" / file)
        outcome = event.split()[0]
        table = table.dropna(subset=outcome).reset_index(drop=True)
        gone = [outcome, *filter(None, [days, *drop.split(",")])]
        return Real(
            Path(file).stem,
            table.drop(columns=gone),
            table.eval(event).to_numpy(int),
            table[days].to_numpy(float) if days else None,
            frozenset(filter(None, faulty.split(","))),
        )

    later = "relapse,ANC_recovery,PLT_recovery,acute_GvHD_II_III_IV,acute_GvHD_III_IV,"
    later += "time_to_acute_GvHD_III_IV,extensive_chronic_GvHD"
    second = "bloodgl2,gl2,pr2,reds2,whites2,polys2,lymphs2,monos2,others2"
    diagnosed = "dx,culture,bloodclt,cie,compns,daysrx,offrx,lptodc,lpgap,morelabs,gram"
    triaged = "Diagnosis in ED,Disposition,Error_group,Length of stay_min,mistriage,KTAS_RN"
    classed = "CLASS,A,B,C,D,E,AD,DE,LD,FS,SUSP,FileName,Date,SegFile,b,e"
    return [
        real("kidney_uk/kidneytx.csv", "tcens == 1", "tsurv", "patient", "centre"),
        real("kidney_uk/tplant.csv", "status == 1", "time", "patient,donor"),
        real("kidney_divat/divat3.csv", "death == 1", "death.time", "year.tx"),
        real("liver_uk/liver.csv", "status == 1", "time", "patient,cof", "disease"),
        real("liver_uk/livertx.csv", "status == 1", "time", "patient"),
        real("pbc/pbc.csv", "status == 2", "time", "id"),
        real("breast_pair/gbsg.csv", "status == 1", "rfstime", "pid"),
        real("breast_pair/rotterdam.csv", "death == 1", "dtime", "pid,rtime,recur"),
        real("marrow_adults/bmt.csv", "d1 == 1", "t1", "t2,d2,d3,ta,da,tc,dc,tp,dp", "group,z9"),
        real("marrow_children/bone_marrow.csv", "survival_status == 1", "survival_time", later),
        real("riskslim/breastcancer_data.csv", "Benign == 1"),
        real("as_saved/ktas_triage.csv", "KTAS_expert <= 3", "", triaged, "Arrival mode,Group"),
        real("as_saved/cardiotocography.xls", "NSP == 3", "", classed),
        real("as_saved/indomethacin_ercp.dta", "outcome == 'yes'", "", "id,bleed,rx", "site"),
        real("as_saved/electric.sav", "CHD == 1", "", "CASEID,FIRSTCHD,VITAL10,DAYOFWK"),
        real(
            "as_saved/meningitis.dta",
            "abm == 1",
            drop=f"casenum,subset,{diagnosed},{second}",
            faulty="month,priordx",
        ),
    ]


def _read(path: Path) -> pd.DataFrame:
    if path.suffix == ".xls":
        return pd.read_excel(path, sheet_name="Raw Data", engine="calamine")
    if path.suffix in (".dta", ".sav"):
        table = pd.read_stata(path) if path.suffix == ".dta" else pd.read_spss(path)
        return table.astype(dict.fromkeys(table.select_dtypes("category"), object))
    if path.stem == "ktas_triage":
        table = pd.read_csv(path, sep=";", encoding="cp1254", na_values=["#BOŞ!", "??"])
        return table.drop(columns=["KTAS duration_min", "Chief_complain"])  # later; free text
    return pd.read_csv(path, na_values="?")

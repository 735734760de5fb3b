"""A file that is streamed gives, byte for byte, what it gives when it is read whole."""

import gzip
import io
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError
from graftwise.api import predict
from graftwise.api.predict import predict_file
from graftwise.tables import files, limits, streamed, text_file


@pytest.fixture(params=[0, streamed.KEPT_BYTES], ids=["read again", "kept"])
def both(results, monkeypatch, tmp_path, request):
    """Score a file whole, then in pieces of about 200 rows: the CSV and messages, or the error."""
    monkeypatch.setattr(limits, "PIECE_CELLS", 1600)
    monkeypatch.setattr(text_file, "_CHUNK", 8192)
    monkeypatch.setattr(streamed, "KEPT_BYTES", request.param)

    def once(file, whole, model, units, mapping):
        monkeypatch.setattr(files, "WHOLE", whole)
        out = io.StringIO()
        try:
            said = predict_file(model, file, out, units=units, mapping=mapping)
        except InputError as error:
            return out.getvalue(), [str(error)]
        return out.getvalue(), [line for line in said if "kipped" not in line]

    def asked(found):
        """Where neighbouring values were counted together, a question's ranges are rough."""
        rough = r"(here are|from) [\d.]+ to [\d.]+|above (= )?[\d.]+"
        return [re.sub(rough, "", line) for line in found[1]]

    def run(content, model=results.model, units=None, mapping=None):
        (file := tmp_path / "new.csv").write_bytes(content)
        whole, pieces = (once(file, size, model, units, mapping) for size in (10**9, 0))
        assert pieces[0].split("\n") == whole[0].split("\n")
        assert pieces[1] == whole[1] or (streamed.DISTINCT < 100 and asked(pieces) == asked(whole))
        return pieces[0], "\n".join(pieces[1])

    return run


@pytest.fixture
def new(patients):
    frame = patients(1500, seed=3).astype({"creatinine": object, "age": object})
    return frame.assign(crp=frame.crp.fillna(20.0), id=[f"{i:05}" for i in range(1500)])


def saved(frame, encoding="utf-8", **options):
    return frame.to_csv(**{"index": False} | options).encode(encoding)


def test_every_row_keeps_its_place_its_cells_and_its_flags(both, new):
    new.loc[[3, 700, 1499], "creatinine"] = ["1.2.3", "<0.3", 900]
    new.loc[[5, 1200], "ward"] = ["=cmd()", 'a "long",\nway']
    new.loc[[800, 801], "id"] = ["-1", " @home"]
    new.loc[690:990] = None
    text, said = both(saved(new))
    out = pd.read_csv(io.StringIO(text), dtype=str)
    assert out.id[:690].tolist() == new.id[:690].tolist() and len(out) == 1500
    assert out.risk[[3, 5, 900, 1499]].isna().all() and out.ward[5] == "'=cmd()"
    assert '"900" (1 row) is not plausible' in said and "301 of 1,500 rows have no value" in said


def _untidy(frame):
    header, *rows = saved(frame).splitlines()
    rows[600:600], rows[1100:1100] = [header, b""], [header]
    footer = [b"", b"Exported by the registry", *[b",,,,,,,"] * 300]
    return b"\r\n".join([b"Registry export", b"", header, *rows, *footer])


def _late(frame, text):
    return frame.assign(id=frame.id.mask(frame.index == 1400, text))


@pytest.mark.parametrize(
    "save",
    [
        _untidy,
        lambda frame: saved(frame, index=True),
        lambda frame: saved(frame.infer_objects(), sep=";", decimal=","),
        lambda frame: saved(_late(frame, "Müller, née Köhler"), "cp1252"),
        lambda frame: saved(_late(frame, "Müller"), "utf-16", sep="\t"),
        lambda frame: saved(_late(frame, "?")).replace(b"?", b'"5" nodes'),
        lambda frame: saved(frame.rename(columns={"noise": "risk", "died": "id"}), "utf-8-sig"),
        lambda frame: gzip.compress(saved(frame)),
        lambda frame: frame.infer_objects().to_parquet(),
        lambda frame: frame.infer_objects().rename_axis("case").to_parquet(),
    ],
)
def test_files_as_they_are_saved(both, new, save):
    text, _ = both(save(new))
    assert pd.read_csv(io.StringIO(text)).risk.notna().sum() == 1500


@pytest.mark.parametrize("distinct", [100_000, 20])
def test_a_unit_is_judged_on_the_whole_column(both, new, monkeypatch, distinct):
    monkeypatch.setattr(streamed, "DISTINCT", distinct)
    molar = (new.creatinine * 88.4).map(round)
    late = new.assign(creatinine=new.creatinine.mask(new.index >= 1150, molar))
    text, said = both(saved(late))
    assert not text and "mix two units" in said
    real = {"columns": {"creatinine": {"mixed_units": False}}}
    assert "is not plausible" in both(saved(late), mapping=real)[1]
    rule = {"above": 10, "unit": "µmol/L", "to": "mg/dL"}
    text, _ = both(saved(late), mapping={"columns": {"creatinine": {"mixed_units": rule}}})
    assert pd.read_csv(io.StringIO(text)).risk.notna().all()
    text, said = both(saved(new.assign(creatinine=molar.mask(new.index < 1400))))
    assert not text and "looks like µmol/L" in said
    text, _ = both(saved(new.assign(creatinine=molar)), units={"creatinine": "µmol/L"})
    assert pd.read_csv(io.StringIO(text)).risk.notna().all()


def test_a_cell_is_read_in_the_light_of_its_whole_column(both, new):
    marked = new.creatinine.map("{} mg/dL".format).mask(new.index >= 1100, "1.5 µmol/L")
    assert '"1.5 µmol/L" (400 rows) cannot' in both(saved(new.assign(creatinine=marked)))[1]
    new.loc[1400, "creatinine"] = "1,234"
    text, said = both(saved(new))
    assert not text and 'row 1402: "1,234" could be' in said


def test_a_late_fault_is_found_before_anything_is_written(both, new):
    text, said = both(saved(_late(new, "?")).replace(b"?", b"Smith,John"))
    assert not text and "Line 1402 has 9 fields" in said
    assert 'needs a column "age"' in both(saved(new.drop(columns="age")))[1]


def test_a_derived_column(both, quick, patients, new):
    settings = {"derived": {"ratio": "creatinine / age"}, "columns": {"ratio": {"required": True}}}
    model = quick(patients(300), settings=settings).model
    new.loc[1400, "age"] = "old"
    assert '"old" (1 row)' in both(saved(new), model)[1]


def test_out_is_complete_or_untouched(results, new, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PIECE_CELLS", 1600)
    monkeypatch.setattr(files, "WHOLE", 0)
    (data := tmp_path / "new.csv").write_bytes(saved(new))
    (out := tmp_path / "risks.csv").touch(0o600)
    predict_file(results.model, data, out)
    before, calls = out.read_text(), iter(["one piece\n"])
    assert np.allclose(pd.read_csv(out).risk, results.model.predict(new).risk, rtol=1e-12)
    assert os.name == "nt" or out.stat().st_mode & 0o777 == 0o600

    def interrupted(_):
        if rows := next(calls, None):
            return rows
        raise KeyboardInterrupt

    monkeypatch.setattr(predict, "csv_rows", interrupted)
    with pytest.raises(KeyboardInterrupt):
        predict_file(results.model, data, out)
    assert out.read_text() == before and set(tmp_path.iterdir()) == {data, out}


def test_predicting_loads_nothing_that_only_fitting_needs(results, new, tmp_path):
    (tmp_path / "model.json").write_text(results.model.to_json(), encoding="utf-8")
    (tmp_path / "new.csv").write_bytes(saved(new))
    command = [sys.executable, "-X", "importtime", "-m", "graftwise", "predict", ".", "new.csv"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pandas" in loaded and not loaded & {"numba", "sklearn", "matplotlib", "scipy.stats"}


@pytest.mark.parametrize("name", ["Bilirubin (mg/dL)", "bili_mg_dl", "bilirubin"])
def test_very_sick_patients_get_a_risk_if_the_file_states_the_models_unit(both, quick, name):
    rng = np.random.default_rng(0)
    values = rng.lognormal(0.4, 0.6, 300).round(1)
    form = "{} mg/dL" if name == "bilirubin" else "{}"
    frame = pd.DataFrame({name: map(form.format, values), "died": rng.random(300) < values / 8})
    model = quick(frame, settings={"models": {"run": [], "deliver": "logistic"}}).model

    def file(values, form=form):
        return saved(pd.DataFrame({"id": range(len(values)), name: map(form.format, values)}))

    sick = [18, 22.5, 27, 30, 36, 44]
    found = pd.read_csv(io.StringIO(both(file([*sick, 310]), model)[0]))
    vouched = model.predict(pd.DataFrame({name: sick}), units={name: "same"})
    np.testing.assert_allclose(found.risk[:6], vouched.risk, rtol=1e-3)
    assert found.note[:6].str.contains("looks like another unit").all()
    assert np.isnan(found.risk[6]) and "not plausible" in found.note[6]
    text, said = both(file([*sick, 310, 180]), model)
    assert not text and "looks like µmol/L" in said
    unstated = pd.read_csv(io.StringIO(both(file(sick, "{}"), model)[0]))
    assert unstated.risk.equals(found.risk[:6]) and "looks like another unit" in unstated.note[0]


def test_a_mapping_and_other_names(both, new):
    expected = pd.read_csv(io.StringIO(both(saved(new))[0])).risk
    theirs = new.rename(columns={"crp": "C.R.P", "creatinine": "CREATININE (mg/dL)"}).assign(
        ward=new.ward.map({"ICU": 1, "medical": 2, "surgical": 3}), born=2000 - new.age, year=2000
    )
    theirs = theirs.drop(columns="age").assign(**{"C.R.P": new.crp / 10})
    mapping = {"derived": {"years": "year - born"}, "columns": {"age": {"from": "years"}}}
    text, said = both(saved(theirs), mapping=mapping)
    assert not text and '"crp" looks like mg/dL' in said and '"ward" is not as the model' in said
    mapping["columns"]["ward"] = {"levels": {"1": "ICU", "2": "medical", "3": "surgical"}}
    mapping["columns"]["C.R.P"] = {"multiply": 10}
    found = pd.read_csv(io.StringIO(both(saved(theirs), mapping=mapping)[0]))
    assert found.risk.equals(expected) and list(found)[: theirs.shape[1]] == list(theirs)

import tomllib

from graftwise.cohort.draft import draft


def test_the_guesses_are_data_and_the_file_says_the_same(tmp_path):
    for name, text in {
        "a.csv": "MRN,Specimen,Organism\n1,Blood,eco\n2,Urine,\n3,Blood culture PCR,\n",
        "b.csv": "MRN,Organism,Collected\n1,eco,2024-01-01\n",
        "c.csv": "MRN,Test,Result,Collected\n1,CRP,3,2024-01-01\n1,Zz,4,2024-01-01\n",
        "d.csv": "p,q\n1,2\n",
    }.items():
        (tmp_path / name).write_text(text)
    found = draft(tmp_path)
    cultures, labs = found.tables["cultures"], found.tables["labs"]
    columns = {"patient": "MRN", "organism": "Organism", "time": None, "type": "Specimen"}
    assert cultures.columns == columns
    assert (cultures.names["blood"], cultures.unused) == (["Blood"], {"Blood culture PCR": 1})
    assert (labs.names, labs.unused) == ({"crp": ["CRP"]}, {"Zz": 1})
    assert list(found.skipped) == ["b.csv", "d.csv"]

    content = tomllib.loads(found.to_toml("exports"))
    assert content["cultures"] == {"file": "a.csv", **columns, "time": "", **cultures.names}
    assert (content["folder"], content["tests"]) == ("exports", labs.names)

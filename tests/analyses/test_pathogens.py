import numpy as np


def test_organisms_are_counted_under_their_own_names(patients, quick):
    frame = patients()
    cells = (
        ["E. coli; Candida krusei"] * 6 + ["Pichia kudriavzevii"] * 3 + ["STAPH AUREUS COAG +"] * 2
    )
    cells += ["ask Dr Yggdrasil"] * 7
    died = np.flatnonzero(frame.died == "yes")
    frame["organisms"] = ""
    frame.loc[died[: len(cells)], "organisms"] = cells
    found = quick(frame, drop="organisms", settings={"analyses": {"pathogens": True}})
    result = found.findings.analyses["pathogens"]
    assert result.named == {"Candida krusei": 9, "Escherichia coli": 6}
    assert (result.rarer, result.unknown) == (None, None)  # 2, and the rest
    assert "Candida krusei" in found.to_html() and "Yggdrasil" not in found.to_html()

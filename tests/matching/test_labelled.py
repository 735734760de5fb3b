"""An offer is the same whether the waiting list holds a column's codes or its labels."""

from graftwise.api.match import match


def test_an_offer_takes_codes_or_labels(fit, pairs, donors, waiting):
    codes = {"no": 1, "yes": 2}
    frame = pairs("interaction")
    settings = {
        "columns": {"hcv": {"levels": {1: "no", 2: "yes"}}},
        "derived": {"old_hcv": "donor_age > 55 and hcv == 2"},
    }
    run, _ = fit(frame.assign(hcv=frame.hcv.map(codes)), "logistic", settings)
    by_label = match(run, donors[:1], waiting).table
    by_code = match(run, donors[:1], waiting.assign(hcv=waiting.hcv.map(codes))).table
    assert by_code.equals(by_label)
    survival = by_code.set_index("candidate").survival
    assert survival["a"] < 0.5 < survival.drop("a").min()

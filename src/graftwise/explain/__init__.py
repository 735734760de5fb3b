"""Attribution: what drives a model's risks, as data."""

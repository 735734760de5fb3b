"""The sections of a cohort file, as records. `graftwise.cohort.settings` puts them together."""

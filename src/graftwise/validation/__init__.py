"""The resampling engine and its designs."""

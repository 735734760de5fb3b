"""The resampling engine, and the performance that it measures."""

"""The study file, running a study, its results and its model file."""

"""The kinds of outcome, and the yes/no questions that each of them asks.

An outcome is what happened to each patient: a yes or a no, a grade, or a time and what ended it
(`kinds`).
It yields one or more targets (`target`). A target is a yes/no question, such as "death within a
year", with a weight for each row. Models give a risk for each target, and every measure is written
once, for one target. So the resampling engine needs to know of a new kind of outcome only what its
targets are. The first is the main one, which a study's threshold and risk groups are for.
"""

"""From the replays to what may be said of them.

`groups` divides the candidates once, pooling whatever the real history could not show, so no replay
is ever tallied more finely than that. `tally` counts a replay's fates on the workers. `check` holds
the baseline's counts against the real ones, `contrasts` compares the policies, and `findings` gives
or withholds the verdict. `benefit` summarises the model of benefit.
"""

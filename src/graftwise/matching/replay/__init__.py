"""A waiting list's history, played again under a policy.

`records` holds the arrays that go in and come out. `lenders` finds similar candidates once, and
`courses` completes each record from them, anew for each replay. `loop` offers the livers::

    lenders = find_lenders(records, likeness)
    courses = complete(records, lenders, world.end, seed, replay)  # shared by the policies
    fates = play(world, courses, policy, seed, replay)
"""

"""Bloodstream infection, as one kind of event.

`cultures` reads the microbiology export, and finds colonisation at other sites. `isolates` finds
the organisms in each blood culture, and `episodes` groups those that count, both by one of the
`rules`. `rows` makes them the table's index times or its outcome, and `audit` accounts for each.
`dataframes` applies the rules to a pandas frame, with no cohort file.
"""
